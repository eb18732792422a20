/* Both boosted learners, through the learner interface. Each test runs for each learner, with all
 * taxa as sources and with two. */
#include "core/base/random.h"
#include "core/base/record.h"
#include "core/model/forecast.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

enum {
    TAXA = 6,
    SUBJECTS = 16,
    HORIZON = 3,
    VALUES = HORIZON * TAXA,
};

static txs_model_options options_of(int which)
{
    txs_setting sources = {"sources", which < 2 ? 0 : 2};
    txs_model_options linear = {txs_learner_find("boosted_linear"),
                                {2, 3},
                                {sources,
                                 {"rounds", 100},
                                 {"eta", 0.5},
                                 {"alpha", 0.001},
                                 {"lambda", 0.001},
                                 {"interactions", 5}}};
    txs_model_options trees = {txs_learner_find("boosted_trees"),
                               {2, 3},
                               {sources,
                                {"rounds", 15},
                                {"eta", 0.5},
                                {"max_depth", 4},
                                {"bins", 32},
                                {"min_child_weight", 1},
                                {"lambda", 1}}};
    return which % 2 == 0 ? linear : trees;
}

static txs_study *trial(void)
{
    return txs_test_trial(
        "'taxa': 6, 'subjects': 16, 'controls': 8, 'responders': 2, 'host': 'numeric'");
}

static txs_design *prepare(const txs_study *study)
{
    txs_prepare_options options = txs_prepare_defaults();
    options.num_covariates = 1;
    options.covariates = (size_t[]){0};
    txs_design *design = txs_test_prepare(study, options, NULL);
    ck_assert_uint_eq(design->panel->num_taxa, TAXA);
    return design;
}

static txs_model *train(const txs_design *design, const txs_model_options *options,
                        const bool *members, txs_control control, GError **error)
{
    txs_training training = {design->panel, options, &design->drift_steps, 1, members, design};
    return txs_train(&training, control, error);
}

/* The last subject, from its last baseline visit, with the treatment held at `dose`. */
static void forecast(const txs_model *model, const txs_panel *panel, double dose, double *values)
{
    g_autoptr(GError) error = NULL;
    txs_forecaster forecaster = {model, panel, options_of(0).lags, HORIZON, false};
    txs_path path = {.series = &panel->series[SUBJECTS - 1],
                     .origin = 5,
                     .exposure = (double[]){dose, dose, dose}};
    txs_assert_ok(txs_forecast(&forecaster, &path, 1, (txs_control){0}, values, &error), error);
}

START_TEST(a_series_of_its_own_time_is_continued_at_the_right_step)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = prepare(study);
    for (size_t k = 0; k < (size_t)SUBJECTS * 12 * TAXA; k++) {
        size_t row = k / TAXA;
        design->panel->series[row / 12].abundance[k % ((size_t)12 * TAXA)] = (double)(row % 12);
    }
    txs_model_options options = options_of(_i);
    g_autoptr(txs_model) model = train(design, &options, NULL, (txs_control){0}, &error);
    double values[VALUES];
    forecast(model, design->panel, 1, values);
    ck_assert_double_eq_tol(values[0], 6, 0.1);
}
END_TEST

START_TEST(a_taxon_follows_the_one_that_drives_it)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = prepare(study);
    g_autoptr(gsl_rng) stream = txs_random_new(1, "driver", 0);
    for (size_t row = 0; row < (size_t)SUBJECTS * 12; row++) {
        double *now = design->panel->series[row / 12].abundance + row % 12 * TAXA;
        now[4] = gsl_rng_uniform(stream) < 0.5 ? 1 : 5;
        now[1] = row % 12 > 1 ? (now - 2 * (size_t)TAXA)[4] : 3;
    }
    txs_model_options options = options_of(_i);
    g_autoptr(txs_model) model = train(design, &options, NULL, (txs_control){0}, &error);
    const double *shown = design->panel->series[SUBJECTS - 1].abundance;
    double values[VALUES];
    forecast(model, design->panel, 1, values);
    ck_assert_double_eq_tol(values[1], shown[4 * TAXA + 4], 0.7);
    ck_assert_double_eq_tol(values[TAXA + 1], shown[5 * TAXA + 4], 0.7);
}
END_TEST

