/* One measure of the community, put through a selection as if it were a study's only taxon. */
#pragma once

#include "core/community/measures.h"
#include "core/select/evidence.h"

/* Asks the question of `analysis`, at its times. `adjusted` lists the columns (txs_covariate *) to
 * adjust for. A distance from baseline that no controls can be held against has no p-values. */
txs_evidence *txs_outcome_evidence(const txs_analysis *analysis, txs_measure measure,
                                   const double *values, const GPtrArray *adjusted,
                                   txs_control control, GPtrArray *notices, GError **error);
