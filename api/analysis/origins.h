/* The `subjects`, `origin` and `taxa` of a forecast or a counterfactual. */
#pragma once

#include "api/analysis/training.h"
#include "core/model/forecast.h"

/* Adds a fault for each unknown subject. Returns how many subjects the spec asks for. */
size_t txs_origins_check(const json_t *spec, const txs_study *study, GError **error);

/* The subjects to forecast. The panel holds no sample from after an origin that the spec gives. */
typedef struct {
    txs_panel *panel;
    txs_path *paths; /* [series], with the recorded interventions */
} txs_origins;

/* Prepares the subjects that the spec asks for, up to the origins that it gives. Sets *times to a
 * new [subject] of those, with INFINITY where it gives none. */
txs_panel *txs_origins_panel(const json_t *spec, const txs_study *study, const txs_recipe *recipe,
                             bool on_grid, txs_control control, double **times, GPtrArray *notices,
                             GError **error);

/* Clearing is safe after a failure. */
bool txs_origins_init(txs_origins *origins, const json_t *spec, const txs_study *study,
                      const txs_recipe *recipe, txs_control control, GPtrArray *notices,
                      GError **error);
void txs_origins_clear(txs_origins *origins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_origins, txs_origins_clear)

/* The indices (size_t) in the recipe of the spec's `taxa`, or of all. NULL if it lacks one. */
GArray *txs_reported_taxa(const json_t *spec, const txs_recipe *recipe, GError **error);
