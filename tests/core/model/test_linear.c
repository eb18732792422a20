#include "core/base/numeric.h"
#include "core/model/bounds.h"
#include "core/model/forecast.h"
#include "core/model/linear/ridge.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

#include <gsl/gsl_matrix.h>
#include <math.h>
#include <string.h>

static const txs_model_options options = {
    &txs_learner_linear, {2, 4}, {{"components", 6}, {"community_penalty", 300}}};

static txs_model *train(const txs_design *design)
{
    g_autoptr(GError) error = NULL;
    txs_training training = {design->panel, &options, &design->drift_steps, 1, NULL};
    txs_model *model = txs_train(&training, (txs_control){0}, &error);
    txs_assert_ok(model != NULL, error);
    return model;
}

/* The plain ridge fit, before outliers are clipped and weak effects shrunk. */
static txs_model *solve_ridge(const txs_design *design, const bool *members)
{
    g_autoptr(GError) error = NULL;
    txs_training training = {design->panel, &options, &design->drift_steps, 1, members};
    txs_model *model = NULL;
    g_auto(txs_ridge) ridge = {0};
    txs_assert_ok(txs_ridge_init(&ridge, &training, &model, (txs_control){0}, &error) &&
                      txs_ridge_solve(&ridge, (txs_control){0}, &error),
                  error);
    return model;
}

START_TEST(a_series_that_is_its_own_time_index_lines_up)
{
    const double times[] = {0, 1, 2, 5, 6};
    g_autoptr(txs_study) study =
        txs_test_study("a:0 a:1 a:2 a:5 a:6", TXS_SCALE_TRANSFORMED, 1, times);
    txs_test_add_column(study, "clock", times);
    txs_prepare_options prepare = txs_prepare_defaults();
    prepare.step = 1;
    g_autoptr(txs_design) design = txs_test_prepare(study, prepare, NULL);
    g_autoptr(txs_history) history = txs_history_new(design->panel, (txs_lags){3, 2});
    static const struct {
        long step;
        double lags[3];
        double baseline;
    } expected[] = {
        {1, {0, 0, 0}, 0}, /* the first sample repeats */
        {2, {1, 0, 0}, 0.5},
        {5, {2, 2, 2}, 1}, /* interpolation towards the target would give 4 and 3 */
        {6, {5, 4, 3}, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        txs_history_seek(history, design->panel->series, expected[i].step);
        for (size_t p = 0; p < 3; p++) {
            ck_assert_double_eq_tol(history->abundance[p], expected[i].lags[p], 1e-12);
        }
        ck_assert_double_eq_tol(history->baseline[0], expected[i].baseline, 1e-12);
        ck_assert_double_eq(history->exposure[0], (double)expected[i].step);
        ck_assert_double_eq(history->exposure[1], (double)expected[i].step - 1);
    }
}
END_TEST

START_TEST(a_forecast_step_builds_the_features_of_a_training_step)
{
    g_autoptr(txs_study) study = txs_test_trial("'taxa': 3");
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    const txs_series *series = &design->panel->series[20];
    g_autoptr(txs_history) pushed = txs_history_new(design->panel, options.lags);
    g_autoptr(txs_history) sought = txs_history_new(design->panel, options.lags);
    txs_history_seek(pushed, series, 1);
    for (long step = 1; step < 11; step++) {
        txs_history_push(pushed, series->abundance + 3 * step);
        txs_history_expose(pushed, txs_series_exposure(design->panel, series, step + 1));
        txs_history_seek(sought, series, step + 1);
        ck_assert_mem_eq(pushed->abundance, sought->abundance,
                         (size_t)(sought->covariates - sought->abundance) * sizeof(double));
    }
}
END_TEST

/* One taxon's normal equations, row by row: own terms, shared terms, and the target last. */
static gsl_matrix *slow_products(const txs_panel *panel, const txs_linear_terms *terms,
                                 const bool *subset, size_t taxon, double *num_rows)
{
    size_t own = txs_linear_num_own(terms);
    size_t size = own + txs_linear_num_shared(terms) + 1;
    gsl_matrix *products = gsl_matrix_calloc(size, size);
    g_autofree double *row = g_new(double, size);
    g_autoptr(txs_history) history = txs_history_new(panel, terms->lags);
    *num_rows = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        for (size_t v = 1; subset[i] && v < series->num_visits; v++) {
            ++*num_rows;
            txs_history_seek(history, series, series->steps[v]);
            memset(row, 0, size * sizeof(double));
            for (size_t p = 0; p < own - 2; p++) {
                row[p] = history->abundance[p * panel->num_taxa + taxon] - history->baseline[taxon];
            }
            row[own - 2] = history->recent[taxon] - history->baseline[taxon];
            row[own - 1] = history->baseline[taxon] - terms->means[taxon];
            txs_linear_write_shared(terms, history, row + own);
            for (size_t c = 0; c < terms->num_components; c++) {
                double *score = &row[own + txs_linear_num_exposures(terms) + c];
                *score = 0;
                for (size_t j = 0; j < panel->num_taxa; j++) {
                    *score += (history->abundance[j] - history->baseline[j]) *
                              terms->loadings[j * terms->num_components + c];
                }
            }
            row[size - 1] =
                series->abundance[v * panel->num_taxa + taxon] - history->baseline[taxon];
            for (size_t k = 0; k < size * size; k++) {
                products->data[k] += row[k / size] * row[k % size];
            }
        }
    }
    return products;
}

