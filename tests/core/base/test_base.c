#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/base/record.h"
#include "core/base/span.h"
#include "tests/support/plain.h"
#include "tests/support/support.h"

#include <dlfcn.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

START_TEST(matrix_products_come_from_openblas)
{
    Dl_info found;
    ck_assert(dladdr(dlsym(RTLD_DEFAULT, "cblas_dgemm"), &found));
    ck_assert_msg(strstr(found.dli_fname, "openblas") != NULL, "it is from %s", found.dli_fname);
}
END_TEST

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

START_TEST(order_statistics_match_a_plain_sort)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "quantile", 0);
    for (size_t count = 1; count < 6000; count += 1 + count / 8) {
        g_autofree double *values = g_new(double, count);
        for (size_t i = 0; i < count; i++) {
            values[i] =
                count % 2 ? gsl_ran_ugaussian(stream) : (double)gsl_rng_uniform_int(stream, 4);
        }
        g_autofree double *sorted = g_memdup2(values, count * sizeof(double));
        qsort(sorted, count, sizeof(double), compare);
        for (int eighth = 0; eighth <= 8; eighth++) {
            double position = eighth * (double)(count - 1) / 8;
            double low = sorted[(size_t)floor(position)];
            double expected =
                low + (position - floor(position)) * (sorted[(size_t)ceil(position)] - low);
            gsl_ran_shuffle(stream, values, count, sizeof(double));
            ck_assert_double_eq_tol(txs_quantile(values, count, eighth / 8.0), expected, 1e-12);
        }
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += values[i];
        }
        ck_assert_double_eq_tol(txs_sum(values, count), sum, 1e-12 * MAX((double)count / 400, 1));
        txs_sort(values, count);
        ck_assert_mem_eq(values, sorted, count * sizeof(double));
    }
}
END_TEST

START_TEST(vectorised_logarithms_match_the_c_librarys)
{
    enum {
        COUNT = 10001
    };
    g_autoptr(gsl_rng) stream = txs_random_new(1, "logs", 0);
    g_autofree double *values = g_new(double, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = exp(gsl_ran_flat(stream, -1, 1) * (i % 2 ? 700 : 5));
    }
    g_autofree double *logs = g_memdup2(values, COUNT * sizeof(double));
    g_autofree double *asinhs = g_memdup2(values, COUNT * sizeof(double));
    txs_log_each(logs, COUNT);
    txs_asinh_each(asinhs, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        ck_assert_double_eq_tol(logs[i], log(values[i]), 1e-15 * MAX(fabs(logs[i]), 1));
        ck_assert_double_eq_tol(asinhs[i], asinh(values[i]), 1e-15 * MAX(asinhs[i], 1));
    }
    double zero = 0;
    txs_asinh_each(&zero, 1);
    ck_assert_double_eq(zero, 0);
}
END_TEST

/* A contrast can be estimated if it adds nothing to the rank as a further row. The span gets the
 * same terms in wildly different units, which must not matter. */
