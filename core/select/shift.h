/* The composition shift: when many taxa rise together, normalisation pushes all others down.
 *
 * The shift is a common factor on the amounts, so on the model's scale it moves each taxon by its
 * slope: in full if the taxon is abundant, and hardly at all if it is mostly absent. */
#pragma once

#include "core/study/prepare.h"

#define TXS_FEWEST_TAXA_FOR_SHIFT 20

/* Each taxon's slope, as a share of the steepest typical one; NULL if no shift applies. */
double *txs_shift_slopes(const txs_prepared *prepared);

/* The most common value of effect / slope, where each effect is known to within its error. Writes
 * the weights with which a sum of effects gives it. All arrays are [taxon]. */
double txs_shift_mode(const double *effects, const double *errors, const double *slopes,
                      size_t count, double *weights);
