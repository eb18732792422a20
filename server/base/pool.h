/* A pool of threads of which no one owner can hold more than a share. They are started as they
 * are needed. */
#pragma once

#include <glib.h>

typedef struct txs_pool txs_pool;

txs_pool *txs_pool_new(void (*run)(void *item), int threads, int threads_per_owner);

/* Items of one owner start in the order in which they came. */
void txs_pool_push(txs_pool *pool, const char *owner, void *item);

/* Waits for every item to run. */
void txs_pool_free(txs_pool *pool);