START_TEST(a_span_has_the_plain_rank_and_estimates_what_the_rows_do)
{
    enum {
        WIDTH = 6,
        MOST_ROWS = 9
    };
    g_autoptr(gsl_rng) stream = txs_random_new(1, "span", 0);
    size_t outcomes[2] = {0};
    for (size_t repeat = 0; repeat < 300; repeat++) {
        size_t rows = 1 + repeat % MOST_ROWS;
        double terms[(MOST_ROWS + 1) * WIDTH];
        double scaled[(MOST_ROWS + 1) * WIDTH];
        for (size_t k = 0; k < (rows + 1) * WIDTH; k++) {
            bool repeats = k % WIDTH == 4 && repeat % 2 == 0 && k < (rows + repeat / 2 % 2) * WIDTH;
            terms[k] = repeats ? terms[k - 1] - terms[k - 3] : gsl_rng_uniform(stream) < 0.4;
            scaled[k] = terms[k] * pow(30, (double)(k % WIDTH) - 3);
        }
        g_autofree double *gram = txs_gram(scaled, rows, WIDTH);
        double squares[WIDTH];
        for (size_t k = 0; k < WIDTH; k++) {
            squares[k] = gram[k * WIDTH + k];
        }
        g_auto(txs_span) span = txs_span_of(gram, squares, WIDTH);
        ck_assert_uint_eq(span.rank, txs_plain_rank(terms, rows, WIDTH));
        double on_axes[WIDTH];
        bool estimable = txs_span_express(&span, scaled + rows * WIDTH, on_axes);
        ck_assert(estimable == (txs_plain_rank(terms, rows + 1, WIDTH) == span.rank));
        g_autofree double *solver = txs_plain_solver(terms, rows, WIDTH);
        g_autofree double *weights =
            txs_plain_product(terms + rows * WIDTH, solver, 1, WIDTH, rows);
        ck_assert(!estimable || fabs(txs_dot(on_axes, on_axes, span.rank) -
                                     txs_dot(weights, weights, rows)) < 1e-8);
        outcomes[estimable]++;
    }
    ck_assert(outcomes[0] > 50 && outcomes[1] > 50);
}
END_TEST

static bool count_visit(void *data, size_t index, GError **error)
{
    ((int *)data)[index]++;
    return index % 100 != 40 || txs_fail(error, TXS_ERROR_INVALID, "at %zu", index);
}

START_TEST(a_shared_loop_runs_each_index_once_and_gives_the_first_error)
{
    int idle = 3;
    int visits[300] = {0};
    txs_control control = {.context = &idle, .share = txs_share_with_threads};
    g_autoptr(GError) error = NULL;
    ck_assert(txs_parallel_for(control, 40, count_visit, visits, &error));
    for (size_t i = 0; i < 300; i++) {
        ck_assert_int_eq(visits[i], i < 40);
    }
    ck_assert(!txs_parallel_for(control, 300, count_visit, visits, &error));
    ck_assert_str_eq(error->message, "at 40");
    ck_assert_int_eq(idle, 3);
}
END_TEST

static bool allow_three(void *calls)
{
    return ++*(int *)calls <= 3;
}

START_TEST(a_cancelled_loop_stops)
{
    int calls = 0;
    int visits[10] = {0};
    g_autoptr(GError) error = NULL;
    txs_control control = {.context = &calls, .checkpoint = allow_three};
    ck_assert(!txs_parallel_for(control, 10, count_visit, visits, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CANCELLED));
    ck_assert_int_eq(visits[2], 1);
    ck_assert_int_eq(visits[3], 0);
}
END_TEST

START_TEST(a_record_refuses_a_newer_version_and_a_wrong_shape)
{
    GVariantDict *record = txs_record_new("thing", 2);
    txs_record_put_numbers(record, "values", (double[]){1, 2}, 2);
    g_autoptr(GBytes) bytes = txs_record_finish(record);
    g_autoptr(GError) error = NULL;
    g_auto(txs_reader) older = {0};
    ck_assert(!txs_reader_open(&older, bytes, "thing", 1, &error));
    ck_assert_str_eq(error->message,
                     "The stored thing was written by a newer version of taxashift.");
    g_clear_error(&error);
    g_auto(txs_reader) reader = {0};
    ck_assert(txs_reader_open(&reader, bytes, "thing", 2, &error));
    ck_assert_ptr_null(txs_reader_numbers(&reader, "values", 3));
    ck_assert(!txs_reader_check(&reader, &error));
    ck_assert_str_eq(error->message, "The stored thing is damaged.");
}
END_TEST

