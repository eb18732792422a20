/* The parts of a network, each against a slow and obvious twin. */
#include "core/base/numeric.h"
#include "core/base/span.h"
#include "core/network/network.h"
#include "core/network/projection.h"
#include "core/network/slow.h"
#include "core/network/spike.h"
#include "core/simulate/ecosystem.h"
#include "tests/support/support.h"

#include <math.h>

enum {
    ROWS = 40,
    TERMS = 4
};

/* Terms that are alike, and last a response to the first two. */
static double *draw_columns(uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "columns", 0);
    double *columns = txs_zeros((size_t)(TERMS + 1) * ROWS);
    for (size_t k = 0; k < ROWS; k++) {
        double shared = gsl_ran_ugaussian(stream);
        for (size_t j = 0; j <= TERMS; j++) {
            columns[j * ROWS + k] = gsl_ran_ugaussian(stream) + (j < TERMS ? shared : 0);
        }
        columns[(size_t)TERMS * ROWS + k] += 0.4 * columns[k] - 0.3 * columns[ROWS + k];
    }
    return columns;
}

/* The posterior weight of the terms whose bits are set, and their coefficients. */
static double weigh_subset(txs_spike_model model, unsigned bits, double *slopes)
{
    const double *products = model.gram + (size_t)TERMS * (TERMS + 1);
    double inner[TERMS * TERMS] = {0};
    double weight = 1;
    for (size_t j = 0; j < TERMS; j++) {
        bool in = (bits >> j & 1) != 0;
        for (size_t k = 0; k < TERMS; k++) {
            inner[j * TERMS + k] = in && (bits >> k & 1) != 0 ? model.gram[j * (TERMS + 1) + k] : 0;
        }
        inner[j * TERMS + j] += 1 / model.slab;
        slopes[j] = in ? products[j] : 0;
        weight *= in ? model.prior : 1 - model.prior;
    }
    ck_assert(txs_cholesky(inner, TERMS));
    txs_cholesky_solve(inner, TERMS, slopes, 1);
    for (size_t j = 0; j < TERMS; j++) {
        weight /= inner[j * TERMS + j];
    }
    return weight * pow(1 - txs_dot(slopes, products, TERMS) / products[TERMS], -model.df / 2);
}

START_TEST(the_sampler_agrees_with_a_sum_over_all_subsets)
{
    g_autofree double *columns = draw_columns((uint64_t)_i);
    g_autofree double *gram = txs_products(columns, TERMS + 1, ROWS);
    txs_spike_model model = {gram, TERMS, ROWS, 0.25, 0.2};
    double exact_chances[TERMS] = {0};
    double exact_means[TERMS] = {0};
    double total = 0;
    for (unsigned bits = 0; bits < 1U << TERMS; bits++) {
        double slopes[TERMS];
        double weight = weigh_subset(model, bits, slopes);
        total += weight;
        for (size_t j = 0; j < TERMS; j++) {
            exact_chances[j] += weight * (bits >> j & 1);
            exact_means[j] += weight * slopes[j];
        }
    }
    double chances[TERMS];
    double means[TERMS];
    g_autoptr(gsl_rng) stream = txs_random_new(1, "sampler", 0);
    txs_spike_sample(model, 20000, stream, chances, means);
    for (size_t j = 0; j < TERMS; j++) {
        ck_assert_double_eq_tol(chances[j], exact_chances[j] / total, 0.02);
        ck_assert_double_eq_tol(means[j], exact_means[j] / total, 0.01);
    }
}

START_TEST(axes_take_out_what_terms_explain_one_by_one)
{
    g_autofree double *columns = draw_columns(1);
    double *response = columns + (size_t)TERMS * ROWS;
    double squares[TERMS];
    for (size_t k = 0; k < ROWS; k++) {
        columns[(size_t)(TERMS - 1) * ROWS + k] = columns[k] - 2 * columns[ROWS + k];
    }
    for (size_t j = 0; j < TERMS; j++) {
        squares[j] = txs_dot(columns + j * ROWS, columns + j * ROWS, ROWS);
    }
    size_t rank = 0;
    g_autofree double *axes =
        txs_axes_of(columns, squares, TERMS, ROWS, &rank, (txs_control){0}, NULL);
    ck_assert_uint_eq(rank, TERMS - 1);
    g_autofree double *left = g_memdup2(response, ROWS * sizeof(double));
    txs_remove_axes(axes, rank, left, 1, ROWS);
    for (const double *term = columns; term < columns + rank * ROWS; term += ROWS) {
        for (double *later = (double *)term + ROWS; later <= response; later += ROWS) {
            txs_add_scaled(later, -txs_dot(later, term, ROWS) / txs_dot(term, term, ROWS), term,
                           ROWS);
        }
    }
    for (size_t k = 0; k < ROWS; k++) {
        ck_assert_double_eq_tol(left[k], response[k], 1e-9);
    }
}

