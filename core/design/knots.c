#include "core/design/knots.h"

#include "core/base/numeric.h"

#include <math.h>

txs_knots txs_knots_take(GArray *values)
{
    size_t count = values->len;
    txs_knots knots = {0, (double *)g_array_free(values, FALSE)};
    txs_sort(knots.at, count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || knots.at[i] != knots.at[knots.count - 1]) {
            knots.at[knots.count++] = knots.at[i];
        }
    }
    return knots;
}

txs_knots txs_knots_at_quantiles(const double *values, size_t count, size_t most)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(double));
    txs_knots distinct = txs_knots_take(g_array_append_vals(chosen, values, (guint)count));
    if (distinct.count <= most) {
        return distinct;
    }
    txs_knots_clear(&distinct);
    g_autofree double *sorted = g_memdup2(values, count * sizeof(double));
    txs_sort(sorted, count);
    chosen = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t k = 0; k < most; k++) {
        g_array_append_val(chosen, sorted[k * (count - 1) / (most - 1)]);
    }
    return txs_knots_take(chosen);
}

txs_knots txs_knots_copy(const txs_knots *knots)
{
    return (txs_knots){knots->count, g_memdup2(knots->at, knots->count * sizeof(double))};
}

void txs_knots_clear(txs_knots *knots)
{
    g_free(knots->at);
    *knots = (txs_knots){0};
}

size_t txs_knots_below(const txs_knots *knots, double value)
{
    size_t below = 0;
    for (size_t end = knots->count; below < end;) {
        size_t middle = (below + end) / 2;
        if (knots->at[middle] < value) {
            below = middle + 1;
        } else {
            end = middle;
        }
    }
    return below;
}

void txs_knots_add(const txs_knots *knots, double value, double weight, double *terms)
{
    if (knots->count == 0) {
        return;
    }
    size_t next = txs_knots_below(knots, value);
    if (next == 0 || next == knots->count) {
        terms[MIN(next, knots->count - 1)] += weight;
        return;
    }
    double share = (value - knots->at[next - 1]) / (knots->at[next] - knots->at[next - 1]);
    terms[next] += weight * share;
    terms[next - 1] += weight * (1 - share);
}

void txs_knots_add_ramps(const txs_knots *knots, double value, double weight, double *terms)
{
    for (size_t k = 0; k + 1 < knots->count && value > knots->at[k]; k++) {
        double gap = knots->at[k + 1] - knots->at[k];
        terms[k] += weight * MIN((value - knots->at[k]) / gap, 1) *
                    sqrt(gap / (knots->at[knots->count - 1] - knots->at[0]));
    }
}

size_t txs_knots_nearest(const txs_knots *knots, double value)
{
    size_t next = txs_knots_below(knots, value);
    bool earlier =
        next == knots->count || (next > 0 && value - knots->at[next - 1] < knots->at[next] - value);
    return next - earlier;
}

double txs_elapsed(double from, double to)
{
    const double resolution = 1e9;
    double elapsed = to - from;
    return fabs(elapsed) < 1e6 ? round(elapsed * resolution) / resolution : elapsed;
}
