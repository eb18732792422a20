/* The statistic of every permutation test here: the squared length of a contrast, less what the
 * units' noise alone would give it, as a multiple of that noise. Each unit's noise is its own, so a
 * small, noisy arm is not taken for a difference. With two equal arms it ranks the arrangements as
 * PERMANOVA's F does. It needs only the products of the units' parts, which distances also give. */
#pragma once

#include "core/community/arrangements.h"

typedef struct {
    const txs_unit_contrast *contrast; /* borrowed, and testable */
    double *products;                  /* [part][part], without the nuisance */
    double *biases;                    /* [part]: what its noise adds to a squared length */
    double *variances;                 /* [part]: the same, less exactly, but never negative */
    double *unmixing;   /* [part][part], for a few parts with a nuisance; else NULL */
    double least_noise; /* below this, the nuisance left only rounding errors */
} txs_statistic;

/* It takes over the products. */
txs_statistic txs_statistic_of(const txs_unit_contrast *contrast, double *products);
void txs_statistic_clear(txs_statistic *statistic);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_statistic, txs_statistic_clear)

/* Writes its value under each arrangement. */
bool txs_statistic_permute(const txs_statistic *statistic, const txs_arrangements *arrangements,
                           double *values, txs_control control, GError **error);

/* The share of the values that reach the first. */
double txs_permutation_p(const double *values, size_t count);
