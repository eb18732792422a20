/* Requests that wait, for a job or only for a time. They hold no thread, and are woken in the order
 * in which they came. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct txs_waiters txs_waiters;

/* `wake` is called once for each waiter, with no lock held. */
txs_waiters *txs_waiters_new(void (*wake)(void *context));
void txs_waiters_free(txs_waiters *waiters);

/* `job` may be NULL, and the deadline is by g_get_monotonic_time. The wait also ends when the peer
 * of `socket` hangs up. */
void txs_waiters_add(txs_waiters *waiters, const char *job, gint64 deadline, int socket,
                     void *context);

void txs_waiters_notify(txs_waiters *waiters, const char *job);

/* Wakes those whose time has passed, or whose client has left. */
void txs_waiters_tick(txs_waiters *waiters);

/* Wakes all, and from now on each as soon as it is added. */
void txs_waiters_close(txs_waiters *waiters);
