#include "server/service/design_cache.h"

#include "server/base/lock.h"

/* So little needs no part of the budget, and no index. */
#define MOST_BYTES ((size_t)4 << 20)

typedef struct {
    char *key;
    GBytes *reply;
} entry;

struct txs_design_cache {
    pthread_mutex_t mutex;
    GQueue recent;
    size_t bytes;
};

txs_design_cache *txs_design_cache_new(void)
{
    txs_design_cache *cache = g_new0(txs_design_cache, 1);
    pthread_mutex_init(&cache->mutex, NULL);
    return cache;
}

static void drop(txs_design_cache *cache, GList *link)
{
    entry *item = link->data;
    cache->bytes -= g_bytes_get_size(item->reply);
    g_bytes_unref(item->reply);
    g_free(item->key);
    g_free(item);
    g_queue_delete_link(&cache->recent, link);
}

void txs_design_cache_free(txs_design_cache *cache)
{
    while (cache->recent.head != NULL) {
        drop(cache, cache->recent.head);
    }
    pthread_mutex_destroy(&cache->mutex);
    g_free(cache);
}

char *txs_design_key(const char *dataset, const json_t *request)
{
    g_autofree char *text = json_dumps(request, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strconcat(dataset, hash, NULL);
}

static int differs_from_prefix(const void *item, const void *prefix)
{
    return !g_str_has_prefix(((const entry *)item)->key, prefix);
}

GBytes *txs_design_cache_find(txs_design_cache *cache, const char *key)
{
    TXS_LOCKED(&cache->mutex);
    GList *link = g_queue_find_custom(&cache->recent, key, differs_from_prefix);
    if (link == NULL) {
        return NULL;
    }
    g_queue_unlink(&cache->recent, link);
    g_queue_push_head_link(&cache->recent, link);
    return g_bytes_ref(((entry *)link->data)->reply);
}

void txs_design_cache_add(txs_design_cache *cache, const char *key, GBytes *reply)
{
    TXS_LOCKED(&cache->mutex);
    if (g_bytes_get_size(reply) > MOST_BYTES / 4 ||
        g_queue_find_custom(&cache->recent, key, differs_from_prefix) != NULL) {
        return;
    }
    g_queue_push_head(&cache->recent,
                      g_memdup2(&(entry){g_strdup(key), g_bytes_ref(reply)}, sizeof(entry)));
    cache->bytes += g_bytes_get_size(reply);
    while (cache->bytes > MOST_BYTES) {
        drop(cache, cache->recent.tail);
    }
}

void txs_design_cache_forget(txs_design_cache *cache, const char *dataset)
{
    TXS_LOCKED(&cache->mutex);
    for (GList *link;
         (link = g_queue_find_custom(&cache->recent, dataset, differs_from_prefix)) != NULL;) {
        drop(cache, link);
    }
}
