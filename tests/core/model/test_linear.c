#include "core/base/numeric.h"
#include "core/model/bounds.h"
#include "core/model/forecast_request.h"
#include "core/model/linear/noise_inverse.h"
#include "core/model/linear/population.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

#include <math.h>

enum {
    TAXA = 140, /* more than one block */
    SUBJECTS = 12,
};

static txs_study *trial(void)
{
    return txs_test_trial("'taxa': 140, 'subjects': 12, 'controls': 6, 'responders': 10, "
                          "'missed': 0.3, 'host': 'numeric', 'min_length': 2, 'max_length': 4");
}

static txs_design *in_real_time(const txs_study *study)
{
    g_autoptr(GError) error = NULL;
    txs_prepare_options options = txs_prepare_defaults();
    options.min_prevalence = 0;
    options.num_covariates = study->num_covariates;
    options.covariates = (size_t[]){0};
    txs_design *design =
        txs_design_for_forecasts(study, &options, false, (txs_control){0}, NULL, &error);
    txs_assert_ok(design != NULL, error);
    return design;
}

static txs_model *train(const txs_design *design, const bool *members, txs_control control)
{
    g_autoptr(GError) error = NULL;
    txs_model_options options = {.learner = txs_learner_find("linear")};
    txs_training training = txs_training_of(design, &options, 1);
    training.members = members;
    txs_model *model = txs_train(&training, control, &error);
    txs_assert_ok(model != NULL, error);
    return model;
}

/* The last subject, from its third visit. */
static void forecast(const txs_design *design, const txs_model *model, double values[2 * TAXA])
{
    const txs_series *series = &design->panel->series[SUBJECTS - 1];
    g_autofree txs_courses *courses = txs_subject_courses(design->dosings, 1, series->subject);
    txs_forecast_request request = {
        {.series = series, .origin = 2}, courses, (double[]){7.5, 11}, 2};
    model->learner->forecast(model, design->panel, &request, values);
}

static double *terms_of(const txs_design *design)
{
    size_t width = design->terms.width;
    double *rows = txs_zeros(txs_design_num_rows(design) * width);
    for (size_t m = 0; m < design->num_members; m++) {
        txs_terms_write(&design->terms, design->dosings, design->members[m],
                        rows + design->first_rows[m] * width, width);
    }
    return rows;
}

/* The slow twin of the variances, which the fit takes from sums on its axes: here from the
 * residuals themselves. */
START_TEST(the_variance_within_subjects_is_that_of_the_residuals)
{
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = in_real_time(study);
    g_autoptr(GError) error = NULL;
    txs_training training = txs_training_of(design, NULL, 1);
    g_auto(txs_population) population = {0};
    txs_assert_ok(txs_population_init(&population, &training, 1, (txs_control){0}, &error), error);
    size_t rows = txs_design_num_rows(design);
    size_t width = design->terms.width;
    g_autofree double *terms = terms_of(design);
    g_autofree double *residuals = txs_zeros(rows);
    for (size_t column = 0; column < 2 * (size_t)TAXA; column++) {
        for (size_t m = 0, row = 0; m < design->num_members; m++) {
            for (size_t v = 0; v < design->members[m]->num_visits; v++, row++) {
                double value = design->members[m]->abundance[v * TAXA + column % TAXA];
                residuals[row] = column < TAXA ? value : value > 0;
                for (size_t a = 0; a < width; a++) {
                    residuals[row] -=
                        terms[row * width + a] * population.coefficients[a * 2 * TAXA + column];
                }
            }
        }
        txs_noise noise = {population.noise.wander, population.noise.memory, INFINITY};
        for (size_t m = 0; m < design->num_members; m++) {
            txs_noise_whiten(noise, design->members[m]->times, design->members[m]->num_visits,
                             residuals + design->first_rows[m], 1);
        }
        ck_assert_double_eq_tol(population.within[column],
                                txs_dot(residuals, residuals, rows) / (double)(rows - SUBJECTS),
                                1e-8);
    }
}
END_TEST

START_TEST(a_stored_model_forecasts_the_same)
{
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = in_real_time(study);
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_model) model = train(design, NULL, (txs_control){0});
    g_autoptr(GBytes) bytes = model->learner->encode(model, &error);
    g_autoptr(txs_model) stored = model->learner->decode(bytes, &error);
    double values[2][2 * TAXA];
    forecast(design, model, values[0]);
    forecast(design, stored, values[1]);
    ck_assert_mem_eq(values[0], values[1], sizeof values[0]);
}
END_TEST

