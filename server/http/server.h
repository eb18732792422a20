/* The HTTP server.
 *
 * Its own threads only move bytes and read single rows. Whatever parses, computes or writes runs on
 * a pool while the connection is suspended, and a long poll holds no thread at all. */
#pragma once

#include "server/service/service.h"

typedef struct txs_http txs_http;

/* Checks the settings and takes the port, but answers nothing yet. */
txs_http *txs_http_new(const txs_settings *settings, GError **error);

/* Borrows the service, whose waiters must be woken by txs_http_wake. */
bool txs_http_start(txs_http *http, txs_service *service, GError **error);
void txs_http_wake(void *waiter);

const char *txs_http_url(const txs_http *http);

/* Ends the waits and drops the clients whose time is up. Call it several times a second. */
void txs_http_tick(txs_http *http);

/* Answers the requests under way, and stops the service's work in between. */
void txs_http_stop(txs_http *http);
void txs_http_free(txs_http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_http, txs_http_free)
