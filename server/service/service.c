#include "server/service/service.h"

#include "server/base/lock.h"
#include "server/store/files.h"
#include "server/store/tokens.h"
#include "server/store/users.h"

#include <malloc.h>
#include <stdatomic.h>

struct txs_upkeep {
    pthread_t thread;
    bool running;
    pthread_mutex_t mutex;
    pthread_cond_t stop_asked;
    bool stopping;
    atomic_bool erasure_owed;
};

void txs_service_erase(txs_service *service, txs_control control)
{
    g_autoptr(GError) error = NULL;
    txs_blobs_sweep(service->store, control, &error);
    if (!txs_store_empty_log(service->store) || error != NULL) {
        service->upkeep->erasure_owed = true;
    }
}

static bool goes_on(void *data)
{
    txs_upkeep *upkeep = data;
    TXS_LOCKED(&upkeep->mutex);
    return !upkeep->stopping;
}

static void tidy(txs_service *service)
{
    g_autoptr(GError) error = NULL;
    txs_runner_retry_failures(service->runner);
    /* A command may have removed a user. */
    txs_runner_drop_ended(service->runner);
    txs_throttle_prune(service->throttle, g_get_monotonic_time());
    bool expired = txs_files_expire(service->store, &error);
    txs_tokens_expire(service->store, &error);
    txs_creation_keys_expire(service->store, &error);
    if (atomic_exchange(&service->upkeep->erasure_owed, false) || expired ||
        txs_blobs_await_sweep(service->store)) {
        txs_service_erase(service,
                          (txs_control){.context = service->upkeep, .checkpoint = goes_on});
    }
    if (error != NULL) {
        g_warning("%s", error->message);
    }
    /* Each thread's heap would otherwise keep the peak of the last large job. */
    malloc_trim(0);
}

/* False if the service stops first. */
static bool pause_for(txs_upkeep *upkeep, size_t seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (time_t)seconds;
    TXS_LOCKED(&upkeep->mutex);
    while (!upkeep->stopping &&
           pthread_cond_timedwait(&upkeep->stop_asked, &upkeep->mutex, &until) == 0) {
    }
    return !upkeep->stopping;
}

static void *keep_tidy(void *data)
{
    txs_service *service = data;
    do {
        tidy(service);
    } while (pause_for(service->upkeep, MIN(service->settings->upload_lifetime, 10)));
    return NULL;
}

txs_service *txs_service_open(const txs_settings *settings, void (*wake)(void *context),
                              GError **error)
{
    txs_store *store = txs_store_open(settings, TXS_STORE_DAEMON, error);
    if (store == NULL) {
        return NULL;
    }
    txs_memory_budget *budget = txs_memory_new(settings->max_memory);
    txs_service *service = g_new(txs_service, 1);
    *service = (txs_service){
        .settings = settings,
        .store = store,
        .budget = budget,
        .cache = txs_study_cache_new(store, budget, settings->cache_memory),
        .designs = txs_design_cache_new(),
        .metrics = txs_metrics_new(),
        .waiters = txs_waiters_new(wake),
        .throttle = txs_throttle_new(),
        .upkeep = g_new0(txs_upkeep, 1),
    };
    pthread_mutex_init(&service->upkeep->mutex, NULL);
    pthread_cond_init(&service->upkeep->stop_asked, NULL);
    if (txs_users_bootstrap(store, error)) {
        service->runner = txs_runner_new(store, budget, service->cache, service->waiters,
                                         service->metrics, error);
    }
    if (service->runner == NULL) {
        g_clear_pointer(&service, txs_service_close);
    }
    return service;
}

bool txs_service_start(txs_service *service, GError **error)
{
    txs_blobs_discard_staged(service->store);
    service->upkeep->erasure_owed = true;
    if (!txs_runner_start(service->runner, error)) {
        return false;
    }
    int failure = pthread_create(&service->upkeep->thread, NULL, keep_tidy, service);
    service->upkeep->running = failure == 0;
    return failure == 0 || txs_fail_system(error, failure, "start a thread");
}

void txs_service_stop(txs_service *service)
{
    txs_upkeep *upkeep = service->upkeep;
    if (upkeep->running) {
        pthread_mutex_lock(&upkeep->mutex);
        upkeep->stopping = true;
        pthread_cond_signal(&upkeep->stop_asked);
        pthread_mutex_unlock(&upkeep->mutex);
        pthread_join(upkeep->thread, NULL);
        upkeep->running = false;
    }
    if (service->runner != NULL) {
        txs_runner_stop(service->runner);
    }
}

void txs_service_close(txs_service *service)
{
    txs_service_stop(service);
    g_clear_pointer(&service->runner, txs_runner_free);
    pthread_cond_destroy(&service->upkeep->stop_asked);
    pthread_mutex_destroy(&service->upkeep->mutex);
    g_free(service->upkeep);
    txs_throttle_free(service->throttle);
    txs_waiters_free(service->waiters);
    txs_metrics_free(service->metrics);
    txs_design_cache_free(service->designs);
    txs_study_cache_free(service->cache);
    txs_memory_free(service->budget);
    txs_store_close(service->store);
    g_free(service);
}
