/* The speed of the boosted learners, as Markdown. Fails if a target is missed. */
#include "core/simulate/simulate.h"
#include "tests/bench/unit.h"
#include "tests/core/model/boosted/oracle.h"
#include "tests/support/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <xgboost/c_api.h>

enum {
    SKIPPED = 77,
    HALVES = 50,
};

static double time_in_xgboost;

/* The linker sends the library's calls here. Those not listed count as time outside xgboost. */
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define TIMED(name, parameters, arguments)                                                         \
    int __real_##name parameters;                                                                  \
    int __wrap_##name parameters;                                                                  \
    int __wrap_##name parameters                                                                   \
    {                                                                                              \
        time_in_xgboost -= txs_processor_time();                                                   \
        int status = __real_##name arguments;                                                      \
        time_in_xgboost += txs_processor_time();                                                   \
        return status;                                                                             \
    }
TIMED(XGBoosterUpdateOneIter, (BoosterHandle booster, int round, DMatrixHandle matrix),
      (booster, round, matrix))
TIMED(XGBoosterDumpModelEx,
      (BoosterHandle booster, const char *map, int statistics, const char *format, bst_ulong *count,
       const char ***dumps),
      (booster, map, statistics, format, count, dumps))
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

typedef struct {
    double seconds;
    txs_cost estimate;
} timing;

/* A selection over two steps with P = Q = 2, up to the bytes of its result. */
static timing time_selection(const txs_study *study, const char *learner, const char *settings,
                             int splits)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec = json_pack(
        "{s:s, s:s, s:{s:i}, s:i, s:i, s:{s:i, s:[s]}, s:{s:s, s:i, s:o}}", "type", "select",
        "dataset", "study", "treated", study->interventions->name, 1, "horizon", 2, "splits",
        splits, "prepare", "min_prevalence", 0, "covariates", study->covariates->name, "model",
        "learner", learner, "intervention_lags", 2, "settings", txs_test_members(settings));
    txs_host host = txs_test_host(study);
    timing measured = {-txs_processor_time(), {0, 0}};
    txs_job_run_to_text(spec, &host, &error);
    g_assert_no_error(error);
    measured.seconds += txs_processor_time();
    txs_job_check(spec, &host, &measured.estimate, &error);
    return measured;
}

/* gblinear's time depends on the shape alone, so two taxa of one half stand for all the fits. */
static double time_gblinear(const txs_study *study)
{
    const size_t sampled = 2;
    size_t width = 2 * study->num_taxa + 5 + 100;
    g_auto(txs_rows) rows =
        txs_random_rows((study->num_samples - study->num_subjects) / 2, width, sampled, 1);
    g_autofree double *coefficients = g_new(double, width + 1);
    double start = txs_processor_time();
    for (size_t j = 0; j < sampled; j++) {
        txs_gblinear(&rows, j, (txs_descent){500, 0.1, 0.01, 0.1}, coefficients);
    }
    return (txs_processor_time() - start) * HALVES * (double)study->num_taxa / (double)sampled;
}

static void print_growth(const char *learner, size_t taxa, double unit)
{
    const int splits = 2;
    const double whole = HALVES / (2.0 * splits);
    g_autoptr(GError) error = NULL;
    txs_simulation settings = txs_simulation_preset(TXS_PRESET_PAPER);
    settings.taxa = taxa;
    g_autoptr(txs_world) world = txs_world_new(&settings, 1);
    g_autoptr(txs_study) study = txs_world_study(world, (txs_control){0}, &error);
    timing measured = time_selection(study, learner, "", splits);
    printf("| %s | %zu | %.0f | %.0f | %.0f MB |\n", learner, taxa, whole * measured.seconds / unit,
           whole * measured.estimate.operations / 1e9, measured.estimate.bytes / 1e6);
}

int main(void)
{
    txs_numeric_init();
    g_autoptr(txs_study) study = txs_reference_study("simulated");
    if (study == NULL) {
        puts("skipped without TAXASHIFT_REFERENCE");
        return SKIPPED;
    }
    double unit = txs_benchmark_unit();
    double linear =
        time_selection(study, "boosted_linear", "'sources': 0, 'interactions': 100", HALVES / 2)
            .seconds;
    double speedup = time_gblinear(study) / linear;
    printf("One unit is %.1f ms.\n\n", 1000 * unit);
    printf("boosted_linear, unscreened: %.0f units (target 750), %.0f times faster than gblinear "
           "(target 50).\n",
           linear / unit, speedup);
    time_in_xgboost = 0;
    double trees = time_selection(study, "boosted_trees", "", 2).seconds;
    printf("boosted_trees: %.0f units, %.1f%% of them outside xgboost.\n\n",
           trees * HALVES / 4 / unit, 100 * (1 - time_in_xgboost / trees));

    puts("| Learner | Taxa | Units | Estimated | Estimated memory |\n|---|---|---|---|---|");
    for (size_t taxa = 100; taxa <= 1600; taxa *= 4) {
        print_growth("boosted_linear", taxa, unit);
    }
    for (size_t taxa = 100; taxa <= 1600; taxa *= 4) {
        print_growth("boosted_trees", taxa, unit);
    }
    return linear / unit <= 750 && speedup >= 50 ? EXIT_SUCCESS : EXIT_FAILURE;
}
