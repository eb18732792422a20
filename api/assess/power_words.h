/* A planned study in sentences. */
#pragma once

#include "api/base/json.h"
#include "core/assess/power.h"

/* Adds `summary`, `subjects_needed`, `assumptions` and `methods` to a result that has its curve. */
void txs_power_explain(json_t *result, const txs_planned_study *planned, const json_t *spec);
