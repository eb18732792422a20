/* The weights of the signals, which all taxa share: those with the least absolute error in
 * cross-validated forecasts. */
#pragma once

#include "core/model/linear/signals.h"

/* Writes [signal]. With nothing to cross-validate on they are zero, which forecasts the expected
 * value.
 */
bool txs_blend_learn(const txs_training *training, txs_control control, double *weights,
                     GError **error);
