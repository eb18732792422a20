/* Slows the guessing of passwords, without letting a stranger lock a user out.
 *
 * After five attempts on an account from one source with no success, each further one from there
 * must wait: a second at first, then twice as long each time, up to five minutes. The sources that
 * have never got in also share one attempt a minute, after the first sixty. Accounts that do not
 * exist are treated alike. Times are those of g_get_monotonic_time. Thread-safe. */
#pragma once

#include <glib.h>

typedef struct txs_throttle txs_throttle;

txs_throttle *txs_throttle_new(void);
void txs_throttle_free(txs_throttle *throttle);

/* Counts an attempt and returns 0, or returns the seconds until one is allowed. A `source` of NULL
 * stands for the holders of the account's tokens. */
unsigned txs_throttle_attempt(txs_throttle *throttle, const char *account, const char *source,
                              gint64 now);

void txs_throttle_succeed(txs_throttle *throttle, const char *account, const char *source,
                          gint64 now);

/* Forgets attempts after an hour without any, and a success after a month. */
void txs_throttle_prune(txs_throttle *throttle, gint64 now);
