#include "server/service/waiters.h"

#include "server/base/lock.h"
#include "server/base/peer.h"

typedef struct {
    char *job;
    gint64 deadline;
    int socket;
    void *context;
} waiter;

struct txs_waiters {
    void (*wake)(void *context);
    pthread_mutex_t mutex;
    GArray *list;
    bool closed;
};

txs_waiters *txs_waiters_new(void (*wake)(void *context))
{
    txs_waiters *waiters = g_new0(txs_waiters, 1);
    waiters->wake = wake;
    pthread_mutex_init(&waiters->mutex, NULL);
    waiters->list = g_array_new(FALSE, FALSE, sizeof(waiter));
    return waiters;
}

void txs_waiters_free(txs_waiters *waiters)
{
    g_array_unref(waiters->list);
    pthread_mutex_destroy(&waiters->mutex);
    g_free(waiters);
}

/* Wakes the waiters of a job or, without one, those that are due. */
static void wake_some(txs_waiters *waiters, const char *job)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    gint64 now = g_get_monotonic_time();
    pthread_mutex_lock(&waiters->mutex);
    guint kept = 0;
    for (guint i = 0; i < waiters->list->len; i++) {
        waiter *item = &g_array_index(waiters->list, waiter, i);
        if (job != NULL
                ? g_strcmp0(item->job, job) == 0
                : waiters->closed || item->deadline <= now || txs_peer_has_left(item->socket)) {
            g_ptr_array_add(due, item->context);
            g_free(item->job);
        } else {
            g_array_index(waiters->list, waiter, kept++) = *item;
        }
    }
    g_array_set_size(waiters->list, kept);
    pthread_mutex_unlock(&waiters->mutex);
    for (guint i = 0; i < due->len; i++) {
        waiters->wake(due->pdata[i]);
    }
}

void txs_waiters_add(txs_waiters *waiters, const char *job, gint64 deadline, int socket,
                     void *context)
{
    waiter item = {g_strdup(job), deadline, socket, context};
    pthread_mutex_lock(&waiters->mutex);
    g_array_append_val(waiters->list, item);
    bool closed = waiters->closed;
    pthread_mutex_unlock(&waiters->mutex);
    if (closed) {
        wake_some(waiters, NULL);
    }
}

void txs_waiters_notify(txs_waiters *waiters, const char *job)
{
    wake_some(waiters, job);
}

void txs_waiters_tick(txs_waiters *waiters)
{
    wake_some(waiters, NULL);
}

void txs_waiters_close(txs_waiters *waiters)
{
    pthread_mutex_lock(&waiters->mutex);
    waiters->closed = true;
    pthread_mutex_unlock(&waiters->mutex);
    wake_some(waiters, NULL);
}
