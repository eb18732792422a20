/* What each fold of an evaluation trains on, and what it holds out. */
#pragma once

#include "core/study/prepare.h"

typedef enum {
    TXS_HOLD_OUT_SUBJECTS,
    TXS_HOLD_OUT_TIMES,
} txs_holdout;

/* Indexed by txs_holdout; ends with NULL. */
extern const char *const txs_holdout_names[];

typedef struct {
    txs_holdout holdout;
    size_t count;
    bool *trained; /* [fold][subject] */
    bool *scored;  /* [fold][subject] */
    double *cuts;  /* [fold]: the last time trained on */
} txs_folds;

/* Makes up to `wanted` folds of the samples that `options` allow; their step must be set.
 *
 * Subjects go to the folds in turn, by name, and a study's group stays together. Times are cut
 * where 50% of the samples lie before, and at even shares from there on. */
txs_folds *txs_folds_new(const txs_study *study, const txs_prepare_options *options,
                         txs_holdout holdout, size_t wanted, GError **error);
void txs_folds_free(txs_folds *folds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_folds, txs_folds_free)
