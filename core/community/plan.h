/* What a community's tasks share: the design, and its samples at an even depth. A task makes the
 * permutation tests of one visit. */
#pragma once

#include "core/community/change.h"
#include "core/community/separation.h"
#include "core/select/analysis.h"

typedef struct {
    txs_analysis *analysis; /* of the taxa */
    txs_evened evened;
    txs_space space;
    size_t permutations;
    txs_sides sides;
    GArray *visits; /* txs_visit */
    txs_change_test change;
} txs_community_plan;

/* The study's values must not be transformed, and a distance on the tree needs one. */
txs_community_plan *txs_community_plan_new(txs_analysis_options options,
                                           const txs_distance *distance, size_t permutations,
                                           txs_control control, GPtrArray *notices, GError **error);
void txs_community_plan_free(txs_community_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_community_plan, txs_community_plan_free)

/* Whether some side was over TXS_MOST_PER_SIDE. */
bool txs_community_plan_is_cut(const txs_community_plan *plan);

size_t txs_community_num_tasks(const txs_community_plan *plan);
GBytes *txs_community_run_task(const txs_community_plan *plan, size_t task, txs_control control,
                               GError **error);

/* Reads the outputs of all tasks: a separation for each visit, and the change test's p-value. */
bool txs_community_read_tasks(const txs_community_plan *plan, GBytes *const *outputs,
                              txs_separation *separations, double *change_p, GError **error);
