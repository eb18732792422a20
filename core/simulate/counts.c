/* Counts. GSL's Poisson sampler recurses through gamma and binomial draws, and would take most of
 * the simulator's time. */
#include "core/base/numeric.h"
#include "core/simulate/internal.h"

#include <gsl/gsl_pow_int.h>
#include <math.h>

static double poisson_by_inversion(const gsl_rng *stream, double mean)
{
    double mass = exp(-mean);
    double rest = gsl_rng_uniform(stream) - mass;
    double count = 0;
    while (rest > 0 && mass > 0) {
        count++;
        mass *= mean / count;
        rest -= mass;
    }
    return count;
}

/* Hoermann's transformed rejection with squeeze (PTRS), for means of 10 or more. */
static double poisson_by_rejection(const gsl_rng *stream, double mean)
{
    double width = 0.931 + 2.53 * sqrt(mean);
    double tail = -0.059 + 0.02483 * width;
    double squeeze = 0.9277 - 3.6224 / (width - 2);
    for (;;) {
        double offset = gsl_rng_uniform_pos(stream) - 0.5;
        double height = gsl_rng_uniform_pos(stream);
        double margin = 0.5 - fabs(offset);
        double count = floor((2 * tail / margin + width) * offset + mean + 0.43);
        if (margin >= 0.07 && height <= squeeze) {
            return count;
        }
        if (count < 0 || (margin < 0.013 && height > margin)) {
            continue;
        }
        int sign = 0;
        double hat = (1.1239 + 1.1328 / (width - 3.4)) / (tail / (margin * margin) + width);
        if (log(height * hat) <= count * log(mean) - mean - lgamma_r(count + 1, &sign)) {
            return count;
        }
    }
}

double txs_draw_poisson(const gsl_rng *stream, double rate)
{
    if (rate > 1e9) {
        return round(rate);
    }
    return rate < 16 ? poisson_by_inversion(stream, rate) : poisson_by_rejection(stream, rate);
}

double txs_draw_count(const gsl_rng *stream, double mean, double size)
{
    return txs_draw_poisson(stream, gsl_ran_gamma(stream, size, mean / size));
}

static double detection_chance(double count, double limit)
{
    return limit > 0 ? 1 / (1 + gsl_pow_3(limit / count)) : 1;
}

double txs_denoise(const gsl_rng *stream, double count, double limit)
{
    bool lost = limit > 0 && count > 0 && gsl_rng_uniform(stream) >= detection_chance(count, limit);
    return lost ? 0 : count;
}

bool txs_draw_loss(const gsl_rng *stream, double before, double after, double limit)
{
    return gsl_rng_uniform(stream) * detection_chance(before, limit) >=
           detection_chance(after, limit);
}

void txs_draw_reads(const gsl_rng *stream, const double *abundances, size_t taxa,
                    txs_sequencing sequencing, txs_abundance *table, size_t sample)
{
    double depth = sequencing.depth;
    double total = txs_sum(abundances, taxa);
    size_t entry = table->starts[sample];
    for (size_t j = 0; total > 0 && j < taxa; j++) {
        table->taxa[entry] = (uint32_t)j;
        table->values[entry] =
            isnan(depth)
                ? abundances[j]
                : txs_denoise(stream, txs_draw_poisson(stream, depth * abundances[j] / total),
                              sequencing.detection_limit);
        entry += table->values[entry] > 0;
    }
    table->starts[sample + 1] = entry;
}
