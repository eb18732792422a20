/* The `subjects`, `origin` and `taxa` of a forecast or a counterfactual. */
#pragma once

#include "api/analysis/training.h"

/* Adds a fault for each unknown subject. Returns how many subjects the spec asks for. */
size_t txs_origins_check(const json_t *spec, const txs_study *study, GError **error);

/* Prepares the subjects that the spec asks for, up to the origins that it gives. Sets *times to a
 * new [subject] of those, with INFINITY where it gives none. */
txs_panel *txs_origins_panel(const json_t *spec, const txs_study *study, const txs_recipe *recipe,
                             bool on_grid, txs_control control, double **times, GPtrArray *notices,
                             GError **error);

/* The indices (size_t) in the recipe of the spec's `taxa`, or of all. NULL if it lacks one. */
GArray *txs_reported_taxa(const json_t *spec, const txs_recipe *recipe, GError **error);
