/* A design's samples at an even depth, over all taxa and before any filter. Thinning is the dearest
 * step of a community's analysis, so it is done once, here. */
#pragma once

#include "core/design/design.h"
#include "core/study/taxon_groups.h"

/* A vector's entries that are not zero. */
typedef struct {
    size_t count;
    uint32_t *columns;
    double *values;
} txs_entries;

txs_entries txs_entries_of(const double *dense, size_t width);
void txs_entries_clear(txs_entries *entries);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_entries, txs_entries_clear)

/* Frees an array of them, which may be NULL. */
void txs_entries_free_all(txs_entries *list, size_t count);

/* Sums a vector by taxon into `width` columns, without the taxa that have none. */
txs_entries txs_sum_to_columns(txs_entries by_taxon, const uint32_t *columns, size_t width);

/* Sums it into the nodes of the study's tree: each has all that lies below it. The root is last. */
txs_entries txs_sum_up_tree(txs_entries by_taxon, const txs_study *study);

typedef struct {
    const txs_study *study; /* borrowed */
    txs_detection detection;
    double depth;    /* to which they were thinned, or 0 */
    double smallest; /* the share that stands for one read; next to nothing if there are no zeros */
    GArray *samples; /* size_t: those that the analysis takes */
    bool *deep;      /* [sample of the study]: whether it is one, and reaches the even depth */
    txs_entries *shares;      /* [sample of the study], by taxon */
    txs_taxon_groups groups;  /* at the analysed rank */
    size_t num_seen;          /* the groups that some sample holds, before thinning */
    double share_without_tip; /* of the samples' reads; NaN without a tree */
} txs_evened;

/* Clearing a zeroed one is safe, and so it is after a failure. `notices` may be NULL. */
bool txs_evened_init(txs_evened *evened, const txs_design *design, txs_control control,
                     GPtrArray *notices, GError **error);
void txs_evened_clear(txs_evened *evened);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_evened, txs_evened_clear)

/* A sample's amounts by taxon as they were given, without the excluded taxa. */
txs_entries txs_given_amounts(const txs_evened *evened, size_t sample);

/* All taxa summed to a rank, with TXS_EXCLUDED as the column of those that the options leave out.
 */
bool txs_included_groups_init(txs_taxon_groups *groups, const txs_study *study,
                              const txs_prepare_options *options, const char *rank, GError **error);
