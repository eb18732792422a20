#include "server/service/throttle.h"

#include "server/base/lock.h"

enum {
    FREE_ATTEMPTS = 5,
    LONGEST_WAIT = 300,
};

typedef struct {
    unsigned attempts;
    gint64 wait; /* in seconds */
    gint64 allowed;
} record;

struct txs_throttle {
    pthread_mutex_t mutex;
    GHashTable *records; /* by the name in lower case */
};

txs_throttle *txs_throttle_new(void)
{
    txs_throttle *throttle = g_new(txs_throttle, 1);
    pthread_mutex_init(&throttle->mutex, NULL);
    throttle->records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return throttle;
}

void txs_throttle_free(txs_throttle *throttle)
{
    g_hash_table_unref(throttle->records);
    pthread_mutex_destroy(&throttle->mutex);
    g_free(throttle);
}

unsigned txs_throttle_attempt(txs_throttle *throttle, const char *name, gint64 now)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    TXS_LOCKED(&throttle->mutex);
    record *entry = g_hash_table_lookup(throttle->records, key);
    if (entry == NULL) {
        entry = g_new0(record, 1);
        g_hash_table_insert(throttle->records, g_steal_pointer(&key), entry);
    }
    if (entry->wait > 0 && now < entry->allowed) {
        return (unsigned)((entry->allowed - now + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);
    }
    if (++entry->attempts >= FREE_ATTEMPTS) {
        entry->wait = CLAMP(2 * entry->wait, 1, LONGEST_WAIT);
    }
    entry->allowed = now + entry->wait * G_USEC_PER_SEC;
    return 0;
}

void txs_throttle_reset(txs_throttle *throttle, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    TXS_LOCKED(&throttle->mutex);
    g_hash_table_remove(throttle->records, key);
}

static gboolean is_stale(void *name G_GNUC_UNUSED, void *entry, void *now)
{
    return ((const record *)entry)->allowed + G_TIME_SPAN_HOUR < *(const gint64 *)now;
}

void txs_throttle_prune(txs_throttle *throttle, gint64 now)
{
    TXS_LOCKED(&throttle->mutex);
    g_hash_table_foreach_remove(throttle->records, is_stale, &now);
}
