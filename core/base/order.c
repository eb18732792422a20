/* The order statistics of numeric.h. */
#include "core/base/numeric.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

enum {
    FEWEST_FOR_WIDE = 16,
    MOST_FOR_WIDE = 4096,
};

/* The partition below, eight values at a time. The lower ones overwrite only what has been read,
 * and the others wait on the stack. */
__attribute__((target("avx512f,popcnt"))) static size_t partition_wide(double *values, size_t count,
                                                                       double bound)
{
    double others[MOST_FOR_WIDE + 8];
    size_t below = 0;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m512d lanes = _mm512_loadu_pd(values + i);
        __mmask8 low = _mm512_cmp_pd_mask(lanes, _mm512_set1_pd(bound), _CMP_LT_OQ);
        _mm512_storeu_pd(values + below, _mm512_maskz_compress_pd(low, lanes));
        _mm512_storeu_pd(others + i - below, _mm512_maskz_compress_pd((__mmask8)~low, lanes));
        below += (size_t)__builtin_popcount(low);
    }
    for (; i < count; i++) {
        double value = others[i - below] = values[i];
        values[below] = value;
        below += value < bound;
    }
    memcpy(values + below, others, (count - below) * sizeof(double));
    return below;
}
#endif

/* Moves the values below `bound` to the front and returns their number. It has no branch on the
 * data, which makes a median several times faster than GSL's (the benchmark `median`). */
static size_t partition(double *values, size_t count, double bound)
{
#ifdef __x86_64__
    if (count >= FEWEST_FOR_WIDE && count <= MOST_FOR_WIDE && __builtin_cpu_supports("avx512f")) {
        return partition_wide(values, count, bound);
    }
#endif
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

static double pivot_of(const double *values, size_t count)
{
    double a = values[count / 4];
    double b = values[count / 2];
    double c = values[3 * count / 4];
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

double txs_order_statistic(double *values, size_t count, size_t rank)
{
    const int most_rounds = 64; /* against unlucky pivots */
    for (int round = 0; count > 2 && round < most_rounds; round++) {
        double pivot = pivot_of(values, count);
        size_t cut = partition(values, count, pivot);
        if (cut == 0) {
            cut = partition(values, count, nextafter(pivot, INFINITY));
            if (rank < cut) {
                return values[rank];
            }
        }
        if (rank < cut) {
            count = cut;
        } else {
            values += cut;
            count -= cut;
            rank -= cut;
        }
    }
    txs_sort(values, count);
    return values[rank];
}

/* In lanes, like a sum. */
TXS_VECTORISED static double least_of(const double *values, size_t count)
{
    double lanes[8] = {INFINITY, INFINITY, INFINITY, INFINITY,
                       INFINITY, INFINITY, INFINITY, INFINITY};
    size_t whole = count - count % G_N_ELEMENTS(lanes);
    for (size_t i = 0; i < whole; i += G_N_ELEMENTS(lanes)) {
        for (size_t k = 0; k < G_N_ELEMENTS(lanes); k++) {
            lanes[k] = MIN(lanes[k], values[i + k]);
        }
    }
    double least = INFINITY;
    for (size_t k = 0; whole > 0 && k < G_N_ELEMENTS(lanes); k++) {
        least = MIN(least, lanes[k]);
    }
    for (size_t i = whole; i < count; i++) {
        least = MIN(least, values[i]);
    }
    return least;
}

double txs_quantile(double *values, size_t count, double probability)
{
    if (count == 0) {
        return NAN;
    }
    double position = probability * (double)(count - 1);
    size_t below = (size_t)position;
    txs_order_statistic(values, count, below);
    if (position == (double)below) {
        return values[below];
    }
    double upper = least_of(values + below + 1, count - below - 1);
    return values[below] + (position - (double)below) * (upper - values[below]);
}

double txs_known_quantile(const double *values, size_t count, double probability)
{
    g_autofree double *known = txs_zeros(count);
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        known[length] = values[i];
        length += isnan(values[i]) ? 0 : 1;
    }
    return txs_quantile(known, length, probability);
}

/* Quicksort on that partition. GSL's heapsort takes over after unlucky pivots, as NaN is. */
static void sort_within(double *values, size_t count, int rounds)
{
    while (count > 1 && rounds-- > 0) {
        double pivot = pivot_of(values, count);
        size_t cut = partition(values, count, pivot);
        sort_within(values, cut, rounds);
        cut = cut > 0 ? cut : partition(values, count, nextafter(pivot, INFINITY));
        values += cut;
        count -= cut;
    }
    if (count > 1) {
        gsl_sort(values, 1, count);
    }
}

void txs_sort(double *values, size_t count)
{
    sort_within(values, count, 4 * (int)g_bit_storage(count));
}

void txs_put_in_order(GArray *list, GCompareFunc compare)
{
    size_t size = g_array_get_element_size(list);
    for (size_t i = 1; i < list->len; i++) {
        if (compare(list->data + (i - 1) * size, list->data + i * size) > 0) {
            g_array_sort(list, compare);
            return;
        }
    }
}

static int by_falling_value(const void *left, const void *right, void *values)
{
    double first = ((const double *)values)[*(const size_t *)left];
    double second = ((const double *)values)[*(const size_t *)right];
    return (first < second) - (first > second);
}

size_t *txs_rank_from_largest(const double *values, size_t count)
{
    GArray *order = g_array_sized_new(FALSE, FALSE, sizeof(size_t), (guint)count);
    for (size_t i = count; i-- > 0;) {
        g_array_append_val(order, i);
    }
    g_array_sort_with_data(order, by_falling_value, (void *)values);
    return (size_t *)g_array_free(order, FALSE);
}
