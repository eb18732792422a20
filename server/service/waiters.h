/* Long polls: who waits for which job. A waiter holds no thread. Thread-safe. */
#pragma once

#include <stdbool.h>

typedef struct txs_waiters txs_waiters;

/* `wake` is called once for each waiter, with no lock held. */
txs_waiters *txs_waiters_new(void (*wake)(void *context));
void txs_waiters_free(txs_waiters *waiters);

bool txs_peer_has_left(int socket);

/* The wait also ends when the peer of `socket` hangs up. */
void txs_waiters_add(txs_waiters *waiters, const char *job, double seconds, int socket,
                     void *context);

void txs_waiters_notify(txs_waiters *waiters, const char *job);

/* Wakes those whose time has passed, or whose client has left. */
void txs_waiters_tick(txs_waiters *waiters);

/* Wakes all, and from now on each as soon as it is added. */
void txs_waiters_close(txs_waiters *waiters);
