#include "server/http/server.h"

#include "server/http/dispatch.h"
#include "server/http/intake.h"
#include "server/http/listener.h"
#include "server/http/respond.h"

#include <string.h>
#include <unistd.h>

enum {
    HTTP_THREADS = 2,
    /* Accepted beyond the limit, each to take the place of an idle one. */
    SPARE_CONNECTIONS = 64,
    SECONDS_TO_SEND_AT_STOP = 2,
};

static const struct {
    int threads;
    int per_user;
} pool_sizes[TXS_NUM_POOLS] = {
    [TXS_POOL_STORE] = {4, 2}, [TXS_POOL_BULK] = {3, 2},    [TXS_POOL_CHECK] = {32, 2},
    [TXS_POOL_VIEW] = {32, 2}, [TXS_POOL_DESIGN] = {32, 2}, [TXS_POOL_PASSWORD] = {1, 1},
};

static txs_watch *watch_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **watch,
                          enum MHD_ConnectionNotificationCode event)
{
    txs_http *http = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *watch = txs_watchdog_add(
            http->watchdog,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else {
        txs_watchdog_remove(http->watchdog, *watch);
    }
}

static void mark_answered(txs_exchange *exchange)
{
    if (exchange->entered && !exchange->answered) {
        txs_gate_leave(exchange->http->gate, TXS_STAGE_REPLY);
    }
    exchange->answered = true;
}

static enum MHD_Result answer(txs_exchange *exchange)
{
    txs_watch_pause(watch_of(exchange->connection));
    txs_exchange_continue(exchange);
    mark_answered(exchange);
    if (g_error_matches(exchange->request.error, TXS_ERROR, TXS_ERROR_CANCELLED)) {
        return MHD_NO; /* the client has left */
    }
    /* A client that has its reply may send the next request at once, and must find room. A large
     * reply holds disk for as long as it is being read, so it counts until then. */
    if (txs_reply_size(&exchange->request.reply) <= TXS_CONNECTION_BYTES) {
        txs_exchange_dismiss(exchange);
    }
    return txs_exchange_respond(exchange);
}

/* Called with the headers, with each piece of the body, at its end, and again after a resume. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    txs_exchange *exchange = *state;
    if (exchange == NULL) {
        txs_watch_restart(watch_of(connection));
        *state = exchange = txs_exchange_begin(context, connection, method, path, version);
        if (exchange->request.caller.user != NULL) {
            txs_watch_protect(watch_of(connection));
        }
        return txs_exchange_refuses_body(exchange) ? answer(exchange) : MHD_YES;
    }
    if (*size > 0) {
        txs_watch_credit(watch_of(connection), *size);
        bool wanted = txs_exchange_receive(exchange, data, *size);
        *size = 0;
        return wanted ? MHD_YES : MHD_NO;
    }
    txs_watch_pause(watch_of(connection));
    /* A connection that is suspended at once is read again when it resumes, and libmicrohttpd 0.9
     * then closes one whose client has finished sending. After this call it has stopped reading. */
    if (!exchange->received) {
        exchange->received = true;
        return MHD_YES;
    }
    if (!exchange->dispatched && txs_exchange_dispatch(exchange)) {
        return MHD_YES;
    }
    return answer(exchange);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode outcome)
{
    txs_http *http = context;
    txs_exchange *exchange = g_steal_pointer(state);
    txs_watch_restart(watch_of(connection));
    if (exchange == NULL) {
        return;
    }
    bool entered = exchange->entered;
    g_assert(exchange->request.holds <= 1);
    mark_answered(exchange);
    txs_exchange_log(exchange, outcome == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    txs_exchange_free(exchange);
    if (entered) {
        txs_gate_leave(http->gate, TXS_STAGE_SENDING);
    }
}

void txs_http_wake(void *waiter)
{
    txs_request_release(waiter);
}

/* Browsers send an origin in lower case and without a path. */
static char **parse_origins(const char *list, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(list != NULL ? list : "", -1);
    char **origins = g_strsplit(lower, ",", -1);
    for (char **origin = origins; *origin != NULL; origin++) {
        if (g_str_has_suffix(g_strstrip(*origin), "/")) {
            (*origin)[strlen(*origin) - 1] = '\0';
        }
        if (!g_regex_match_simple("^(\\*|https?://[a-z0-9.:\\[\\]_-]+)$", *origin, 0, 0)) {
            txs_fail(error, TXS_ERROR_INVALID,
                     "--allow-origin takes origins such as https://dashboard.example.org:8443, "
                     "with no path, or *. \"%s\" is not one.",
                     *origin);
        }
    }
    return origins;
}

txs_http *txs_http_new(const txs_settings *settings, GError **error)
{
    txs_http *http = g_new0(txs_http, 1);
    http->listener = -1;
    http->gate = txs_gate_new(settings->max_requests);
    http->origins = parse_origins(settings->allow_origin, error);
    if (*error == NULL && settings->tls_cert != NULL &&
        g_file_get_contents(settings->tls_cert, &http->tls_cert, NULL, error)) {
        g_file_get_contents(settings->tls_key, &http->tls_key, NULL, error);
    }
    if (*error == NULL) {
        http->listener = txs_listener_open(settings, &http->url, error);
    }
    if (*error != NULL) {
        g_clear_pointer(&http, txs_http_free);
    }
    return http;
}

bool txs_http_start(txs_http *http, txs_service *service, GError **error)
{
    const txs_settings *settings = service->settings;
    http->service = service;
    http->watchdog = txs_watchdog_new(settings, service->budget);
    for (size_t i = 0; i < TXS_NUM_POOLS; i++) {
        http->pools[i] =
            txs_pool_new(txs_exchange_run_on_pool, pool_sizes[i].threads, pool_sizes[i].per_user);
    }
    bool secure = http->tls_cert != NULL;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, http->listener, NULL},
        {MHD_OPTION_THREAD_POOL_SIZE, HTTP_THREADS, NULL},
        {MHD_OPTION_CONNECTION_LIMIT,
         (intptr_t)txs_watchdog_capacity(http->watchdog) + SPARE_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)settings->client_timeout, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, TXS_CONNECTION_BYTES, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, http},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, http},
        {secure ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, http->tls_cert},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, http->tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME;
    http->daemon = MHD_start_daemon(flags | (secure ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request,
                                    http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    http->listener = -1; /* libmicrohttpd closes it */
    return http->daemon != NULL ||
           txs_fail(error, TXS_ERROR_INTERNAL, "Cannot start the HTTP server.%s",
                    secure ? " Check that --tls-cert and --tls-key are PEM files that belong "
                             "together, and that the key has no passphrase."
                           : "");
}

const char *txs_http_url(const txs_http *http)
{
    return http->url;
}

void txs_http_tick(txs_http *http)
{
    txs_waiters_tick(http->service->waiters);
    txs_runner_tick(http->service->runner);
    txs_watchdog_tick(http->watchdog);
}

void txs_http_stop(txs_http *http)
{
    txs_gate_close(http->gate);
    txs_waiters_close(http->service->waiters);
    txs_gate_drain(http->gate, TXS_STAGE_HANDLER, 0);
    txs_service_stop(http->service);
    /* libmicrohttpd aborts if it is stopped with a connection suspended. */
    txs_gate_drain(http->gate, TXS_STAGE_REPLY, 0);
    txs_gate_drain(http->gate, TXS_STAGE_SENDING, SECONDS_TO_SEND_AT_STOP);
    for (size_t i = 0; i < TXS_NUM_POOLS; i++) {
        g_clear_pointer(&http->pools[i], txs_pool_free);
    }
    g_clear_pointer(&http->daemon, MHD_stop_daemon);
}

void txs_http_free(txs_http *http)
{
    if (http->listener >= 0) {
        close(http->listener);
    }
    g_clear_pointer(&http->watchdog, txs_watchdog_free);
    txs_gate_free(http->gate);
    g_strfreev(http->origins);
    g_free(http->tls_cert);
    g_free(http->tls_key);
    g_free(http->url);
    g_free(http);
}
