/* The findings that take a look at the abundances: whether the arms were alike before the start. */
#pragma once

#include "core/model/curves.h"

/* Adds to the design's findings, and withdraws its claim of a cause where they ask for that. Writes
 * for each taxon whether a cause can be claimed. */
bool txs_safeguards_apply(txs_design *design, txs_curves *curves, txs_control control, bool *causal,
                          GError **error);
