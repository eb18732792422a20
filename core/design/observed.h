/* The plain calculation that an estimate is held against: the change from baseline, less that of
 * the controls over the same days. It uses no model. */
#pragma once

#include "core/design/design.h"

/* Writes each taxon's plain change under a selection's scenarios, [reported time][taxon], or NaN if
 * no samples show it. */
bool txs_observed_changes(const txs_design *design, double *changes, txs_control control,
                          GError **error);

/* The samples of those who got the scenario: from about that time, or their last baselines for
 * SIZE_MAX. A new list of size_t, which is empty if nobody got it. */
GArray *txs_scenario_samples(const txs_design *design, size_t scenario, size_t time);

/* The same for the control scenario. If it gives nothing, these are the `used` samples of the never
 * exposed, timed from the usual start. */
GArray *txs_control_samples(const txs_design *design, const bool *used, size_t time);
