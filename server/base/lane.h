/* A lane: a pool of threads of which no one owner can hold more than a share. */
#pragma once

#include <glib.h>

typedef struct txs_lane txs_lane;

txs_lane *txs_lane_new(void (*run)(void *item), int threads, int threads_per_owner);

/* Items of one owner start in the order in which they came. */
void txs_lane_push(txs_lane *lane, const char *owner, void *item);

/* Waits for every item to run. */
void txs_lane_free(txs_lane *lane);