START_TEST(stored_terms_write_the_same_rows)
{
    g_autoptr(txs_study) study =
        _i == 0 ? trial() : txs_test_trial("'taxa': 3, 'dose': 'per_step'");
    g_autoptr(txs_design) design = in_real_time(study);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = txs_terms_encode(&design->terms);
    g_autofree double *rows = terms_of(design);
    size_t width = design->terms.width;
    txs_terms_clear(&design->terms);
    txs_assert_ok(txs_terms_decode(&design->terms, bytes, &error), error);
    g_autofree double *again = terms_of(design);
    ck_assert_uint_eq(design->terms.width, width);
    ck_assert_mem_eq(rows, again, txs_design_num_rows(design) * width * sizeof(double));
}
END_TEST

START_TEST(a_held_out_subjects_later_samples_and_the_workers_change_nothing)
{
    g_autoptr(txs_study) study = trial();
    g_autoptr(txs_design) design = in_real_time(study);
    bool members[SUBJECTS];
    for (size_t i = 0; i < SUBJECTS; i++) {
        members[i] = i < SUBJECTS - 1;
    }
    double values[3][2 * TAXA];
    g_autoptr(txs_model) alone = train(design, members, (txs_control){0});
    forecast(design, alone, values[0]);
    txs_series *last = &design->panel->series[SUBJECTS - 1];
    for (size_t k = 3 * (size_t)TAXA; k < last->num_visits * TAXA; k++) {
        last->abundance[k] += 5;
    }
    int helpers = 3;
    g_autoptr(txs_model) shared =
        train(design, members, (txs_control){.context = &helpers, .share = txs_share_with_threads});
    forecast(design, shared, values[1]);
    ck_assert_mem_eq(values[0], values[1], sizeof values[0]);
    last->abundance[0] += 5;
    forecast(design, shared, values[2]);
    ck_assert_double_gt(values[2][0], values[0][0]);
}
END_TEST

START_TEST(one_subject_gets_bounds_from_its_later_times)
{
    g_autoptr(txs_study) study =
        txs_test_trial("'taxa': 8, 'subjects': 1, 'controls': 0, 'steps': 40");
    g_autoptr(txs_design) design = in_real_time(study);
    g_autoptr(GError) error = NULL;
    txs_model_options options = {.learner = txs_learner_find("linear")};
    txs_training training = txs_training_of(design, &options, 1);
    txs_held_out_errors errors;
    g_autoptr(txs_bounds) bounds = txs_bounds_learn(&training, (txs_control){0}, &errors, &error);
    const double *middle = design->panel->series[0].abundance;
    double lower[8];
    double upper[8];
    txs_bounds_apply(bounds, 0, middle, lower, upper);
    for (size_t j = 0; j < 8; j++) {
        ck_assert(lower[j] < middle[j] && middle[j] < upper[j]);
    }
    ck_assert(isfinite(errors.model));
}
END_TEST

START_TEST(the_precision_is_the_square_of_the_whitening)
{
    enum {
        VISITS = 5
    };
    const double times[VISITS] = {0, 0.01, 2, 3, 40};
    const txs_noise noise = {0.35, 2, 0.5};
    double whitener[VISITS * VISITS] = {0};
    double found[VISITS * VISITS] = {0};
    for (size_t v = 0; v < VISITS; v++) {
        whitener[v * VISITS + v] = found[v * VISITS + v] = 1;
    }
    txs_noise_whiten(noise, times, VISITS, whitener, VISITS);
    g_autofree double *expected = txs_gram(whitener, VISITS, VISITS);
    txs_noise_inverse precision = txs_noise_inverse_of(noise, times, VISITS);
    double means[VISITS];
    double squares[VISITS] = {0};
    txs_noise_inverse_apply(&precision, found, VISITS, means, squares);
    for (size_t k = 0; k < G_N_ELEMENTS(found); k++) {
        ck_assert_double_eq_tol(found[k], expected[k], 1e-12);
    }
    for (size_t v = 0; v < VISITS; v++) {
        ck_assert_double_eq_tol(squares[v], expected[v * VISITS + v], 1e-12);
        ck_assert_double_eq_tol(means[v] * precision.of_level,
                                txs_sum(expected + v * VISITS, VISITS), 1e-12);
    }
    txs_noise_inverse_clear(&precision);
}

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, the_precision_is_the_square_of_the_whitening);
    tcase_add_test(cases, the_variance_within_subjects_is_that_of_the_residuals);
    tcase_add_test(cases, a_stored_model_forecasts_the_same);
    tcase_add_loop_test(cases, stored_terms_write_the_same_rows, 0, 2);
    tcase_add_test(cases, a_held_out_subjects_later_samples_and_the_workers_change_nothing);
    tcase_add_test(cases, one_subject_gets_bounds_from_its_later_times);
}
