/* What a boosted learner adds to the response curves. It learns their residuals from the lags of
 * all taxa and interventions, so it can find thresholds and interactions that the curves lack. It
 * never sees drift, a gap between the arms or a late effect, which it would hand to other terms. */
#pragma once

#include "core/model/curves.h"
#include "core/model/learner.h"

/* The residuals on the grid, less each subject's baseline. Refuses a study whose lags would mostly
 * be interpolated, or a question too many steps long. */
txs_panel *txs_remainder_panel(const txs_curves *curves, txs_control control, GError **error);

/* Learns from the units marked in `half`, or from the others if `side` is false. Writes what each
 * scenario adds in their subjects, against none at all: [scenario][time][taxon]. */
bool txs_remainder_learn(const txs_design *design, const txs_panel *residuals,
                         const txs_model_options *options, const bool *half, bool side,
                         txs_control control, double *additions, GError **error);
