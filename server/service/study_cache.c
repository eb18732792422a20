#include "server/service/study_cache.h"

#include "server/base/lock.h"
#include "server/store/datasets.h"

typedef struct {
    char *id;
    txs_shared_study *study;
    size_t bytes;
    GList link;
} entry;

struct txs_study_cache {
    txs_store *store;
    txs_memory_budget *budget;
    size_t limit;
    pthread_mutex_t mutex;
    pthread_cond_t loaded;
    GHashTable *loading; /* ids */
    GHashTable *entries; /* by id */
    GQueue recent;
    size_t bytes;
};

static void drop(txs_study_cache *cache, entry *item)
{
    g_hash_table_remove(cache->entries, item->id);
    g_queue_unlink(&cache->recent, &item->link);
    cache->bytes -= item->bytes;
    txs_shared_study_unref(item->study);
    g_free(item->id);
    g_free(item);
}

static size_t cut_to(txs_study_cache *cache, size_t room)
{
    size_t before = cache->bytes;
    while (cache->bytes > room) {
        drop(cache, g_queue_peek_tail(&cache->recent));
    }
    return before - cache->bytes;
}

static size_t shrink(void *data, size_t room)
{
    txs_study_cache *cache = data;
    TXS_LOCKED(&cache->mutex);
    return cut_to(cache, room);
}

txs_study_cache *txs_study_cache_new(txs_store *store, txs_memory_budget *budget, size_t limit)
{
    txs_study_cache *cache = g_new0(txs_study_cache, 1);
    cache->store = store;
    cache->budget = budget;
    cache->limit = limit;
    txs_memory_set_cache(budget, shrink, cache);
    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->loaded, NULL);
    cache->loading = g_hash_table_new(g_str_hash, g_str_equal);
    cache->entries = g_hash_table_new(g_str_hash, g_str_equal);
    return cache;
}

void txs_study_cache_free(txs_study_cache *cache)
{
    txs_memory_set_cache(cache->budget, NULL, NULL);
    cut_to(cache, 0);
    g_hash_table_unref(cache->entries);
    g_hash_table_unref(cache->loading);
    pthread_cond_destroy(&cache->loaded);
    pthread_mutex_destroy(&cache->mutex);
    g_free(cache);
}

static size_t spare_room(txs_study_cache *cache)
{
    txs_memory_state memory = txs_memory_get(cache->budget);
    return MIN(cache->limit, memory.limit - MIN(memory.taken, memory.limit));
}

static void keep(txs_study_cache *cache, const char *id, txs_shared_study *shared)
{
    size_t bytes = txs_study_bytes(shared->study);
    TXS_LOCKED(&cache->mutex);
    size_t room = spare_room(cache);
    if (bytes > room || g_hash_table_contains(cache->entries, id)) {
        return;
    }
    cut_to(cache, room - bytes);
    entry *item = g_new(entry, 1);
    *item = (entry){g_strdup(id), txs_shared_study_ref(shared), bytes, {.data = item}};
    g_hash_table_insert(cache->entries, item->id, item);
    g_queue_push_head_link(&cache->recent, &item->link);
    cache->bytes += bytes;
}

void txs_study_cache_add(txs_study_cache *cache, const char *id, txs_study *study)
{
    if (txs_study_bytes(study) > spare_room(cache)) {
        txs_study_unref(study);
        return;
    }
    g_autoptr(txs_shared_study) shared = txs_shared_study_new(study);
    keep(cache, id, shared);
}

/* Without the study, the caller is the one to load it. */
static txs_shared_study *find_or_claim(txs_study_cache *cache, const char *id)
{
    TXS_LOCKED(&cache->mutex);
    while (g_hash_table_contains(cache->loading, id)) {
        pthread_cond_wait(&cache->loaded, &cache->mutex);
    }
    entry *item = g_hash_table_lookup(cache->entries, id);
    if (item == NULL) {
        g_hash_table_add(cache->loading, (void *)id);
        return NULL;
    }
    g_queue_unlink(&cache->recent, &item->link);
    g_queue_push_head_link(&cache->recent, &item->link);
    return txs_shared_study_ref(item->study);
}

txs_shared_study *txs_study_cache_open(txs_study_cache *cache, const char *id, txs_control control,
                                       GError **error)
{
    txs_shared_study *shared = find_or_claim(cache, id);
    if (shared != NULL) {
        /* It stays in memory while it is used, even if the cache drops it. */
        if (!txs_control_reserve(control, (double)txs_study_bytes(shared->study), error)) {
            g_clear_pointer(&shared, txs_shared_study_unref);
        }
        return shared;
    }
    txs_study *study = txs_dataset_load(cache->store, id, control, error);
    if (study != NULL) {
        shared = txs_shared_study_new(study);
        keep(cache, id, shared);
    }
    TXS_LOCKED(&cache->mutex);
    g_hash_table_remove(cache->loading, id);
    pthread_cond_broadcast(&cache->loaded);
    return shared;
}

void txs_study_cache_forget(txs_study_cache *cache, const char *id)
{
    TXS_LOCKED(&cache->mutex);
    entry *item = g_hash_table_lookup(cache->entries, id);
    if (item != NULL) {
        drop(cache, item);
    }
}

size_t txs_study_cache_bytes(txs_study_cache *cache)
{
    TXS_LOCKED(&cache->mutex);
    return cache->bytes;
}
