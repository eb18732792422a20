/* 90% prediction bounds, from the errors of forecasts for subjects held out of training. */
#pragma once

#include "core/model/learner.h"

typedef struct txs_bounds txs_bounds;

/* Mean absolute errors of the same held-out forecasts; NaN if nothing could be scored. */
typedef struct {
    double model;
    double last_value;
    double subject_mean;
} txs_held_out_errors;

/* Refits the model once per fold of a cross-validation. */
txs_bounds *txs_bounds_learn(const txs_training *training, txs_control control,
                             txs_held_out_errors *errors, GError **error);
void txs_bounds_free(txs_bounds *bounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_bounds, txs_bounds_free)

/* The most steps ahead at which an error was measured. Later times get the same bounds. */
size_t txs_bounds_reach(const txs_bounds *bounds);

/* Writes the bounds around one time's forecast, all [taxon]; NaN if no error was ever scored. */
void txs_bounds_apply(const txs_bounds *bounds, size_t lag, const double *forecast, double *lower,
                      double *upper);

GBytes *txs_bounds_encode(const txs_bounds *bounds);
txs_bounds *txs_bounds_decode(GBytes *bytes, GError **error);
