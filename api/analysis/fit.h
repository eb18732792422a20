/* Fitted models, and the `fit` field by which other jobs name one. */
#pragma once

#include "api/analysis/training.h"
#include "core/model/bounds.h"

/* A fit job's state. */
typedef struct {
    txs_recipe *recipe;
    txs_model *model;
    txs_bounds *bounds;
    txs_held_out_errors errors;
} txs_fitted;

/* Clearing is safe after a failure. */
bool txs_fitted_decode(txs_fitted *fitted, GBytes *state, GError **error);
void txs_fitted_clear(txs_fitted *fitted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_fitted, txs_fitted_clear)

/* Adds a notice if a naive forecast did better on held-out subjects. */
void txs_report_naive_loss(txs_held_out_errors errors, GPtrArray *notices);

/* For a job's check: returns the checked spec of the fit that `spec` names or holds, and sets the
 * cost of making that fit if it is inline. */
json_t *txs_fit_reference_check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error);

/* The same for a checked spec. Sets *state if the fit is stored in a form that still serves; else
 * it must be made from its spec. */
json_t *txs_fit_reference_open(const json_t *spec, const txs_host *host, GBytes **state,
                               GError **error);
