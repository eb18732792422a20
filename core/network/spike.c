/* The cross-products are kept swept on the terms that are in, so that judging a term takes a few
 * operations, and only a change costs a pass over the matrix. */
#include "core/network/spike.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    WARMING_SWEEPS = 3
};

/* Takes a term in or out. For one that is in, the last column holds its coefficient, and the
 * diagonal holds minus the inverse of its squares given the others. */
static void toggle(double *swept, size_t size, size_t term, double *scratch)
{
    memcpy(scratch, swept + term * size, size * sizeof(double));
    double pivot = scratch[term];
    for (size_t k = 0; k < size; k++) {
        txs_add_scaled(swept + k * size, -scratch[k] / pivot, scratch, size);
    }
    for (size_t k = 0; k < size; k++) {
        swept[k * size + term] = swept[term * size + k] = scratch[k] / fabs(pivot);
    }
    swept[term * size + term] = -1 / pivot;
}

void txs_spike_sample(txs_spike_model model, size_t sweeps, const gsl_rng *stream, double *chances,
                      double *means)
{
    size_t size = model.width + 1;
    g_autofree double *swept = g_memdup2(model.gram, size * size * sizeof(double));
    g_autofree double *scratch = txs_zeros(size);
    for (size_t j = 0; j < model.width; j++) {
        swept[j * size + j] += 1 / model.slab;
        chances[j] = means[j] = 0;
    }
    const double *last = swept + model.width * size;
    double prior_odds = model.prior / (1 - model.prior);
    for (size_t sweep = 0; sweep < WARMING_SWEEPS + sweeps && last[model.width] > 0; sweep++) {
        double weight = sweep < WARMING_SWEEPS ? 0 : 1 / (double)sweeps;
        for (size_t j = 0; j < model.width; j++) {
            double pivot = swept[j * size + j];
            bool in = pivot < 0;
            double squares = in ? -1 / pivot : pivot;
            double slope = in ? last[j] : last[j] / pivot;
            double explained = slope * slope * squares;
            double without = last[model.width] + (in ? explained : 0);
            double against = sqrt(squares * model.slab) / prior_odds *
                             exp(model.df / 2 * log1p(-MIN(explained / without, 1)));
            double chance = 1 / (1 + against);
            chances[j] += weight * chance;
            means[j] += weight * chance * slope;
            if ((gsl_rng_uniform(stream) < chance) != in) {
                toggle(swept, size, j, scratch);
            }
        }
    }
}
