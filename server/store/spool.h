/* Bytes on their way in or out, kept in a nameless file of the data folder once they are more than
 * a few. So a slow client holds disk, and no memory. For one thread at a time. */
#pragma once

#include "server/base/memory.h"
#include "server/store/store.h"

#define TXS_SPOOL_MEMORY ((size_t)32 << 10)

typedef struct txs_spool txs_spool;

/* With a budget, what a full disk has no room for is kept in memory, if that has room. */
txs_spool *txs_spool_new(txs_store *store, txs_memory_budget *budget);
void txs_spool_free(txs_spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_spool, txs_spool_free)

/* A txs_sink. */
bool txs_spool_append(void *spool, const char *data, size_t size, GError **error);

size_t txs_spool_size(const txs_spool *spool);
bool txs_spool_read_part(const txs_spool *spool, size_t start, void *buffer, size_t size,
                         GError **error);
GBytes *txs_spool_read(const txs_spool *spool, GError **error);
