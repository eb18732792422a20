/* The response of the community as a whole. */
#pragma once

#include "core/community/composition.h"
#include "core/community/outcome.h"
#include "core/select/evidence.h"

/* A measure is said to have moved from this p-value down. */
#define TXS_OUTCOME_P 0.05

typedef struct {
    txs_analysis *analysis; /* of the taxa */
    txs_evidence *taxa;
    double p; /* for the claim that no taxon responded */
    txs_measures measures;
    txs_evidence *outcomes[TXS_NUM_MEASURES]; /* NULL where there is none */
    /* The same under the other choice of columns to adjust for (txs_covariate *), if there is one.
     */
    txs_evidence *alternatives[TXS_NUM_MEASURES];
    GPtrArray *alternative_columns;
    double before[TXS_NUM_MEASURES]; /* the mean of the treated at their baselines */
    txs_arms arms;
    GArray *compositions; /* txs_composition: at the analysed level, and each broader rank */
} txs_community;

/* The study's values must not be transformed. */
txs_community *txs_community_new(txs_analysis_options options, txs_control control,
                                 GPtrArray *notices, GError **error);
void txs_community_free(txs_community *community);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_community, txs_community_free)
