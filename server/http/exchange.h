/* A request as the server sees it. Private to server/http.
 *
 * intake.c    headers and body: the route, the token and the limits
 * dispatch.c  access, parsing, retries and the handler, on the route's pool
 * respond.c   the reply, with its headers; the log line */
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
    bool malformed;                      /* its body is not JSON */
    GChecksum *upload_digest;
    char *key;
    char *fingerprint;

    bool dispatched;
    bool entered; /* the gate's stages */
    bool answered;
    GError *handler_error;
    GError *conflict; /* of an awaited job, which a twin request may explain */
} txs_exchange;

const char *txs_exchange_header(const txs_exchange *exchange, const char *name);

/* Reads the headers. After this, the request has an error, a reply or a route. */
txs_exchange *txs_exchange_begin(txs_http *http, struct MHD_Connection *connection,
                                 const char *method, const char *path);

/* Whether a request that has already failed should be answered without reading its body. */
bool txs_exchange_refuses_body(const txs_exchange *exchange);

/* False once a failed request has sent more than is worth discarding. */
bool txs_exchange_receive(txs_exchange *exchange, const char *data, size_t size);

/* Authenticates the caller, again if need be. */
bool txs_exchange_authenticate(txs_exchange *exchange, GError **error);

/* Counts the request against its client, or refuses one too many. */
bool txs_exchange_admit(txs_exchange *exchange, GError **error);

/* Stops counting the request against its client. */
void txs_exchange_dismiss(txs_exchange *exchange);

void txs_exchange_free(txs_exchange *exchange);

/* Starts the handler. True if the connection is now suspended, to be resumed when it is done. */
bool txs_exchange_dispatch(txs_exchange *exchange);

/* Runs the handler of an exchange that was pushed to a pool. */
void txs_exchange_run_on_pool(void *exchange);

/* Runs what a deferred handler left to do. */
void txs_exchange_continue(txs_exchange *exchange);

enum MHD_Result txs_exchange_respond(txs_exchange *exchange);
void txs_exchange_log(const txs_exchange *exchange, bool completed);

/* Whether the request's Origin is one of --allow-origin. */
bool txs_exchange_origin_allowed(const txs_exchange *exchange);
