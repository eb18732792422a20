/* Which of many terms belong in a regression: a spike-and-slab model, sampled by Gibbs' method with
 * the coefficients and the noise integrated out. */
#pragma once

#include "core/base/random.h"

typedef struct {
    const double *gram; /* of the terms and, last, the response */
    size_t width;       /* the number of terms */
    double df;          /* the rows, less what was taken out of all columns beforehand */
    double slab;        /* a coefficient's variance if it is not 0, over that of the noise */
    double prior;       /* the chance of that */
} txs_spike_model;

/* Writes each term's chance to belong, and its mean coefficient. */
void txs_spike_sample(txs_spike_model model, size_t sweeps, const gsl_rng *stream, double *chances,
                      double *means);
