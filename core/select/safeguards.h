/* The findings that take a look at the abundances: whether the arms were alike before the start,
 * and whether hosts drift apart. */
#pragma once

#include "core/model/curves.h"

/* Without a control arm the hosts' own drift is costly, and staggered starts average it out. There
 * its terms are dropped if neither the taxa together nor any one shows a sign of it. */
bool txs_safeguards_trim(txs_design *design, txs_noise noise, txs_control control, GError **error);

/* Adds to the design's findings, and withdraws its claim of a cause where they ask for that. Writes
 * for each taxon whether a cause can be claimed. */
bool txs_safeguards_apply(txs_design *design, txs_curves *curves, txs_control control, bool *causal,
                          GError **error);
