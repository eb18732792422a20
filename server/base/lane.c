#include "server/base/lane.h"

#include "server/base/lock.h"

/* The pool's queue holds turns, not items: an owner has at most its share of turns, and each turn
 * runs one item and then goes to the back. */
typedef struct {
    char *owner;
    GQueue items;
    int turns;
} backlog;

struct txs_lane {
    void (*run)(void *item);
    int share;
    GThreadPool *pool;
    pthread_mutex_t mutex;
    pthread_cond_t emptied;
    GHashTable *backlogs; /* by owner */
};

static void backlog_free(void *data)
{
    backlog *waiting = data;
    g_free(waiting->owner);
    g_free(waiting);
}

static void take_turn(void *turn, void *data)
{
    backlog *waiting = turn;
    txs_lane *lane = data;
    pthread_mutex_lock(&lane->mutex);
    void *item = g_queue_pop_head(&waiting->items);
    pthread_mutex_unlock(&lane->mutex);
    if (item != NULL) {
        lane->run(item);
    }
    TXS_LOCKED(&lane->mutex);
    if (!g_queue_is_empty(&waiting->items)) {
        g_thread_pool_push(lane->pool, waiting, NULL);
    } else if (--waiting->turns == 0) {
        g_hash_table_remove(lane->backlogs, waiting->owner);
        pthread_cond_signal(&lane->emptied);
    }
}

txs_lane *txs_lane_new(void (*run)(void *item), int threads, int threads_per_owner)
{
    txs_lane *lane = g_new(txs_lane, 1);
    lane->run = run;
    lane->share = threads_per_owner;
    pthread_mutex_init(&lane->mutex, NULL);
    pthread_cond_init(&lane->emptied, NULL);
    lane->backlogs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, backlog_free);
    lane->pool = g_thread_pool_new(take_turn, lane, threads, TRUE, NULL);
    return lane;
}

void txs_lane_push(txs_lane *lane, const char *owner, void *item)
{
    TXS_LOCKED(&lane->mutex);
    backlog *waiting = g_hash_table_lookup(lane->backlogs, owner);
    if (waiting == NULL) {
        waiting = g_new0(backlog, 1);
        waiting->owner = g_strdup(owner);
        g_hash_table_insert(lane->backlogs, waiting->owner, waiting);
    }
    g_queue_push_tail(&waiting->items, item);
    if (waiting->turns < lane->share) {
        waiting->turns++;
        g_thread_pool_push(lane->pool, waiting, NULL);
    }
}

void txs_lane_free(txs_lane *lane)
{
    pthread_mutex_lock(&lane->mutex);
    while (g_hash_table_size(lane->backlogs) > 0) {
        pthread_cond_wait(&lane->emptied, &lane->mutex);
    }
    pthread_mutex_unlock(&lane->mutex);
    g_thread_pool_free(lane->pool, FALSE, TRUE);
    g_hash_table_unref(lane->backlogs);
    pthread_cond_destroy(&lane->emptied);
    pthread_mutex_destroy(&lane->mutex);
    g_free(lane);
}
