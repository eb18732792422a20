/* A power spec as the core's planned study. */
#pragma once

#include "api/base/job.h"
#include "core/assess/power.h"

/* Fills in the defaults that depend on other fields, and refuses fields that contradict each other.
 */
bool txs_power_spec_check(json_t *spec, const txs_study *pilot, GError **error);

/* Reads a spec whose defaults are filled in. A pilot's facts come from the call below. */
txs_planned_study txs_power_spec_read(const json_t *spec);

/* Sets the taxa and their responders: those of `pilot`, which is borrowed, unless it is NULL. */
bool txs_power_spec_choose_taxa(txs_planned_study *planned, const json_t *spec,
                                const txs_pilot *pilot, GError **error);

/* The rank that the pilot is summed to, borrowed, or NULL. */
const char *txs_power_spec_rank(const json_t *spec);

/* The spec's pilot. NULL, without an error, if it names none. */
txs_study *txs_power_spec_open_pilot(const json_t *spec, const txs_host *host, GError **error);
