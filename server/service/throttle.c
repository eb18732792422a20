#include "server/service/throttle.h"

#include "server/base/lock.h"

enum {
    FREE_ATTEMPTS = 5,
    LONGEST_WAIT = 300,
    SECONDS_PER_TURN = 1,
    FREE_SHARED_ATTEMPTS = 60,
};

#define SUCCESS_LIFETIME (30 * G_TIME_SPAN_DAY)

typedef struct {
    unsigned attempts;
    gint64 wait; /* in seconds */
    gint64 allowed;
    gint64 familiar_until;
} record;

struct txs_throttle {
    pthread_mutex_t mutex;
    GHashTable *records; /* by account and source */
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

static record *find(txs_throttle *throttle, const char *account, const char *source, bool adds)
{
    g_autofree char *key = g_strconcat(account, "\n", source, NULL);
    record *entry = g_hash_table_lookup(throttle->records, key);
    if (entry == NULL && adds) {
        entry = g_new0(record, 1);
        g_hash_table_insert(throttle->records, g_steal_pointer(&key), entry);
    }
    return entry;
}

static unsigned seconds_until(gint64 then, gint64 now)
{
    return (unsigned)((then - now + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);
}

static void count_attempt(record *entry, gint64 longest_wait, gint64 now)
{
    if (entry->allowed + G_TIME_SPAN_HOUR < now) {
        *entry = (record){.familiar_until = entry->familiar_until};
    }
    if (++entry->attempts >= FREE_ATTEMPTS) {
        entry->wait = CLAMP(2 * entry->wait, 1, longest_wait);
    }
    entry->allowed = now + entry->wait * G_USEC_PER_SEC;
}

unsigned txs_throttle_attempt(txs_throttle *throttle, const char *account, const char *source,
                              gint64 now)
{
    TXS_LOCKED(&throttle->mutex);
    record *entry = find(throttle, account, source, false);
    if (entry != NULL && entry->wait > 0 && now < entry->allowed) {
        return seconds_until(entry->allowed, now);
    }
    if (source != NULL && (entry == NULL || entry->familiar_until <= now)) {
        /* Its `allowed` is when all their attempts will have been paid off. */
        record *strangers = find(throttle, account, "strangers", true);
        gint64 next = strangers->allowed - (FREE_SHARED_ATTEMPTS - 1) * G_TIME_SPAN_MINUTE;
        if (now < next) {
            return seconds_until(next, now);
        }
        strangers->allowed = MAX(strangers->allowed, now) + G_TIME_SPAN_MINUTE;
    }
    count_attempt(find(throttle, account, source, true), LONGEST_WAIT, now);
    return 0;
}

bool txs_throttle_take_turn(txs_throttle *throttle, const char *account, bool has_queued,
                            gint64 now, gint64 *next)
{
    TXS_LOCKED(&throttle->mutex);
    record *entry = find(throttle, account, TXS_HIDDEN_SOURCE, true);
    *next = entry->allowed;
    if (entry->wait > 0 && (!has_queued || now < entry->allowed)) {
        return false;
    }
    count_attempt(entry, SECONDS_PER_TURN, now);
    return true;
}

void txs_throttle_succeed(txs_throttle *throttle, const char *account, const char *source,
                          gint64 now)
{
    TXS_LOCKED(&throttle->mutex);
    *find(throttle, account, source, true) = (record){.familiar_until = now + SUCCESS_LIFETIME};
}

static gboolean is_stale(void *key G_GNUC_UNUSED, void *value, void *now)
{
    const record *entry = value;
    return MAX(entry->allowed + G_TIME_SPAN_HOUR, entry->familiar_until) < *(const gint64 *)now;
}

void txs_throttle_prune(txs_throttle *throttle, gint64 now)
{
    TXS_LOCKED(&throttle->mutex);
    g_hash_table_foreach_remove(throttle->records, is_stale, &now);
}