/* At the optimum the residuals' products with each term equal its penalty's pull. That gives the
 * shared coefficients outright, and for the own ones a prior, which all taxa must have in common.
 */
static void assert_optimal(const txs_panel *panel, const txs_linear_model *model,
                           const bool *subset)
{
    const txs_linear_terms *terms = &model->terms;
    size_t own = txs_linear_num_own(terms);
    size_t exposures = txs_linear_num_exposures(terms);
    size_t size = own + txs_linear_num_shared(terms);
    size_t taxa = panel->num_taxa;
    double priors[4] = {0};
    for (size_t j = 0; j < taxa; j++) {
        double rows = 0;
        gsl_matrix *products = slow_products(panel, terms, subset, j, &rows);
        for (size_t a = 0; a < size; a++) {
            double pull = gsl_matrix_get(products, a, size);
            for (size_t b = 0; b < size; b++) {
                pull -= gsl_matrix_get(products, a, b) *
                        (b < own ? model->own[b * taxa + j] : model->shared[(b - own) * taxa + j]);
            }
            if (a >= own) {
                double penalty = a - own < exposures ? TXS_EXPOSURE_PENALTY
                                 : a - own < exposures + terms->num_components  ? 300
                                 : a - own == exposures + terms->num_components ? 1e-4
                                                                                : 20;
                ck_assert_double_eq_tol(pull, penalty * model->shared[(a - own) * taxa + j], 1e-6);
                continue;
            }
            double variance =
                MAX(gsl_matrix_get(products, a, a), gsl_matrix_get(products, size, size)) / rows;
            double prior = model->own[a * taxa + j] - pull / ((a + 1 < own ? 30 : 300) * variance);
            priors[a] = j == 0 ? prior : priors[a];
            ck_assert_double_eq_tol(prior, priors[a], 1e-6);
        }
        gsl_matrix_free(products);
    }
    ck_assert_double_ne(priors[0], 0);
}

START_TEST(a_subset_gets_its_own_ridge_optimum)
{
    enum {
        SUBJECTS = 40
    };
    g_autoptr(txs_study) study =
        txs_test_trial("'taxa': 37, 'subjects': 40, 'responders': 5, 'missed': 0.2, 'host': "
                       "'numeric', 'drift_sd': 0.2");
    txs_prepare_options prepare = txs_prepare_defaults();
    prepare.num_covariates = 1;
    prepare.covariates = (size_t[]){0};
    g_autoptr(txs_design) design = txs_test_prepare(study, prepare, NULL);
    bool subset[SUBJECTS];
    for (size_t i = 0; i < SUBJECTS; i++) {
        subset[i] = i % 3 != 0 && i != 7;
    }
    g_autoptr(txs_model) model = solve_ridge(design, subset);
    assert_optimal(design->panel, (txs_linear_model *)model, subset);
}
END_TEST

