#include "core/base/numeric.h"
#include "core/model/boosted/pairs.h"
#include "tests/core/model/boosted/oracle.h"
#include "tests/support/support.h"

#include <gsl/gsl_multifit.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_sort_ulong.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const txs_descent published = {500, 0.1, 0.01, 0.1};

/* The first features count as two lags of the taxa. */
static txs_sources screen(const txs_rows *rows, size_t others)
{
    g_autoptr(GError) error = NULL;
    txs_sources sources;
    txs_assert_ok(txs_sources_screen(&sources, rows, 2, others, (txs_control){0}, &error), error);
    return sources;
}

static double *descend(const txs_rows *rows, size_t others, txs_descent settings)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_sources) sources = screen(rows, others);
    double *coefficients = txs_descend(rows, &sources, settings, (txs_control){0}, &error);
    txs_assert_ok(coefficients != NULL, error);
    return coefficients;
}

/* One taxon, from its residuals, in double precision. */
static void descend_plainly(const txs_rows *rows, size_t taxon, txs_descent settings,
                            double *slopes)
{
    double count = (double)rows->count;
    g_autofree double *residuals = g_new(double, rows->count);
    slopes[0] = gsl_stats_mean(rows->targets + taxon, rows->taxa, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        residuals[i] = rows->targets[i * rows->taxa + taxon] - slopes[0];
    }
    for (size_t step = 0; step < settings.rounds * (rows->width + 1); step++) {
        size_t term = step % (rows->width + 1);
        double pull = 0;
        double square = 0;
        for (size_t i = 0; i < rows->count; i++) {
            double value = term > 0 ? rows->features[i * rows->width + term - 1] : 1;
            pull += value * (residuals[i] + value * slopes[term]) / count;
            square += value * value / count;
        }
        double best = term == 0 ? pull
                                : copysign(fmax(fabs(pull) - settings.alpha, 0), pull) /
                                      (square + settings.lambda);
        double move = settings.eta * (best - slopes[term]);
        slopes[term] += move;
        for (size_t i = 0; i < rows->count; i++) {
            residuals[i] -= move * (term > 0 ? rows->features[i * rows->width + term - 1] : 1);
        }
    }
}

START_TEST(the_coefficients_are_those_of_gblinear)
{
    const txs_descent settings[] = {published, {40, 0.5, 0, 0}, {30, 1, 0.2, 0.01}};
    const size_t others = (size_t)_i;
    g_auto(txs_rows) rows = txs_random_rows(120, 45, 4, 1);
    g_auto(txs_sources) sources = screen(&rows, others);
    for (size_t s = 0; s < G_N_ELEMENTS(settings); s++) {
        g_autofree double *ours = descend(&rows, others, settings[s]);
        for (size_t j = 0; j < rows.taxa; j++) {
            g_auto(txs_rows) own = txs_sources_rows(&sources, &rows, j);
            ck_assert_uint_eq(own.width, others > 0 ? 41 : 45);
            double theirs[46];
            txs_gblinear(&own, 0, settings[s], theirs);
            for (size_t k = 0; k <= own.width; k++) {
                ck_assert_double_eq_tol(ours[k * rows.taxa + j], theirs[k], 2e-5);
            }
        }
    }
}
END_TEST

START_TEST(tiles_and_blocks_agree_with_the_plain_descent_at_any_scale)
{
    const txs_descent settings = {12, 0.3, 0.01, 0.1};
    const double scale = _i == 0 ? 1 : 1e22;
    g_auto(txs_rows) rows = txs_random_rows(25, 270, 140, 2);
    for (size_t i = 0; i < rows.count * rows.width; i++) {
        rows.features[i] *= scale;
    }
    g_autofree double *fast = descend(&rows, 0, settings);
    for (size_t j = 0; j < rows.taxa; j += j < 130 ? 13 : 9) {
        double plain[271] = {0};
        descend_plainly(&rows, j, settings, plain);
        for (size_t k = 0; k <= rows.width; k++) {
            double unit = k > 0 ? scale : 1;
            ck_assert_double_eq_tol(fast[k * rows.taxa + j] * unit, plain[k] * unit, 1e-5);
        }
    }
}
END_TEST

START_TEST(the_screen_finds_the_best_pairs_of_all)
{
    g_autoptr(GError) error = NULL;
    enum {
        ROWS = 60,
        WIDTH = 140,
        WANTED = 30
    };
    g_auto(txs_rows) rows = txs_random_rows(ROWS, WIDTH, 20, 3);
    uint32_t pairs[2 * WANTED];
    size_t count = WANTED;
    txs_assert_ok(txs_screen_pairs(&rows, (txs_control){0}, pairs, &count, &error), error);
    ck_assert_uint_eq(count, WANTED);

    double response[ROWS];
    double product[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        response[i] = txs_mean(rows.targets + i * rows.taxa, rows.taxa);
    }
    g_autofree double *scores = g_new0(double, ((size_t)WIDTH * WIDTH));
    for (size_t left = 0; left < WIDTH - 1; left++) {
        for (size_t right = left; right < WIDTH - 1; right++) {
            double left_mean = gsl_stats_mean(rows.features + left, WIDTH, ROWS);
            double right_mean = gsl_stats_mean(rows.features + right, WIDTH, ROWS);
            for (size_t i = 0; i < ROWS; i++) {
                product[i] = (rows.features[i * WIDTH + left] - left_mean) *
                             (rows.features[i * WIDTH + right] - right_mean);
            }
            scores[left * WIDTH + right] =
                fabs(gsl_stats_correlation(product, 1, response, 1, ROWS));
        }
    }
    size_t best[WANTED];
    gsl_sort_largest_index(best, WANTED, scores, 1, (size_t)WIDTH * WIDTH);
    for (size_t k = 0; k < WANTED; k++) {
        ck_assert_uint_eq(pairs[2 * k] * WIDTH + pairs[2 * k + 1], best[k]);
    }
}
END_TEST

