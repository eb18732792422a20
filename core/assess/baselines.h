/* The forecasts that a model has to beat. They are never stored, so their learners have only
 * `forecast` and `free`. */
#pragma once

#include "core/model/forecast_request.h"

typedef enum {
    TXS_BASELINE_LAST_VALUE,
    TXS_BASELINE_SUBJECT_MEAN,
    TXS_BASELINE_LOTKA_VOLTERRA,
    TXS_NUM_BASELINES,
} txs_baseline;

extern const char *const txs_baseline_names[TXS_NUM_BASELINES];

txs_model *txs_baseline_fit(txs_baseline baseline, const txs_design *design, GError **error);

/* Regresses each taxon's growth in log abundance on its own abundance, and what is left, with a
 * ridge penalty, on the abundances of the commonest taxa and on the interventions. */
txs_model *txs_lotka_volterra_fit(const txs_design *design, GError **error);
