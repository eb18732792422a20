#include "server/http/watchdog.h"

#include "server/base/lock.h"

#include <stdatomic.h>
#include <sys/socket.h>

#define NEVER (G_MAXINT64 / 2)
#define BYTES_EACH (2 * TXS_CONNECTION_BYTES)
/* These are outside the budget, so that asking about a job never keeps it from starting. */
#define FREE_CONNECTIONS 256
#define LEAST_CAPACITY 1024
/* The request of a newer connection may only be waiting to be read. */
#define LEAST_IDLE_TIME (G_TIME_SPAN_SECOND / 2)

struct txs_watch {
    GList link;
    int socket;
    gint64 allowance;
    _Atomic gint64 deadline;
    _Atomic gint64 idle_since; /* NEVER while it serves a user */
    bool dropped;
};

struct txs_watchdog {
    gint64 allowance;
    size_t capacity;
    txs_memory_budget *budget;
    pthread_mutex_t mutex;
    GQueue watches;
    size_t dropped; /* among them, and soon gone */
};

txs_watchdog *txs_watchdog_new(const txs_settings *settings, txs_memory_budget *budget)
{
    txs_watchdog *watchdog = g_new0(txs_watchdog, 1);
    watchdog->allowance = (gint64)settings->client_timeout * G_USEC_PER_SEC;
    size_t affordable = MAX(LEAST_CAPACITY, settings->max_memory / 16 / BYTES_EACH);
    watchdog->capacity = MIN(settings->max_connections, affordable);
    watchdog->budget = budget;
    pthread_mutex_init(&watchdog->mutex, NULL);
    return watchdog;
}

void txs_watchdog_free(txs_watchdog *watchdog)
{
    pthread_mutex_destroy(&watchdog->mutex);
    g_free(watchdog);
}

size_t txs_watchdog_capacity(const txs_watchdog *watchdog)
{
    return watchdog->capacity;
}

static void drop(txs_watchdog *watchdog, txs_watch *watch)
{
    watchdog->dropped += !watch->dropped;
    watch->dropped = true;
    shutdown(watch->socket, SHUT_RDWR);
}

static txs_watch *find_idlest(const txs_watchdog *watchdog)
{
    txs_watch *idlest = NULL;
    gint64 earliest = g_get_monotonic_time() - LEAST_IDLE_TIME;
    for (const GList *link = watchdog->watches.head; link != NULL; link = link->next) {
        txs_watch *watch = link->data;
        if (!watch->dropped && watch->idle_since < earliest) {
            idlest = watch;
            earliest = watch->idle_since;
        }
    }
    return idlest;
}

static void make_way(txs_watchdog *watchdog)
{
    for (txs_watch *idlest; watchdog->watches.length - watchdog->dropped > watchdog->capacity &&
                            (idlest = find_idlest(watchdog)) != NULL;) {
        drop(watchdog, idlest);
    }
}

txs_watch *txs_watchdog_add(txs_watchdog *watchdog, int socket)
{
    txs_watch *watch = g_new0(txs_watch, 1);
    watch->link.data = watch;
    watch->socket = socket;
    watch->allowance = watchdog->allowance;
    txs_watch_restart(watch);
    TXS_LOCKED(&watchdog->mutex);
    if (watchdog->watches.length >= FREE_CONNECTIONS) {
        txs_memory_charge(watchdog->budget, BYTES_EACH);
    }
    g_queue_push_tail_link(&watchdog->watches, &watch->link);
    make_way(watchdog);
    return watch;
}

void txs_watchdog_remove(txs_watchdog *watchdog, txs_watch *watch)
{
    TXS_LOCKED(&watchdog->mutex);
    g_queue_unlink(&watchdog->watches, &watch->link);
    watchdog->dropped -= watch->dropped;
    if (watchdog->watches.length >= FREE_CONNECTIONS) {
        txs_memory_give(watchdog->budget, BYTES_EACH);
    }
    g_free(watch);
}

void txs_watchdog_tick(txs_watchdog *watchdog)
{
    gint64 now = g_get_monotonic_time();
    TXS_LOCKED(&watchdog->mutex);
    for (const GList *link = watchdog->watches.head; link != NULL; link = link->next) {
        txs_watch *watch = link->data;
        if (watch->deadline < now) {
            drop(watchdog, watch);
        }
    }
    make_way(watchdog);
}

void txs_watch_protect(txs_watch *watch)
{
    watch->idle_since = NEVER;
}

void txs_watch_restart(txs_watch *watch)
{
    watch->idle_since = g_get_monotonic_time();
    watch->deadline = g_get_monotonic_time() + watch->allowance;
}

void txs_watch_credit(txs_watch *watch, size_t bytes)
{
    gint64 earned = watch->deadline + (gint64)bytes * G_USEC_PER_SEC / 1024;
    gint64 most = g_get_monotonic_time() + watch->allowance;
    watch->deadline = MIN(earned, most);
}

void txs_watch_pause(txs_watch *watch)
{
    watch->deadline = NEVER;
}
