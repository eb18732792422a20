/* What each sample shows of the whole community: over all taxa, before any filter, and at an even
 * depth. */
#pragma once

#include "core/community/distances.h"

typedef enum {
    TXS_RICHNESS,
    TXS_SHANNON,
    TXS_FROM_BASELINE, /* the distance to the subject's first sample, if that is a baseline */
    TXS_LOAD,          /* its log2 */
    TXS_FAITH,
    TXS_NUM_MEASURES,
} txs_measure;

typedef struct {
    txs_outcome_kind kinds[TXS_NUM_MEASURES];
    double *values[TXS_NUM_MEASURES]; /* [sample of the study]; NaN where there is none */
} txs_measures;

/* Whether the study has what the measure takes, such as loads or a tree. */
bool txs_study_has_measure(const txs_study *study, txs_measure measure);

/* Clearing a zeroed one is safe, and so it is after a failure. */
bool txs_measures_init(txs_measures *measures, const txs_design *design, txs_space space,
                       txs_control control, GError **error);
void txs_measures_clear(txs_measures *measures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_measures, txs_measures_clear)
