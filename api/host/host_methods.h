/* The methods paragraph of a host job. The caller frees each text. */
#pragma once

#include "api/host/host_plan.h"
#include "api/host/host_state.h"

/* All that does not depend on the false discovery rate or the confidence. `entries` are
 * txs_host_entry *. */
char *txs_host_methods(const txs_host_plan *plan, const GPtrArray *entries);

char *txs_host_methods_finish(const char *start, double fdr, double confidence);
