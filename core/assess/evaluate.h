/* The forecast test. Each fold learns its preparation, its models and their bounds afresh, so
 * nothing learned from a held-out value reaches a forecast of it. */
#pragma once

#include "core/assess/baselines.h"
#include "core/assess/folds.h"
#include "core/assess/scores.h"

/* Pointers are borrowed. */
typedef struct {
    const txs_study *study;
    const txs_prepare_options *prepare;
    const txs_folds *folds;
    const txs_model_options *models;
    size_t num_models;
    size_t horizon;
    size_t points_per_fold;
    uint64_t seed;
} txs_evaluation;

/* All methods are scored on the same samples, which lie on the grid if one model needs that. */
bool txs_evaluation_needs_grid(const txs_evaluation *evaluation);

/* The methods scored are the models, then the baselines. */
txs_scores *txs_evaluate_fold(const txs_evaluation *evaluation, size_t fold, txs_control control,
                              GError **error);
