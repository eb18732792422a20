/* Forecasts of one subject at given times, by any learner. */
#pragma once

#include "core/model/forecast.h"

/* Pointers are borrowed. */
struct txs_forecast_request {
    txs_path path;              /* off the grid, only the series and the origin count */
    const txs_courses *courses; /* [intervention], past and future, in the study's time */
    const double *times;        /* in the study's time, after the origin */
    size_t num_times;
};

/* Writes [time][taxon]. A learner from lags gives each time the value of its nearest step. */
bool txs_forecast_at_times(const txs_forecast_request *request, const txs_model *model,
                           const txs_panel *panel, txs_lags lags, txs_control control,
                           double *values, GError **error);

/* The last visit before an intervention that can be off first changes; the middle one if none does.
 */
size_t txs_baseline_visit(const txs_panel *panel, const txs_series *series,
                          const txs_courses *courses);

/* The nearest number of steps, less one: in a time ahead, and from one visit to a later one. */
size_t txs_lag_of(double ahead, double step);
size_t txs_lag_between(const txs_series *series, size_t origin, size_t visit, double step);

/* The naive forecasts, [taxon]: the origin itself, and the mean of the visits up to it. */
const double *txs_last_values(const txs_path *path, size_t taxa);
void txs_mean_values(const txs_path *path, size_t taxa, double *means);
