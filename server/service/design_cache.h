/* The latest design checks, as the text of their replies. A dataset never changes, so they hold
 * until it is deleted. It checks no access. Thread-safe. */
#pragma once

#include "api/base/json.h"

typedef struct txs_design_cache txs_design_cache;

txs_design_cache *txs_design_cache_new(void);
void txs_design_cache_free(txs_design_cache *cache);

/* A new key, for a DesignRequest with its defaults filled in. */
char *txs_design_key(const char *dataset, const json_t *request);

/* A new reference, or NULL. */
GBytes *txs_design_cache_find(txs_design_cache *cache, const char *key);
void txs_design_cache_add(txs_design_cache *cache, const char *key, GBytes *reply);
void txs_design_cache_forget(txs_design_cache *cache, const char *dataset);
