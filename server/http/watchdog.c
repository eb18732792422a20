#include "server/http/watchdog.h"

#include "server/base/lock.h"

#include <sys/socket.h>

struct txs_watch {
    GList link;
    int socket;
    gint64 allowance;
    _Atomic gint64 deadline;
};

struct txs_watchdog {
    gint64 allowance;
    pthread_mutex_t mutex;
    GQueue watches;
};

txs_watchdog *txs_watchdog_new(size_t seconds)
{
    txs_watchdog *watchdog = g_new0(txs_watchdog, 1);
    watchdog->allowance = (gint64)seconds * G_USEC_PER_SEC;
    pthread_mutex_init(&watchdog->mutex, NULL);
    return watchdog;
}

void txs_watchdog_free(txs_watchdog *watchdog)
{
    pthread_mutex_destroy(&watchdog->mutex);
    g_free(watchdog);
}

txs_watch *txs_watchdog_add(txs_watchdog *watchdog, int socket)
{
    txs_watch *watch = g_new0(txs_watch, 1);
    watch->link.data = watch;
    watch->socket = socket;
    watch->allowance = watchdog->allowance;
    txs_watch_restart(watch);
    TXS_LOCKED(&watchdog->mutex);
    g_queue_push_tail_link(&watchdog->watches, &watch->link);
    return watch;
}

void txs_watchdog_remove(txs_watchdog *watchdog, txs_watch *watch)
{
    TXS_LOCKED(&watchdog->mutex);
    g_queue_unlink(&watchdog->watches, &watch->link);
    g_free(watch);
}

void txs_watchdog_tick(txs_watchdog *watchdog)
{
    gint64 now = g_get_monotonic_time();
    TXS_LOCKED(&watchdog->mutex);
    for (const GList *link = watchdog->watches.head; link != NULL; link = link->next) {
        txs_watch *watch = link->data;
        if (watch->deadline < now) {
            shutdown(watch->socket, SHUT_RDWR);
        }
    }
}

void txs_watch_restart(txs_watch *watch)
{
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
    watch->deadline = G_MAXINT64 / 2;
}
