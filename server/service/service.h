/* The parts of the daemon that lie below HTTP, and the thread that keeps them tidy. */
#pragma once

#include "server/service/design_cache.h"
#include "server/service/runner.h"
#include "server/service/throttle.h"

typedef struct txs_upkeep txs_upkeep;

typedef struct {
    const txs_settings *settings;
    txs_store *store;
    txs_memory_budget *budget;
    txs_study_cache *cache;
    txs_design_cache *designs;
    txs_metrics *metrics;
    txs_waiters *waiters;
    txs_throttle *throttle;
    txs_runner *runner;
    txs_upkeep *upkeep;
} txs_service;

/* Opens the data folder. Borrows the settings; `wake` is that of the waiters. */
txs_service *txs_service_open(const txs_settings *settings, void (*wake)(void *context),
                              GError **error);
bool txs_service_start(txs_service *service, GError **error);

/* Ends all work in the background. The store stays open. */
void txs_service_stop(txs_service *service);
void txs_service_close(txs_service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_service, txs_service_close)

/* Erases from the disk what has been deleted. What cannot be erased now, or not before the
 * control is cancelled, is erased soon. */
void txs_service_erase(txs_service *service, txs_control control);
