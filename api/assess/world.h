/* The simulator's settings as fields of a spec. */
#pragma once

#include "api/base/job.h"
#include "core/simulate/simulate.h"

/* Overwrites the settings that `spec` gives. */
void txs_simulation_read(txs_simulation *settings, const json_t *spec);

/* Sets a field of `spec` for every setting. */
void txs_simulation_write(const txs_simulation *settings, json_t *spec);

/* The cost of making a world and drawing its study. */
txs_cost txs_simulation_cost(const txs_simulation *settings);