START_TEST(sorting_agrees_with_gsl)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    size_t count = (size_t)_i * (size_t)_i * 7;
    g_autofree double *ours = txs_zeros(count);
    g_autofree double *theirs = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        const double kinds[] = {g_rand_double(random), g_rand_int_range(random, 0, 3), -(double)i,
                                g_rand_boolean(random) ? INFINITY : 0};
        ours[i] = theirs[i] = kinds[_i % 4];
    }
    g_autofree size_t *ranks = txs_rank_from_largest(ours, count);
    g_autofree size_t *slow_ranks = g_new(size_t, count);
    gsl_sort_largest_index(slow_ranks, count, theirs, 1, count);
    for (size_t i = 0; i < count; i++) {
        ck_assert_uint_eq(ranks[i], slow_ranks[i]);
    }
    txs_sort(ours, count);
    gsl_sort(theirs, 1, count);
    ck_assert_mem_eq(ours, theirs, count * sizeof(double));
}
END_TEST

static void *multiply_once(void *done)
{
    double value = 1;
    double product = 0;
    txs_multiply(1, 1, 1, TXS_PLAIN(&value, 1), TXS_PLAIN(&value, 1), 0, &product, 1);
    g_atomic_int_set((int *)done, true);
    return NULL;
}

START_TEST(one_caller_of_blas_too_many_waits)
{
    int done = false;
    bool turn = true;
    for (int i = 0; i < TXS_MOST_BLAS_CALLERS; i++) {
        txs_blas_enter();
    }
    GThread *thread = g_thread_new("late", multiply_once, &done);
    g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    ck_assert(!g_atomic_int_get(&done));
    for (int i = 0; i < TXS_MOST_BLAS_CALLERS; i++) {
        txs_blas_leave(&turn);
    }
    g_thread_join(thread);
    ck_assert(done);
}
END_TEST

static bool count_checkpoint(void *count)
{
    return ++*(int *)count > 0;
}

START_TEST(a_long_product_is_the_plain_one_with_checkpoints)
{
    const size_t shapes[][3] = {{2300, 1000, 1000}, {1000, 2300, 1000}, {1000, 1000, 2300}};
    size_t rows = shapes[_i % 3][0];
    size_t columns = shapes[_i % 3][1];
    size_t inner = shapes[_i % 3][2];
    const size_t count = 2300000; /* for any of the three matrices */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree double *values = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        values[i] = g_rand_int_range(random, -9, 10);
    }
    txs_operand left = _i < 3 ? TXS_PLAIN(values, inner) : TXS_TRANSPOSED(values, rows);
    txs_operand right = _i < 3 ? TXS_TRANSPOSED(values, inner) : TXS_PLAIN(values, columns);
    g_autofree double *whole = txs_zeros(rows * columns);
    g_autofree double *in_parts = g_memdup2(values, rows * columns * sizeof(double));
    g_autoptr(GError) error = NULL;
    int checkpoints = 0;
    txs_control control = {.context = &checkpoints, .checkpoint = count_checkpoint};
    txs_multiply(rows, columns, inner, left, right, 0, whole, columns);
    ck_assert(
        txs_multiply_long(rows, columns, inner, left, right, in_parts, columns, control, &error));
    ck_assert_int_eq(checkpoints, 2);
    size_t differing = 0;
    for (size_t i = 0; i < rows * columns; i++) {
        differing += whole[i] != in_parts[i];
    }
    ck_assert_uint_eq(differing, 0);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, sorting_agrees_with_gsl, 0, 12);
    tcase_add_loop_test(cases, a_long_product_is_the_plain_one_with_checkpoints, 0, 6);
    tcase_add_test(cases, one_caller_of_blas_too_many_waits);
    tcase_add_test(cases, matrix_products_come_from_openblas);
    tcase_add_test(cases, order_statistics_match_a_plain_sort);
    tcase_add_test(cases, vectorised_logarithms_match_the_c_librarys);
    tcase_add_test(cases, a_span_has_the_plain_rank_and_estimates_what_the_rows_do);
    tcase_add_test(cases, a_shared_loop_runs_each_index_once_and_gives_the_first_error);
    tcase_add_test(cases, a_cancelled_loop_stops);
    tcase_add_test(cases, a_record_refuses_a_newer_version_and_a_wrong_shape);
}
