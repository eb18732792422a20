/* The memory of the daemon and its jobs. Jobs, requests, replies and connections take from it
 * before they allocate, and the cache lives in what is left. Thread-safe.
 *
 * Nobody waits while holding a part of it, so there is no deadlock: whoever needs more than it can
 * get gives back all, and waits for the whole. */
#pragma once

#include "core/base/control.h"

typedef struct txs_memory_budget txs_memory_budget;

typedef struct {
    size_t limit;
    size_t taken;
    size_t waiting; /* callers of txs_memory_wait */
} txs_memory_state;

/* Of a limit, the most that one analysis may hold, and long ones start with together. */
size_t txs_memory_for_analyses(size_t limit);
/* The most that anything but a small request may fill. The rest is always there for those. */
size_t txs_memory_for_large(size_t limit);

txs_memory_budget *txs_memory_new(size_t limit);
void txs_memory_free(txs_memory_budget *budget);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_memory_budget, txs_memory_free)

txs_memory_state txs_memory_get(txs_memory_budget *budget);

/* `shrink` is called after each taking, with no lock of the budget's held. It cuts the cache down
 * to `room` bytes, and returns how many it freed. Set it while no other thread uses the budget. */
void txs_memory_set_cache(txs_memory_budget *budget, size_t (*shrink)(void *cache, size_t room),
                          void *cache);

/* Keeps these bytes from requests, until the next call. */
void txs_memory_earmark(txs_memory_budget *budget, size_t bytes);

typedef enum {
    TXS_SMALL_REQUEST,
    TXS_LARGE_REQUEST,
    TXS_JOB_MEMORY, /* may use what is earmarked, and pass the limit while nothing else is taken */
} txs_memory_claim;

/* The claim of a request that needs this much in all. */
txs_memory_claim txs_memory_claim_of(txs_memory_budget *budget, size_t bytes);

/* Takes the bytes, or returns false. */
bool txs_memory_try(txs_memory_budget *budget, size_t bytes, txs_memory_claim claim);

/* Takes a request's bytes as soon as there is room. Fails when the control is cancelled, or with
 * 503 once the seconds have passed. */
bool txs_memory_wait(txs_memory_budget *budget, size_t bytes, size_t seconds, txs_control control,
                     GError **error);

/* For memory that is in use already. */
void txs_memory_charge(txs_memory_budget *budget, size_t bytes);

void txs_memory_give(txs_memory_budget *budget, size_t bytes);

/* The refusal for want of free memory. Returns false. */
bool txs_refuse_busy_memory(GError **error);
