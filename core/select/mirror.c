#include "core/select/mirror.h"

#include "core/base/numeric.h"

#include <glib.h>
#include <math.h>

double txs_mirror_statistic(double first, double second)
{
    bool signed_both = fabs(first) > TXS_ROUNDED_ZERO && fabs(second) > TXS_ROUNDED_ZERO;
    return signed_both ? copysign(fabs(first) + fabs(second), first * second) : 0;
}

/* Keeps the values beyond the threshold, and returns their number. */
static size_t keep_beyond(double threshold, double sign, const double *values, size_t count,
                          double *kept)
{
    size_t length = 0;
    for (size_t j = 0; j < count; j++) {
        double size = sign * values[j];
        kept[length] = size;
        length += size > threshold;
    }
    return length;
}

/* The positives that are left allow so many negatives, so the threshold must rise past the others.
 * That leaves fewer positives in turn, and a few such rounds spare a sort. */
double txs_mirror_threshold(const double *mirrors, size_t count, double q)
{
    double threshold = INFINITY;
    for (size_t j = 0; j < count; j++) {
        threshold = MIN(threshold, fabs(mirrors[j]));
    }
    g_autofree double *negatives = g_new(double, 2 * count + 1);
    double *positives = negatives + count;
    size_t num_negative = keep_beyond(threshold, -1, mirrors, count, negatives);
    size_t num_positive = keep_beyond(threshold, 1, mirrors, count, positives);
    while ((double)num_negative / (double)MAX(num_positive, 1) > q) {
        double found = (double)MAX(num_positive, 1);
        size_t allowed = (size_t)(q * found);
        allowed += (double)(allowed + 1) / found <= q;
        threshold = txs_order_statistic(negatives, num_negative,
                                        num_negative - 1 - MIN(allowed, num_negative - 1));
        num_negative = keep_beyond(threshold, 1, negatives, num_negative, negatives);
        num_positive = keep_beyond(threshold, 1, positives, num_positive, positives);
    }
    return threshold;
}

TXS_VECTORISED void txs_mirror_select(const double *mirrors, size_t num_splits, size_t num_taxa,
                                      double q, double *inclusion, bool *selected)
{
    for (size_t j = 0; j < num_taxa; j++) {
        inclusion[j] = 0;
    }
    for (size_t split = 0; split < num_splits; split++) {
        const double *row = mirrors + split * num_taxa;
        double threshold = txs_mirror_threshold(row, num_taxa, q);
        size_t picked = 0;
        for (size_t j = 0; j < num_taxa; j++) {
            picked += row[j] > threshold;
        }
        double share = 1.0 / (double)(picked * num_splits);
        for (size_t j = 0; j < num_taxa; j++) {
            inclusion[j] += row[j] > threshold ? share : 0;
        }
    }

    const double rounding = 1e-12;
    g_autofree double *sorted = g_memdup2(inclusion, num_taxa * sizeof(double));
    txs_sort(sorted, num_taxa);
    size_t dropped = 0;
    double sum = 0;
    while (dropped < num_taxa && sum + sorted[dropped] <= q + rounding) {
        sum += sorted[dropped++];
    }
    for (size_t j = 0; j < num_taxa; j++) {
        selected[j] = dropped < num_taxa && inclusion[j] >= sorted[dropped] - rounding;
    }
}
