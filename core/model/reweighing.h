/* A fit in which each taxon counts the units by weights of its own, at the cost of a few products.
 */
#pragma once

#include "core/model/curves.h"

/* `weights` is [unit][taxon], and is used up. Moves the fit to the weighted one. Its residuals are
 * then each unit's influence, and it knows which share of the units each taxon rests on. A taxon
 * keeps even weights unless three units of each arm have some. */
bool txs_curves_reweigh(txs_curves *curves, double *weights, txs_control control, GError **error);
