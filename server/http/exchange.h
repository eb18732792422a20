/* A request as the server sees it. Private to server/http, where server.c takes it through
 * intake.h, dispatch.h and respond.h in turn. */
#pragma once

#include "server/base/pool.h"
#include "server/http/gate.h"
#include "server/http/routes.h"
#include "server/http/watchdog.h"

#include <microhttpd.h>
#include <netinet/in.h>

typedef struct txs_http {
    txs_service *service;
    txs_gate *gate;
    txs_watchdog *watchdog;
    txs_pool *pools[TXS_NUM_POOLS];
    char **origins;
    char *url;
    int listener;
    char *tls_cert;
    char *tls_key;
    struct MHD_Daemon *daemon;
} txs_http;

typedef struct {
    txs_request request; /* first, so that a request leads to its exchange */
    txs_http *http;
    struct MHD_Connection *connection;
    const char *method; /* one of the program's own texts */
    const txs_route *route;
    gint64 began;
    char address[INET6_ADDRSTRLEN];
    char *source;

    const char *client;                  /* under which the gate admitted it, or NULL */
    size_t counted[TXS_NUM_SPOOL_KINDS]; /* at the gate */
    bool misframed; /* its headers leave open where it ends, or whom it is for */
    bool malformed; /* its body is not JSON */
    GChecksum *upload_digest;
    char *key;
    char *fingerprint;

    bool received;
    bool dispatched;
    bool entered; /* the gate's stages */
    bool answered;
    GError *handler_error;
    GError *conflict; /* of an awaited job, which a twin request may explain */
} txs_exchange;

const char *txs_exchange_header(const txs_exchange *exchange, const char *name);

/* Authenticates the caller, again if need be. */
bool txs_exchange_authenticate(txs_exchange *exchange, GError **error);

/* Counts the request against its client, or refuses one too many. */
bool txs_exchange_admit(txs_exchange *exchange, GError **error);

/* Stops counting the request against its client. */
void txs_exchange_dismiss(txs_exchange *exchange);

void txs_exchange_free(txs_exchange *exchange);

/* Whether the request's Origin is one of --allow-origin. */
bool txs_exchange_origin_allowed(const txs_exchange *exchange);