START_TEST(a_felt_abundance_is_the_fading_mean_along_the_way)
{
    const double spans[] = {1e-6, 0.3, 1, 4};
    const double start = 0.01;
    const size_t steps = 10000;
    double span = spans[_i];
    double sum = 0;
    double weights = 0;
    for (size_t step = 0; step < steps; step++) {
        double time = span * ((double)step + 0.5) / (double)steps;
        sum += exp(time - span) * exp(start * (1 - expm1(-time) / expm1(-span)));
        weights += exp(time - span);
    }
    ck_assert_double_eq_tol(txs_felt_abundance(start, 0, txs_early_share(span)), sum / weights,
                            2e-5);
}

/* The slow twin fills the levels, two dense terms and the sparse ones into one matrix. */
START_TEST(a_projection_takes_out_what_all_its_terms_would)
{
    enum {
        MEMBERS = 2,
        DENSE = 2,
        SPARSE = 6,
        ALL = MEMBERS + DENSE + SPARSE
    };
    const size_t firsts[] = {0, 15, ROWS};
    g_autofree double *drawn = draw_columns(1);
    const double *response = drawn + (size_t)TERMS * ROWS;
    double weights[ROWS];
    double all[ALL][ROWS] = {0};
    g_auto(txs_sparse) terms = txs_sparse_new(SPARSE);
    for (size_t k = 0; k < ROWS; k++) {
        double row[SPARSE] = {0};
        /* The first five sum to 1, and so repeat the levels. */
        row[k % 5] = 1;
        row[5] = k % 3 == 0 ? drawn[k] : 0;
        txs_sparse_append(&terms, row, 1);
        all[k >= firsts[1]][k] = weights[k] = 1 + (double)(k % 4);
        for (size_t t = MEMBERS; t < ALL; t++) {
            all[t][k] =
                t < MEMBERS + DENSE ? drawn[t * ROWS + k] : weights[k] * row[t - MEMBERS - DENSE];
        }
    }
    txs_normalise_rows(*all, ALL, ROWS);
    double squares[ALL];
    for (size_t t = 0; t < ALL; t++) {
        squares[t] = 1;
    }
    size_t rank = 0;
    g_autofree double *axes = txs_axes_of(*all, squares, ALL, ROWS, &rank, (txs_control){0}, NULL);
    g_autofree double *expected = g_memdup2(response, ROWS * sizeof(double));
    txs_remove_axes(axes, rank, expected, 1, ROWS);

    txs_add_scaled(all[0], 1, all[1], ROWS);
    txs_regressors taken = {MEMBERS, firsts, all[0], 0, NULL};
    txs_regressors_remove(taken, all[MEMBERS], DENSE);
    g_autofree double *own =
        txs_axes_of(all[MEMBERS], squares, DENSE, ROWS, &taken.rank, (txs_control){0}, NULL);
    taken.axes = own;
    g_auto(txs_projection) projection = txs_projection_of(&terms, weights, taken);
    ck_assert_uint_eq(MEMBERS + DENSE + projection.rank, rank);
    g_autofree double *left = g_memdup2(response, ROWS * sizeof(double));
    txs_projection_remove(&projection, left, 1);
    g_autofree double *leverages = txs_projection_leverages(&projection);
    for (size_t k = 0; k < ROWS; k++) {
        ck_assert_double_eq_tol(left[k], expected[k], 1e-9);
        for (size_t a = 0; a < rank; a++) {
            leverages[k] -= pow(axes[a * ROWS + k], 2);
        }
        ck_assert_double_eq_tol(leverages[k], 0, 1e-9);
    }
}

