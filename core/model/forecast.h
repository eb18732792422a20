/* Recursive forecasts: each step's predictions become the next step's lags. */
#pragma once

#include "core/model/learner.h"

/* One subject under one course of the interventions. Pointers are borrowed. */
typedef struct {
    const txs_series *series;
    size_t origin; /* the last visit shown to the model */
    /* [lag][intervention], or NULL. Where it is NULL or NaN, the recorded value is used. */
    const double *exposure;
    /* [column], or NULL. Where it is NULL or NaN, the subject's own value is used. */
    const double *covariates;
    /* Steps without a visit between the origin and lag 0. They repeat the origin, as in training.
     */
    size_t gap;
} txs_path;

/* The step of lag 0. */
long txs_path_first_step(const txs_path *path);

typedef struct {
    const txs_model *model;
    const txs_panel *panel;
    txs_lags lags;
    size_t horizon;
    bool clip; /* at the panel's floor */
} txs_forecaster;

/* A new list of each path's txs_history * at lag 0, for txs_forecast_from. */
GPtrArray *txs_paths_start(const txs_panel *panel, txs_lags lags, const txs_path *paths,
                           size_t count);

/* Writes [path][lag][taxon]. */
bool txs_forecast(const txs_forecaster *forecaster, const txs_path *paths, size_t num_paths,
                  txs_control control, double *values, GError **error);

/* The same for a few paths whose histories are at hand, as when many models forecast them. The
 * `histories` are of those paths' shape, stand at lag 0, and are used up. */
bool txs_forecast_from(const txs_forecaster *forecaster, const txs_path *paths,
                       txs_history **histories, size_t count, txs_control control, double *values,
                       GError **error);