/* What least squares on an intercept and the listed features leaves of a column. */
static gsl_vector *residuals_of(const txs_rows *rows, const double *column, size_t stride,
                                const size_t *features, size_t count)
{
    gsl_matrix *terms = gsl_matrix_alloc(rows->count, count + 1);
    gsl_matrix *covariance = gsl_matrix_alloc(count + 1, count + 1);
    gsl_vector *slopes = gsl_vector_alloc(count + 1);
    gsl_vector *residuals = gsl_vector_alloc(rows->count);
    gsl_multifit_linear_workspace *space = gsl_multifit_linear_alloc(rows->count, count + 1);
    gsl_vector_const_view values =
        gsl_vector_const_view_array_with_stride(column, stride, rows->count);
    for (size_t k = 0; k < rows->count * (count + 1); k++) {
        size_t i = k / (count + 1);
        size_t f = k % (count + 1);
        terms->data[k] = f < count ? rows->features[i * rows->width + features[f]] : 1;
    }
    gsl_multifit_linear(terms, &values.vector, slopes, covariance, &(double){0}, space);
    gsl_multifit_linear_residuals(terms, &values.vector, slopes, residuals);
    gsl_multifit_linear_free(space);
    gsl_vector_free(slopes);
    gsl_matrix_free(covariance);
    gsl_matrix_free(terms);
    return residuals;
}

START_TEST(the_sources_are_those_of_the_largest_partial_correlations)
{
    enum {
        ROWS = 40,
        TAXA = 70,
        OTHERS = 4,
    };
    const size_t lags = 2 * (size_t)TAXA;
    g_auto(txs_rows) rows = txs_random_rows(ROWS, lags + 4, TAXA, 6);
    g_auto(txs_sources) sources = screen(&rows, OTHERS);
    for (size_t j = 0; j < TAXA; j += 17) {
        /* The last feature is constant, and so left out here. */
        const size_t given[] = {lags, lags + 1, lags + 2, j, TAXA + j};
        gsl_vector *left = residuals_of(&rows, rows.targets + j, TAXA, given, 5);
        double scores[TAXA] = {0};
        for (size_t f = 0; f < lags; f++) {
            gsl_vector *lag = residuals_of(&rows, rows.features + f, rows.width, given, 3);
            scores[f % TAXA] += pow(gsl_stats_correlation(left->data, 1, lag->data, 1, ROWS), 2);
            gsl_vector_free(lag);
        }
        gsl_vector_free(left);
        scores[j] = INFINITY;
        size_t best[OTHERS + 1];
        gsl_sort_largest_index(best, OTHERS + 1, scores, 1, TAXA);
        gsl_sort_ulong(best, 1, OTHERS + 1);
        g_auto(txs_rows) own = txs_sources_rows(&sources, &rows, j);
        const double *row = own.features + own.width;
        const double *whole = rows.features + rows.width;
        for (size_t k = 0; k <= OTHERS; k++) {
            ck_assert_double_eq(row[k], whole[best[k]]);
            ck_assert_double_eq(row[OTHERS + 1 + k], whole[TAXA + best[k]]);
        }
        ck_assert_mem_eq(row + own.width - 4, whole + lags, 4 * sizeof(double));
    }
}
END_TEST

START_TEST(the_copied_trees_predict_as_xgboost_does)
{
    g_autoptr(GError) error = NULL;
    const txs_growth growth = {20, 4, 32, 0.3, 2, 1};
    g_auto(txs_rows) rows = txs_random_rows(150, 13, 5, 4);
    g_auto(txs_rows) unseen = txs_random_rows(150, 13, 5, 5);
    int helpers = 2;
    txs_control threads = {.context = &helpers, .share = txs_share_with_threads};
    g_auto(txs_forest) forest = {0};
    g_auto(txs_sources) sources = screen(&rows, (size_t)_i / 2);
    txs_assert_ok(txs_forest_grow(&forest, &rows, &sources, growth, threads, &error), error);
    /* Thresholds are training values, so the training rows test the ties. */
    const txs_rows *test = _i % 2 == 0 ? &rows : &unseen;
    g_autofree double *ours = g_new0(double, test->count * test->taxa);
    txs_forest_add(&forest, test->features, test->count, test->width, ours);
    for (size_t j = 0; j < rows.taxa; j++) {
        double theirs[150];
        g_auto(txs_rows) own = txs_sources_rows(&sources, &rows, j);
        g_auto(txs_rows) own_test = txs_sources_rows(&sources, test, j);
        txs_gbtree(&own, 0, growth, &own_test, theirs);
        for (size_t i = 0; i < test->count; i++) {
            ck_assert_double_eq_tol(ours[i * rows.taxa + j], theirs[i], 1e-5);
        }
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_coefficients_are_those_of_gblinear, 0, 2);
    tcase_add_loop_test(cases, tiles_and_blocks_agree_with_the_plain_descent_at_any_scale, 0, 2);
    tcase_add_test(cases, the_screen_finds_the_best_pairs_of_all);
    tcase_add_test(cases, the_sources_are_those_of_the_largest_partial_correlations);
    tcase_add_loop_test(cases, the_copied_trees_predict_as_xgboost_does, 0, 4);
}
