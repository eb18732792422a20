/* Cross-validation: forecasts of training samples by models that were fitted without them. Whole
 * units are left out in turn or, if there is one subject, the last third of its visits. */
#pragma once

#include "core/model/forecast_request.h"

#define TXS_MOST_TARGETS 12

/* One subject from one origin, and the later visits that its forecast is held against. */
typedef struct {
    txs_forecast_request request; /* its courses and times belong to the trial */
    bool from_baseline;
    size_t visits[TXS_MOST_TARGETS];
    size_t lags[TXS_MOST_TARGETS];
} txs_trial_forecast;

/* Fits to `training`, and forecasts the trials (txs_trial_forecast). */
typedef bool (*txs_validation_fold)(void *data, const txs_training *training, const GArray *trials,
                                    txs_control control, GError **error);

/* Runs the folds in turn. Every subject is forecast from its baseline, and from further origins as
 * long as that gives about `wanted` targets in all. No target lies more than `reach` steps ahead.
 */
bool txs_cross_validate(const txs_training *training, size_t wanted, size_t reach,
                        txs_validation_fold fold, void *data, txs_control control, GError **error);
