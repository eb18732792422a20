/* The measures of the community, as outcomes of a design. */
#pragma once

#include "core/community/measures.h"

txs_outcome *txs_measure_outcome(const txs_design *design, const txs_measures *measures,
                                 txs_measure measure);

/* The distance from baseline grows in everyone, so only untreated controls can test it. */
bool txs_measure_is_testable(const txs_design *design, txs_measure measure);
