/* The measures of the community, as outcomes of a design. */
#pragma once

#include "core/community/measures.h"
#include "core/select/evidence.h"

txs_outcome *txs_measure_outcome(const txs_design *design, const txs_measures *measures,
                                 txs_measure measure);

/* What a study's distances from baseline allow. */
typedef enum {
    TXS_DISTANCE_MISSING, /* no treated subject has a baseline and a later sample */
    TXS_DISTANCE_DESCRIBED,
    TXS_DISTANCE_TESTED, /* it grows in everyone, so that takes untreated controls with baselines */
} txs_distance_use;

txs_distance_use txs_distance_use_of(const txs_design *design, const txs_sides *sides,
                                     const txs_measures *measures);

/* Puts the treated's mean distances in place of the effects, and takes out the p-values. */
void txs_describe_distance(txs_evidence *evidence, const txs_design *design, const txs_sides *sides,
                           const txs_measures *measures);