START_TEST(components_find_the_leading_direction)
{
    enum {
        TAXA = 60
    };
    g_autoptr(txs_study) study = txs_test_trial("'taxa': 60, 'responders': 20");
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    g_autoptr(txs_model) model = train(design);
    const txs_panel *panel = design->panel;
    g_autofree double *scatter = g_new0(double, ((size_t)TAXA * TAXA));
    g_autoptr(txs_history) history = txs_history_new(panel, options.lags);
    for (size_t row = 0; row < panel->num_series * 11; row++) {
        txs_history_seek(history, &panel->series[row / 11], (long)(row % 11) + 1);
        for (size_t k = 0; k < (size_t)TAXA * TAXA; k++) {
            scatter[k] += (history->abundance[k / TAXA] - history->baseline[k / TAXA]) *
                          (history->abundance[k % TAXA] - history->baseline[k % TAXA]) / 330;
        }
    }
    double variances[TAXA];
    ck_assert(txs_eigen_symmetric(scatter, TAXA, variances));
    const txs_linear_terms *terms = &((txs_linear_model *)model)->terms;
    double alignment = 0;
    for (size_t j = 0; j < TAXA; j++) {
        alignment +=
            terms->loadings[j * terms->num_components] * scatter[(size_t)(TAXA - 1) * TAXA + j];
    }
    ck_assert_double_eq_tol(fabs(alignment) * sqrt(variances[TAXA - 1]), 1, 1e-4);
}
END_TEST

START_TEST(a_stored_model_forecasts_the_same_and_keeps_a_large_effect)
{
    g_autoptr(txs_study) study = txs_test_trial(
        "'taxa': 8, 'responders': 1, 'upward': true, 'effect': 2, 'loads': true, 'persistence': 0");
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_model) model = train(design);
    g_autoptr(GBytes) bytes = model->learner->encode(model, &error);
    g_autoptr(txs_model) stored = model->learner->decode(bytes, &error);
    g_autoptr(txs_model) unshrunk = solve_ridge(design, NULL);
    const txs_model *models[] = {model, stored, unshrunk};
    double values[3][2][8];
    txs_path paths[] = {{design->panel->series, 5, (double[]){1}, NULL, 0},
                        {design->panel->series, 5, (double[]){0}, NULL, 0}};
    for (size_t m = 0; m < 3; m++) {
        txs_forecaster forecaster = {models[m], design->panel, options.lags, 1, true};
        ck_assert(txs_forecast(&forecaster, paths, 2, (txs_control){0}, values[m][0], &error));
    }
    ck_assert_mem_eq(values[0], values[1], sizeof values[0]);
    ck_assert_double_eq_tol(
        (values[0][0][0] - values[0][1][0]) / (values[2][0][0] - values[2][1][0]), 1, 0.15);
}
END_TEST

START_TEST(one_subject_gets_bounds_from_its_later_times)
{
    g_autoptr(txs_study) study =
        txs_test_trial("'taxa': 8, 'subjects': 1, 'controls': 0, 'steps': 40");
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    g_autoptr(GError) error = NULL;
    txs_held_out_errors errors;
    g_autoptr(txs_bounds) bounds =
        txs_bounds_learn(design, &options, 1, (txs_control){0}, &errors, &error);
    const double *forecast = design->panel->series[0].abundance;
    double lower[8];
    double upper[8];
    txs_bounds_apply(bounds, 0, forecast, lower, upper);
    for (size_t j = 0; j < 8; j++) {
        ck_assert(lower[j] < forecast[j] && forecast[j] < upper[j]);
    }
    ck_assert(isfinite(errors.model));
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_series_that_is_its_own_time_index_lines_up);
    tcase_add_test(cases, a_forecast_step_builds_the_features_of_a_training_step);
    tcase_add_test(cases, a_subset_gets_its_own_ridge_optimum);
    tcase_add_test(cases, components_find_the_leading_direction);
    tcase_add_test(cases, a_stored_model_forecasts_the_same_and_keeps_a_large_effect);
    tcase_add_test(cases, one_subject_gets_bounds_from_its_later_times);
}
