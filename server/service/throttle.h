/* Slows the guessing of passwords. After five attempts on a name with no success, each further one
 * must wait: a second at first, then twice as long each time, up to five minutes. Names that do not
 * exist are treated alike. Times are those of g_get_monotonic_time. Thread-safe. */
#pragma once

#include <glib.h>

typedef struct txs_throttle txs_throttle;

txs_throttle *txs_throttle_new(void);
void txs_throttle_free(txs_throttle *throttle);

/* Counts an attempt and returns 0, or returns the seconds until one is allowed. */
unsigned txs_throttle_attempt(txs_throttle *throttle, const char *name, gint64 now);

void txs_throttle_reset(txs_throttle *throttle, const char *name);

/* Forgets the names that nobody has tried for an hour. */
void txs_throttle_prune(txs_throttle *throttle, gint64 now);
