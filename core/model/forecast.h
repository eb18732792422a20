/* Recursive forecasts: each step's predictions become the next step's lags. */
#pragma once

#include "core/model/learner.h"

#define TXS_MOST_FORECAST_STEPS 500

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

/* Writes [path][lag][taxon]. */
bool txs_forecast(const txs_forecaster *forecaster, const txs_path *paths, size_t num_paths,
                  txs_control control, double *values, GError **error);
