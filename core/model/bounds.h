/* 90% prediction bounds, from the errors of forecasts for subjects held out of training. */
#pragma once

#include "core/design/design.h"
#include "core/model/learner.h"

/* Errors are measured this many steps ahead. Later steps get the bounds of the last. */
#define TXS_BOUNDS_HORIZON 12

typedef struct txs_bounds txs_bounds;

/* Mean absolute errors of the same held-out forecasts; NaN if nothing could be scored. */
typedef struct {
    double model;
    double last_value;
    double subject_mean;
} txs_held_out_errors;

/* Refits the model once per fold of the design's units, or of the times if there is one. */
txs_bounds *txs_bounds_learn(const txs_design *design, const txs_model_options *options,
                             uint64_t seed, txs_control control, txs_held_out_errors *errors,
                             GError **error);
void txs_bounds_free(txs_bounds *bounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_bounds, txs_bounds_free)

/* Writes the bounds around one step's forecast, all [taxon]; NaN if no error was ever scored. */
void txs_bounds_apply(const txs_bounds *bounds, size_t lag, const double *forecast, double *lower,
                      double *upper);

GBytes *txs_bounds_encode(const txs_bounds *bounds);
txs_bounds *txs_bounds_decode(GBytes *bytes, GError **error);
