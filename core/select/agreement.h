/* A result checks itself: against the samples, and against the result without adjustment. */
#pragma once

#include "core/select/evidence.h"

/* Warns if the effects of the taxa that moved are unlike their plain changes. */
void txs_check_agreement(const txs_analysis *analysis, const txs_evidence *evidence,
                         GPtrArray *notices);

/* The same question of the same outcome, on another design. `outcome` is taken over. NULL with no
 * error if that design cannot answer it. */
txs_evidence *txs_evidence_on(const txs_design *design, txs_outcome *outcome, txs_control control,
                              GPtrArray *notices, GError **error);

/* If the effects were adjusted for columns, enters in the evidence what they are without that, and
 * warns if the answer differs. */
bool txs_check_adjustment(const txs_analysis *analysis, txs_evidence *evidence, txs_control control,
                          GPtrArray *notices, GError **error);
