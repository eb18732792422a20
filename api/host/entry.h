/* All that a task finds about one measurement, before a false discovery rate is chosen. */
#pragma once

#include "api/host/host_plan.h"
#include "api/host/host_state.h"

/* `design` is NULL if nobody in question has a value. Appends its listed pairs to `pairs`. */
txs_host_entry *txs_host_entry_new(const txs_host_plan *plan, const txs_asked_measurement *asked,
                                   const txs_measured_design *design, GArray *pairs,
                                   txs_control control, GError **error);
