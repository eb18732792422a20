/* Measures the promises beside the false discovery rate: that forecasts beat the alternatives,
 * that an effect which dies out is seen to, and that bounds cover what they say. Prints a Markdown
 * table, and fails if one is broken. */
#include "api/analysis/training.h"
#include "core/base/numeric.h"
#include "core/model/cross_validation.h"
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
    g_autofree double *truth = txs_world_scaled_effects(
        world, recipe, (txs_lagged_doses){NUM_LAGS, NULL}, NAN, 1000, &error);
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

static double figure(const json_t *row, const char *name)
{
    return json_is_number(json_object_get(row, name)) ? txs_json_get_number(row, name) : NAN;
}

static bool add_errors(void *data, const txs_training *training, const GArray *trials,
                       txs_control control, GError **error)
{
    tally *errors = data;
    size_t taxa = training->panel->num_taxa;
    g_autoptr(txs_model) model = txs_train(training, control, error);
    g_autofree double *values = txs_zeros(TXS_MOST_TARGETS * taxa);
    for (size_t k = 0; k < trials->len && *error == NULL; k++) {
        const txs_trial_forecast *trial = &g_array_index(trials, txs_trial_forecast, k);
        const double *truths = trial->request.path.series->abundance;
        txs_forecast_at_times(&trial->request, model, training->panel, training->options->lags,
                              control, values, error);
        for (size_t i = 0; i < trial->request.num_times * taxa; i++) {
            errors->hits += fabs(values[i] - truths[trial->visits[i / taxa] * taxa + i % taxa]);
            errors->total++;
        }
    }
    return *error == NULL;
}

/* The error over the horizon from the last baseline, in four folds of subjects, with the
 * study prepared once as a whole and on the grid: as the other programs were measured. */
static double error_prepared_once(const txs_study *study, const char *members)
{
    g_autoptr(json_t) spec = txs_test_members(members);
    g_autoptr(GError) error = NULL;
    g_auto(txs_setup) setup;
    txs_host host = txs_test_host(study);
    txs_cost cost;
    txs_job_check(spec, &host, &cost, &error);
    g_assert_no_error(error);
    txs_setup_read(&setup, spec, &host, &error);
    g_autoptr(txs_design) design =
        txs_design_for_forecasts(study, &setup.prepare, true, (txs_control){0}, NULL, &error);
    g_assert_no_error(error);
    txs_training training = txs_training_of(design, &setup.model, 0);
    tally errors = {0};
    txs_cross_validate(&training, 0, txs_json_get_size(spec, "horizon"), add_errors, &errors,
                       (txs_control){0}, &error);
    g_assert_no_error(error);
    return errors.hits / errors.total;
}

static void report_figure(const char *promise, const char *name, double value, double least,
                          double most)
{
    g_autofree char *words = g_strconcat(promise, ": ", name, NULL);
    report(words, (tally){value, 1}, least, most);
}

static const char against_naive[] = "Forecast error over the better naive forecast's";
static const char covers[] = "Forecast bounds hold the held-out value";

static void check_real_forecasts(void)
{
    static const struct {
        const char *study;
        const char *prepare;
        size_t horizon;
        double goal; /* at most fido's error, where that is known; or 0 */
    } tests[] = {
        {"simulated", "'min_prevalence': 0, 'step': 1, 'covariates': ['V1']", 5, 0.653},
        {"diet", "'min_prevalence': 0.4, 'step': 1", 5, 1.05},
        {"postpartum", "'min_prevalence': 0.2, 'step': 2", 5, 0.868},
        {"aquaculture", "'min_prevalence': 0.4, 'step': 1", 5, 2.05},
        {"antibiotics", "'min_prevalence': 0.2, 'step': 2", 90, 1.05},
        {"yogurt", "", 5, 0},
        {"fermented", "", 20, 0},
        {"as_published/inulin", "", 40, 0},
        {"probiotic", "", 5, 0},
    };
    for (size_t t = 0; t < G_N_ELEMENTS(tests); t++) {
        const char *name = tests[t].study;
        g_autoptr(txs_study) study = txs_reference_study(name);
        if (study == NULL) {
            fprintf(stderr, "skipped without TAXASHIFT_REFERENCE: %s\n", name);
            continue;
        }
        g_autofree char *members = g_strdup_printf(
            "'type': 'evaluate', 'dataset': 'study', 'prepare': {%s}, 'horizon': %zu",
            tests[t].prepare, tests[t].horizon);
        if (tests[t].goal > 0) {
            report_figure("Forecast error, prepared once", name,
                          error_prepared_once(study, members), 0, tests[t].goal);
        }
        g_autoptr(json_t) result = run(study, members);
        const json_t *model = json_array_get(json_object_get(result, "methods"), 0);
        report_figure(against_naive, name, figure(model, "ratio"), 0, 1);
        report_figure(covers, name, figure(model, "coverage"), 0.85, 0.95);
    }
}

static void check_simulated_forecasts(size_t repeats)
{
    static const struct {
        const char *name;
        txs_preset preset;
        const char *settings;
    } worlds[] = {
        {"doubling gaps", TXS_PRESET_UNEVEN, ""},
        {"doubling gaps, eight subjects", TXS_PRESET_UNEVEN, "'subjects': 8, 'controls': 0"},
        {"most visits missed", TXS_PRESET_DEMO, "'missed': 0.6, 'drift_sd': 0.1"},
        {"cages, no effect", TXS_PRESET_TRIAL, "'cage_size': 3, 'missed': 0.3"},
    };
    for (size_t w = 0; w < G_N_ELEMENTS(worlds); w++) {
        double ratio = 0;
        double coverage = 0;
        for (size_t repeat = 0; repeat < repeats; repeat++) {
            g_autoptr(txs_world) world = make_world(worlds[w].preset, worlds[w].settings,
                                                    txs_random_derive(1, worlds[w].name, repeat));
            g_autoptr(txs_study) study = draw(world);
            g_autoptr(json_t) result =
                run(study, "'type': 'evaluate', 'dataset': 'study', 'horizon': 100, 'points': 0");
            const json_t *model = json_array_get(json_object_get(result, "methods"), 0);
            ratio += figure(model, "ratio") / (double)repeats;
            coverage += figure(model, "coverage") / (double)repeats;
        }
        report_figure(against_naive, worlds[w].name, ratio, 0, 1);
        report_figure(covers, worlds[w].name, coverage, 0.85, 0.95);
    }
}

int main(int count, char **arguments)
{
    size_t repeats = count > 1 ? g_ascii_strtoull(arguments[1], NULL, 10) : 200;
    txs_numeric_init();
    printf("| Promise | Measured | Required |\n|---|---|---|\n");
    check_real_forecasts();
    check_simulated_forecasts(MAX(repeats / 10, 3));
    check_recovery(repeats);
    check_counterfactual_bounds(repeats);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
