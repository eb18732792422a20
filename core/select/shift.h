/* The composition shift: when many taxa rise together, normalisation pushes all others down.
 *
 * The shift is a common factor on the amounts, so on the model's scale it moves each taxon by its
 * slope: in full if the taxon is abundant, and hardly at all if it is mostly absent. */
#pragma once

#include "core/design/design.h"

/* Each taxon's slope, as a share of the steepest typical one, in a new array. */
double *txs_shift_slopes(const txs_design *design);

typedef struct {
    double value;
    double variance;
} txs_shift;

/* The most common value of effect / slope. Unless `weights` is NULL, writes those with which a sum
 * of the effects gives it. All arrays are [taxon]. */
txs_shift txs_shift_mode(const double *effects, const double *variances, const double *slopes,
                         size_t count, double *weights);

/* Whether many taxa differ from the shift only by having stayed where they were. The mode may then
 * just as well be the responders, and these the unmoved ones. */
bool txs_shift_has_rival(const double *effects, const double *variances, const double *slopes,
                         size_t count, double shift, double df);

/* False for an effect that differs from its reference only by being near zero. */
bool txs_moved_by_itself(double effect, double reference);

/* Tests an effect against its reference. One that did not move by itself is no evidence. */
double txs_shift_test(double effect, double reference, double variance, double df);

/* Whether so many of the p-values are small that the typical taxon may have moved too. */
bool txs_is_crowded(const double *p_values, size_t count);
