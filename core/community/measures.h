/* What each sample shows of the whole community: over all taxa, before any filter, and at an even
 * depth. */
#pragma once

#include "core/community/ordination.h"
#include "core/design/design.h"
#include "core/study/taxon_groups.h"

typedef enum {
    TXS_RICHNESS,
    TXS_SHANNON,
    TXS_FROM_BASELINE, /* Bray-Curtis distance to the subject's first sample, if that is a baseline
                        */
    TXS_LOAD,          /* its log2 */
    TXS_NUM_MEASURES,
} txs_measure;

typedef struct {
    GArray *samples; /* size_t: those that the analysis takes */
    txs_detection detection;
    double *values[TXS_NUM_MEASURES]; /* [sample of the study]; NaN where there is none */
    double *axes;                     /* [sample of the study][axis] */
    txs_ordination ordination;
} txs_measures;

/* Clearing is safe after a failure. `notices` may be NULL. */
bool txs_measures_init(txs_measures *measures, const txs_design *design, txs_control control,
                       GPtrArray *notices, GError **error);
void txs_measures_clear(txs_measures *measures);

/* All taxa summed to a rank, with TXS_EXCLUDED as the column of those that the options leave out.
 */
bool txs_included_groups_init(txs_taxon_groups *groups, const txs_study *study,
                              const txs_prepare_options *options, const char *rank, GError **error);