/* Whitened series must have the cross-products that the full covariance gives. */
START_TEST(changes_are_whitened_as_by_their_full_covariance)
{
    g_autofree double *series = draw_columns(1);
    double own[ROWS];
    double errors[ROWS + 1];
    for (size_t k = 0; k <= ROWS; k++) {
        own[k % ROWS] = 0.1 + (double)(k % 3);
        errors[k] = 0.5 + (double)(k % 7);
    }
    double covariance[ROWS][ROWS] = {0};
    for (size_t k = 0; k < ROWS; k++) {
        covariance[k][k] = own[k] + errors[k] + errors[k + 1];
        if (k > 0) {
            covariance[k][k - 1] = covariance[k - 1][k] = -errors[k];
        }
    }
    g_autofree double *solved = g_memdup2(series, ROWS * sizeof(double));
    ck_assert(txs_cholesky(*covariance, ROWS));
    txs_cholesky_solve(*covariance, ROWS, solved, 1);
    double expected = txs_dot(solved, series + ROWS, ROWS);
    txs_whiten_changes(own, errors, ROWS, series, 2, ROWS);
    ck_assert_double_eq_tol(txs_dot(series, series + ROWS, ROWS), expected, 1e-9);
}

static double spread_of_mean(const double *logs, const txs_intervals *intervals)
{
    double squares = 0;
    for (size_t k = 0; k < intervals->count; k++) {
        double mean = 0;
        for (size_t j = 0; j < intervals->num_taxa; j++) {
            mean += (logs[j * intervals->count + k]) / (double)intervals->num_taxa;
        }
        squares += mean * mean;
    }
    return sqrt(squares / (double)intervals->count);
}

static txs_network *plan(const txs_ecosystem_settings *settings, txs_ecosystem *ecosystem)
{
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_ecosystem_init(ecosystem, settings, 1, (txs_control){0}, &error), error);
    txs_prepare_options prepare = txs_prepare_defaults();
    txs_network_options options = {ecosystem->study, &prepare, NULL, TXS_USUAL_LINKED_TAXA};
    txs_network *network = txs_network_plan(options, (txs_control){0}, NULL, &error);
    txs_assert_ok(network != NULL, error);
    return network;
}

START_TEST(the_plan_finds_the_pace_and_the_error_of_the_loads)
{
    txs_ecosystem_settings settings = txs_ecosystem_defaults();
    settings.load_sd = 0.4;
    g_auto(txs_ecosystem) noisy;
    g_autoptr(txs_network) network = plan(&settings, &noisy);
    settings.load_sd = 1e-9;
    g_auto(txs_ecosystem) exact;
    g_autoptr(txs_network) ideal = plan(&settings, &exact);

    const txs_intervals *intervals = &network->support->intervals;
    ck_assert_double_eq_tol(intervals->pace, 0.7, 0.2);
    ck_assert(!network->background.delayed);
    ck_assert_double_lt(intervals->slowness, 0.3);
    size_t cells = intervals->count * intervals->num_taxa;
    g_autofree double *before = g_memdup2(intervals->starts, cells * sizeof(double));
    g_autofree double *after = g_memdup2(network->background.starts, cells * sizeof(double));
    txs_add_scaled(before, -1, ideal->support->intervals.starts, cells);
    txs_add_scaled(after, -1, ideal->support->intervals.starts, cells);
    ck_assert_double_lt(spread_of_mean(after, intervals), 0.6 * spread_of_mean(before, intervals));
}

START_TEST(damaged_outputs_are_refused)
{
    txs_ecosystem_settings settings = txs_ecosystem_defaults();
    settings.taxa = 6;
    g_auto(txs_ecosystem) ecosystem;
    g_autoptr(txs_network) network = plan(&settings, &ecosystem);
    g_autoptr(GBytes) output = g_bytes_new("short", 5);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(txs_network_merge(network, &output, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CORRUPT));
}

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_sampler_agrees_with_a_sum_over_all_subsets, 0, 4);
    tcase_add_test(cases, axes_take_out_what_terms_explain_one_by_one);
    tcase_add_test(cases, a_projection_takes_out_what_all_its_terms_would);
    tcase_add_loop_test(cases, a_felt_abundance_is_the_fading_mean_along_the_way, 0, 4);
    tcase_add_test(cases, changes_are_whitened_as_by_their_full_covariance);
    tcase_add_test(cases, the_plan_finds_the_pace_and_the_error_of_the_loads);
    tcase_add_test(cases, damaged_outputs_are_refused);
}
