/* Decoded studies, the most recently used first, within a bound on their memory. It checks no
 * access. Thread-safe; two threads that want the same study decode it once. */
#pragma once

#include "core/study/study.h"
#include "server/store/store.h"

typedef struct txs_study_cache txs_study_cache;

txs_study_cache *txs_study_cache_new(txs_store *store, size_t limit);
void txs_study_cache_free(txs_study_cache *cache);

/* A new reference. */
txs_study *txs_study_cache_open(txs_study_cache *cache, const char *id, GError **error);

void txs_study_cache_add(txs_study_cache *cache, const char *id, const txs_study *study);
void txs_study_cache_forget(txs_study_cache *cache, const char *id);
size_t txs_study_cache_bytes(txs_study_cache *cache);
