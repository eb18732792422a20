/* Measures the promises beside the false discovery rate: that forecasts beat the alternatives,
 * that an effect which dies out is seen to, and that bounds cover what they say. Prints a Markdown
 * table, and fails if one is broken. */
#include "core/base/numeric.h"
#include "tests/calibration/truth.h"
#include "tests/support/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    double hits;
    double total;
} tally;

static bool sound = true;

static void report(const char *promise, tally measured, double least, double most)
{
    double share = measured.hits / measured.total;
    bool kept = share >= least && share <= most;
    printf("| %s | %.3f | %g to %g%s |\n", promise, share, least, most, kept ? "" : " FAILED");
    sound &= kept;
}

static json_t *run(const txs_study *study, const char *members)
{
    g_autoptr(json_t) spec = txs_test_members(members);
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(study);
    txs_job_run(spec, &host, (txs_control){0}, &output, &error);
    g_assert_no_error(error);
    return g_steal_pointer(&output.result);
}

static txs_study *draw(const txs_world *world)
{
    g_autoptr(GError) error = NULL;
    return txs_world_study(world, (txs_control){0}, &error);
}

static void check_recovery(size_t repeats)
{
    enum {
        RESPONDERS = 15,
        LENGTH = 4,
        SEVEN_STEPS_AFTER = LENGTH - 1 + 7
    };
    tally during = {0};
    tally after = {0};
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        g_autoptr(txs_world) world = make_world(
            TXS_PRESET_TRIAL, "'responders': 15, 'steps': 20, 'min_length': 4, 'max_length': 4",
            txs_random_derive(1, "recovery", repeat));
        g_autoptr(txs_study) study = draw(world);
        g_autoptr(json_t) result =
            run(study, "'type': 'select', 'dataset': 'study', 'horizon': 11, "
                       "'treated': {'treatment': {'length': 4}}");
        const json_t *effects = json_object_get(result, "effects");
        for (size_t i = 0; i < json_array_size(effects); i++) {
            const json_t *row = json_array_get(effects, i);
            size_t lag = txs_json_get_size(row, "lag");
            if (txs_simulated_taxon(txs_json_get_text(row, "taxon")) < RESPONDERS &&
                (lag < LENGTH || lag == SEVEN_STEPS_AFTER)) {
                tally *counted = lag < LENGTH ? &during : &after;
                counted->hits += json_is_true(json_object_get(row, "selected"));
                counted->total++;
            }
        }
    }
    report("Affected taxa selected while a four-step treatment lasts", during, 0.9, 1);
    report("Affected taxa still selected seven steps after it", after, 0, 0.1);
}

static void count_covered(const txs_world *world, const char *prepare, size_t responders,
                          tally covered[2])
{
    g_autoptr(txs_study) study = draw(world);
    g_autofree char *members = g_strdup_printf(
        "'type': 'counterfactual', 'fit': {'dataset': 'study', 'prepare': {%s}}, 'horizon': 4, "
        "'scenarios': [{'name': 'off'}, {'name': 'on', 'interventions': {'treatment': 1}}]",
        prepare);
    g_autoptr(json_t) result = run(study, members);
    g_autoptr(GError) error = NULL;
    txs_prepare_options options = txs_prepare_defaults();
    g_autoptr(txs_recipe) recipe =
        txs_recipe_learn(study, &options, (txs_control){0}, NULL, &error);
    g_autofree double *truth =
        txs_world_scaled_effects(world, recipe, (txs_treatment){NUM_LAGS, NULL}, NAN, 1000, &error);
    g_assert_no_error(error);
    const json_t *differences = json_object_get(result, "differences");
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *row = json_array_get(differences, i);
        double effect = truth[i % NUM_LAGS * recipe->num_taxa + i / NUM_LAGS];
        tally *counted =
            &covered[txs_simulated_taxon(txs_json_get_text(row, "taxon")) < responders];
        counted->hits += txs_json_get_number(row, "lower") <= effect &&
                         effect <= txs_json_get_number(row, "upper");
        counted->total++;
    }
}

static void check_counterfactual_bounds(size_t repeats)
{
    static const struct {
        const char *name;
        txs_preset preset;
        const char *settings;
        const char *prepare;
    } worlds[] = {
        {"paper", TXS_PRESET_PAPER, "", "'covariates': ['host']"},
        {"trial with drift", TXS_PRESET_TRIAL, "'responders': 15, 'drift_sd': 0.25", ""},
        {"trial of ten", TXS_PRESET_TRIAL, "'responders': 15, 'subjects': 10, 'controls': 5", ""},
    };
    for (size_t w = 0; w < G_N_ELEMENTS(worlds); w++) {
        tally covered[2] = {{0}};
        for (size_t repeat = 0; repeat < repeats; repeat++) {
            g_autoptr(txs_world) world = make_world(worlds[w].preset, worlds[w].settings,
                                                    txs_random_derive(1, worlds[w].name, repeat));
            count_covered(world, worlds[w].prepare, world->settings.responders, covered);
        }
        for (size_t responding = 0; responding < 2; responding++) {
            g_autofree char *promise =
                g_strdup_printf("Counterfactual bounds hold the true effect: %s, %s taxa",
                                worlds[w].name, responding ? "responding" : "other");
            report(promise, covered[responding], 0.85, 0.95);
        }
    }
}

/* The R package's errors were measured with two lags of each kind, in four folds by subject name.
 */
static void check_forecasts(void)
{
    static const struct {
        const char *study;
        const char *prepare;
        double r_package;
    } tests[] = {
        {"simulated", "'min_prevalence': 0, 'step': 1, 'covariates': ['V1']", 0.678},
        {"diet", "'min_prevalence': 0.4, 'step': 1", 1.646},
        {"postpartum", "'min_prevalence': 0.2, 'step': 2", 1.140},
        {"aquaculture", "'min_prevalence': 0.4, 'step': 1", 2.380},
    };
    for (size_t t = 0; t < G_N_ELEMENTS(tests); t++) {
        g_autoptr(txs_study) study = txs_reference_study(tests[t].study);
        if (study == NULL) {
            fprintf(stderr, "skipped without TAXASHIFT_REFERENCE: %s\n", tests[t].study);
            continue;
        }
        g_autofree char *members = g_strdup_printf(
            "'type': 'evaluate', 'dataset': 'study', 'prepare': {%s}", tests[t].prepare);
        g_autoptr(json_t) result = run(study, members);
        const json_t *model = json_array_get(json_object_get(result, "methods"), 0);
        const struct {
            const char *field;
            const char *promise;
            double least;
            double most;
        } rows[] = {{"mae", "Forecast error, against the R package's", 0, tests[t].r_package},
                    {"ratio", "Forecast error over the better naive forecast's", 0, 1},
                    {"coverage", "Forecast bounds hold the held-out value", 0.85, 0.95}};
        for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
            g_autofree char *promise = g_strconcat(rows[r].promise, ": ", tests[t].study, NULL);
            const json_t *value = json_object_get(model, rows[r].field);
            report(promise, (tally){json_number_value(value), json_is_number(value)}, rows[r].least,
                   rows[r].most);
        }
    }
}

int main(int count, char **arguments)
{
    size_t repeats = count > 1 ? g_ascii_strtoull(arguments[1], NULL, 10) : 200;
    txs_numeric_init();
    printf("| Promise | Measured | Required |\n|---|---|---|\n");
    check_forecasts();
    check_recovery(repeats);
    check_counterfactual_bounds(repeats);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
