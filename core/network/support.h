/* Whether a study can show links between taxa. The design check and the job both ask here. */
#pragma once

#include "core/network/intervals.h"

/* Pointers are borrowed, and must outlive the support. */
typedef struct {
    const txs_study *study;
    const txs_prepare_options *prepare; /* its planned taxa, if any, are the ones to link */
    const txs_covariate *group;         /* or NULL */
    size_t most_abundant;               /* how many to link otherwise */
} txs_network_options;

/* So many are linked by default, and allowed for in any case. */
#define TXS_USUAL_LINKED_TAXA 50

/* Past a finding of TXS_BLOCKS_SELECTION, the members that follow from it stay empty. */
typedef struct {
    GPtrArray *findings;
    txs_question question;
    txs_design *design;
    /* Places in the recipe (size_t): the taxa to link, then others that are only allowed for. */
    GArray *taxa;
    size_t num_linked;
    txs_intervals intervals;
    size_t num_close; /* the intervals that are short enough to tell of links */
} txs_link_support;

/* Prepares the study, always as absolute amounts. `notices` may be NULL. */
txs_link_support *txs_link_support_new(txs_network_options options, txs_control control,
                                       GPtrArray *notices, GError **error);
void txs_link_support_free(txs_link_support *support);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_link_support, txs_link_support_free)

/* Adds the finding loads_needed unless the study holds absolute amounts. Returns whether it does.
 */
bool txs_review_loads(const txs_study *study, GPtrArray *findings);
