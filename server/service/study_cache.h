/* Decoded studies, the most recently used first, in memory that the budget has to spare. It checks
 * no access. Thread-safe; two threads that want the same study decode it once. */
#pragma once

#include "server/base/memory.h"
#include "server/process/shared_study.h"
#include "server/store/store.h"

typedef struct txs_study_cache txs_study_cache;

txs_study_cache *txs_study_cache_new(txs_store *store, txs_memory_budget *budget, size_t limit);
void txs_study_cache_free(txs_study_cache *cache);

/* A new reference, whose memory is reserved from the control. */
txs_shared_study *txs_study_cache_open(txs_study_cache *cache, const char *id, txs_control control,
                                       GError **error);

/* Takes the only reference to the study. */
void txs_study_cache_add(txs_study_cache *cache, const char *id, txs_study *study);
void txs_study_cache_forget(txs_study_cache *cache, const char *id);
size_t txs_study_cache_bytes(txs_study_cache *cache);
