/* A network as JSON, and in words. */
#pragma once

#include "api/base/json.h"
#include "core/network/network.h"

#define TXS_MOST_LISTED_LINKS 10000

/* All of the result that does not depend on the false discovery rate. Adds to the notices. */
json_t *txs_network_result(const txs_network *network, const GArray *links, GPtrArray *notices);

/* The same part of the methods paragraph. The caller frees it. */
char *txs_network_methods(const txs_network *network);

/* Writes the rest: which links are selected, the summary, and the whole paragraph. */
void txs_network_select(json_t *result, const char *methods, double fdr);
