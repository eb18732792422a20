#include "core/study/diversity.h"

#include <math.h>

enum {
    REMEMBERED_COUNTS = 512
};
/* A taxon that keeps more reads than this on average is always seen, and its count is near normal.
 */
static const double ample_reads = 20;

double txs_expected_richness(const double *counts, const double *weights, size_t taxa, double kept)
{
    double log_missed = kept < 1 ? log1p(-kept) : -INFINITY;
    double seen = 0;
    for (size_t j = 0; j < taxa; j++) {
        double log_unseen = log_missed * counts[j];
        seen += (weights != NULL ? weights[j] : 1) *
                (log_unseen < -ample_reads ? 1 : 1 - exp(log_unseen));
    }
    return seen;
}

/* The mean of k log k, where k is binomial. */
static double mean_information(double count, double kept)
{
    double mean = count * kept;
    if (kept == 1 || mean > ample_reads) {
        return mean * log(mean) + (1 - kept) / 2;
    }
    double chance = exp(count * log1p(-kept));
    double sum = 0;
    size_t most = (size_t)fmin(count, mean + 6 * sqrt(mean) + 6);
    for (size_t k = 1; k <= most; k++) {
        chance *= (count - (double)k + 1) / (double)k * kept / (1 - kept);
        sum += chance * (double)k * log((double)k);
    }
    return sum;
}

double txs_expected_shannon(const double *counts, size_t taxa, double kept)
{
    kept = fmin(kept, 1);
    double remembered[REMEMBERED_COUNTS] = {0};
    double total = 0;
    double information = 0;
    for (size_t j = 0; j < taxa; j++) {
        double fresh = 0;
        double *own =
            kept < 1 && counts[j] < REMEMBERED_COUNTS ? &remembered[(size_t)counts[j]] : &fresh;
        *own = *own != 0 ? *own : mean_information(counts[j], kept);
        information += *own;
        total += counts[j];
    }
    /* The total that is kept varies too, by the same law. */
    return total > 0 ? (mean_information(total, kept) - information) / (total * kept) : NAN;
}
