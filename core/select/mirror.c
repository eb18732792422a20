#include "core/select/mirror.h"

#include "core/base/numeric.h"

#include <glib.h>
#include <math.h>

double txs_mirror_statistic(double first, double second)
{
    bool signed_both = fabs(first) > TXS_ROUNDED_ZERO && fabs(second) > TXS_ROUNDED_ZERO;
    return signed_both ? copysign(fabs(first) + fabs(second), first * second) : 0;
}

double txs_mirror_threshold(const double *mirrors, size_t count, double q)
{
    g_autofree double *sizes = g_new(double, count);
    size_t num_negative = 0;
    size_t num_others = 0;
    for (size_t j = 0; j < count; j++) {
        sizes[mirrors[j] < 0 ? num_negative++ : count - ++num_others] = fabs(mirrors[j]);
    }
    txs_sort(sizes, num_negative);
    txs_sort(sizes + num_negative, num_others);

    /* The first of each sign that lies beyond the threshold. */
    size_t negative = 0;
    size_t other = num_negative;
    double threshold = INFINITY;
    while (negative < num_negative || other < count) {
        threshold = MIN(negative < num_negative ? sizes[negative] : INFINITY,
                        other < count ? sizes[other] : INFINITY);
        while (negative < num_negative && !(sizes[negative] > threshold)) {
            negative++;
        }
        while (other < count && !(sizes[other] > threshold)) {
            other++;
        }
        if ((double)(num_negative - negative) / (double)MAX(count - other, 1) <= q) {
            break;
        }
    }
    return threshold;
}

void txs_mirror_select(const double *mirrors, size_t num_splits, size_t num_taxa, double q,
                       double *inclusion, bool *selected)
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
        for (size_t j = 0; j < num_taxa; j++) {
            inclusion[j] += row[j] > threshold ? 1.0 / (double)(picked * num_splits) : 0;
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