START_TEST(a_subset_gives_one_model_whatever_the_rest_and_the_workers)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = prepare(study);
    txs_model_options options = options_of(_i);
    bool subsets[2][SUBJECTS];
    for (size_t i = 0; i < SUBJECTS; i++) {
        subsets[0][i] = i % 2 == 1;
        subsets[1][i] = i % 2 == 0;
    }
    int helpers = 3;
    txs_control threads = {.context = &helpers, .share = txs_share_with_threads};
    g_autoptr(txs_model) shared = train(design, &options, subsets[0], threads, &error);
    g_autoptr(txs_model) other = train(design, &options, subsets[1], threads, &error);
    design->panel->series[0].abundance[TAXA] = 99;
    g_autoptr(txs_model) alone = train(design, &options, subsets[0], (txs_control){0}, &error);
    double values[3][VALUES];
    forecast(alone, design->panel, 1, values[0]);
    forecast(shared, design->panel, 1, values[1]);
    forecast(other, design->panel, 1, values[2]);
    ck_assert_mem_eq(values[0], values[1], sizeof values[0]);
    ck_assert_mem_ne(values[0], values[2], sizeof values[0]);
}
END_TEST

static GBytes *with_wild_indices(GBytes *bytes, const char *field)
{
    g_autoptr(GVariant) fields = g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, false);
    g_autoptr(GVariant) old = g_variant_lookup_value(fields, field, NULL);
    size_t count = g_variant_get_size(old) / sizeof(uint32_t);
    g_autofree uint32_t *indices = g_new0(uint32_t, count);
    indices[0] = 100000;
    GVariantDict *record = g_variant_dict_new(fields);
    txs_record_put_indices(record, field, indices, count);
    return txs_record_finish(record);
}

START_TEST(a_stored_model_forecasts_the_same_and_a_damaged_one_is_refused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = prepare(study);
    txs_model_options options = options_of(_i);
    g_autoptr(txs_model) model = train(design, &options, NULL, (txs_control){0}, &error);
    g_autoptr(GBytes) bytes = options.learner->encode(model, &error);
    g_autoptr(txs_model) copy = options.learner->decode(bytes, &error);
    txs_assert_ok(copy != NULL, error);
    double values[2][VALUES];
    forecast(model, design->panel, 1, values[0]);
    forecast(copy, design->panel, 1, values[1]);
    ck_assert_mem_eq(values[0], values[1], sizeof values[0]);

    g_autoptr(GBytes) damaged = with_wild_indices(bytes, _i % 2 == 1 ? "features"
                                                         : _i == 0   ? "pairs"
                                                                     : "sources");
    ck_assert_ptr_null(options.learner->decode(damaged, &error));
    ck_assert_int_eq(error->code, TXS_ERROR_CORRUPT);
}
END_TEST

static bool count_down(void *left)
{
    return --*(int *)left > 0;
}

START_TEST(a_fit_stops_between_rounds_when_cancelled)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = prepare(study);
    txs_model_options options = options_of(_i);
    int checks_left = 25;
    txs_control control = {.context = &checks_left, .checkpoint = count_down};
    ck_assert_ptr_null(train(design, &options, NULL, control, &error));
    ck_assert_int_eq(error->code, TXS_ERROR_CANCELLED);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_series_of_its_own_time_is_continued_at_the_right_step, 0, 4);
    tcase_add_loop_test(cases, a_taxon_follows_the_one_that_drives_it, 0, 4);
    tcase_add_loop_test(cases, a_subset_gives_one_model_whatever_the_rest_and_the_workers, 0, 4);
    tcase_add_loop_test(cases, a_stored_model_forecasts_the_same_and_a_damaged_one_is_refused, 0,
                        4);
    tcase_add_loop_test(cases, a_fit_stops_between_rounds_when_cancelled, 0, 4);
}
