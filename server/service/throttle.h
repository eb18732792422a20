/* Slows the guessing of passwords, without letting a stranger lock a user out.
 *
 * After five attempts on an account from one source with no success, each further one from there
 * must wait: a second at first, then twice as long each time, up to five minutes. The sources that
 * have never got in also share one attempt a minute, after the first sixty.
 *
 * That would lock a user out where a proxy hides the sources. Such attempts are never refused:
 * after five with no success they queue, and one a second is let through.
 *
 * Accounts that do not exist are treated alike. Times are those of g_get_monotonic_time.
 * Thread-safe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TXS_HIDDEN_SOURCE "hidden"

typedef struct txs_throttle txs_throttle;

txs_throttle *txs_throttle_new(void);
void txs_throttle_free(txs_throttle *throttle);

/* Counts an attempt and returns 0, or returns the seconds until one is allowed. A `source` of NULL
 * stands for the holders of the account's tokens. */
unsigned txs_throttle_attempt(txs_throttle *throttle, const char *account, const char *source,
                              gint64 now);

/* For an attempt from TXS_HIDDEN_SOURCE. Counts it and returns true, or says from when to ask
 * again. Once there is a queue, only an attempt that `has_queued` is let through. */
bool txs_throttle_take_turn(txs_throttle *throttle, const char *account, bool has_queued,
                            gint64 now, gint64 *next);

void txs_throttle_succeed(txs_throttle *throttle, const char *account, const char *source,
                          gint64 now);

/* Forgets attempts after an hour without any, and a success after a month. */
void txs_throttle_prune(txs_throttle *throttle, gint64 now);
