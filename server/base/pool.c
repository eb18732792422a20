#include "server/base/pool.h"

#include "server/base/lock.h"

/* The threads' queue holds turns, not items: an owner has at most its share of turns, and each turn
 * runs one item and then goes to the back. */
typedef struct {
    char *owner;
    GQueue items;
    int turns;
} backlog;

struct txs_pool {
    void (*run)(void *item);
    int share;
    GThreadPool *threads;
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
    txs_pool *pool = data;
    pthread_mutex_lock(&pool->mutex);
    void *item = g_queue_pop_head(&waiting->items);
    pthread_mutex_unlock(&pool->mutex);
    if (item != NULL) {
        pool->run(item);
    }
    TXS_LOCKED(&pool->mutex);
    if (!g_queue_is_empty(&waiting->items)) {
        g_thread_pool_push(pool->threads, waiting, NULL);
    } else if (--waiting->turns == 0) {
        g_hash_table_remove(pool->backlogs, waiting->owner);
        pthread_cond_signal(&pool->emptied);
    }
}

txs_pool *txs_pool_new(void (*run)(void *item), int threads, int threads_per_owner)
{
    txs_pool *pool = g_new(txs_pool, 1);
    pool->run = run;
    pool->share = threads_per_owner;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->emptied, NULL);
    pool->backlogs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, backlog_free);
    pool->threads = g_thread_pool_new(take_turn, pool, threads, FALSE, NULL);
    return pool;
}

void txs_pool_push(txs_pool *pool, const char *owner, void *item)
{
    TXS_LOCKED(&pool->mutex);
    backlog *waiting = g_hash_table_lookup(pool->backlogs, owner);
    if (waiting == NULL) {
        waiting = g_new0(backlog, 1);
        waiting->owner = g_strdup(owner);
        g_hash_table_insert(pool->backlogs, waiting->owner, waiting);
    }
    g_queue_push_tail(&waiting->items, item);
    if (waiting->turns < pool->share) {
        waiting->turns++;
        g_thread_pool_push(pool->threads, waiting, NULL);
    }
}

void txs_pool_free(txs_pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    while (g_hash_table_size(pool->backlogs) > 0) {
        pthread_cond_wait(&pool->emptied, &pool->mutex);
    }
    pthread_mutex_unlock(&pool->mutex);
    g_thread_pool_free(pool->threads, FALSE, TRUE);
    g_hash_table_unref(pool->backlogs);
    pthread_cond_destroy(&pool->emptied);
    pthread_mutex_destroy(&pool->mutex);
    g_free(pool);
}
