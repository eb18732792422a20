/* The response of the community as a whole. */
#pragma once

#include "core/community/composition.h"
#include "core/community/ordination.h"
#include "core/community/outcome.h"
#include "core/community/plan.h"
#include "core/select/evidence.h"

/* A measure is said to have moved from this p-value down. */
#define TXS_OUTCOME_P 0.05

/* The change test's weight in the overall p-value. With this much, it can reach 0.05 from four
 * units against four, or six pairs. */
#define TXS_CHANGE_WEIGHT (2.0 / 3)

typedef struct {
    const txs_community_plan *plan; /* borrowed, like the design */
    const txs_design *design;
    txs_evidence *taxa;
    /* For the claim that no taxon responded: from single taxa, from all together, and from both. */
    double taxa_p;
    double change_p;
    double p;
    txs_separation *separations; /* [visit] */
    txs_ordination ordination;
    txs_measures measures;
    txs_distance_use distance_use;
    txs_evidence *outcomes[TXS_NUM_MEASURES]; /* NULL where there is none */
    /* The same under the other choice of columns to adjust for (txs_covariate *), if there is one.
     */
    txs_evidence *alternatives[TXS_NUM_MEASURES];
    GPtrArray *alternative_columns;
    double before[TXS_NUM_MEASURES][2]; /* for TXS_CONTROL and TXS_TREATED: the baselines' mean */
    txs_arms arms;
    GArray *compositions; /* txs_composition: at the analysed level, and each broader rank */
} txs_community;

/* `outputs` are those of the plan's tasks. */
txs_community *txs_community_new(const txs_community_plan *plan, GBytes *const *outputs,
                                 txs_control control, GPtrArray *notices, GError **error);
void txs_community_free(txs_community *community);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_community, txs_community_free)

/* Whether the change test has a say in the overall p-value: it must be able to make that 0.05. */
bool txs_change_test_counts(const txs_change_test *test);
