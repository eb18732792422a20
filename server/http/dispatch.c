#include "api/base/schema.h"
#include "server/http/exchange.h"

#include <string.h>

static bool refuse_stopping(GError **error)
{
    return txs_refuse(error, TXS_UNAVAILABLE, "The server is stopping. Try again soon.");
}

static bool check_access(const txs_exchange *exchange, GError **error)
{
    const txs_route *route = exchange->route;
    const txs_request *request = &exchange->request;
    if (route->object == TXS_NO_OBJECT) {
        return true;
    }
    g_autoptr(txs_db) db = txs_store_reader(request->service->store, error);
    return txs_access_check(db, request->caller.user, route->right, route->object, request->id,
                            error);
}

static bool parse_body(txs_exchange *exchange, GError **error)
{
    const char *schema = exchange->route->body;
    txs_request *request = &exchange->request;
    if (schema == NULL || strcmp(schema, TXS_RAW_BODY) == 0) {
        return true;
    }
    g_autoptr(GBytes) text =
        g_bytes_new_static(exchange->json_text->data, exchange->json_text->len);
    request->body = request->body_size > 0 ? txs_json_parse(text, error) : json_object();
    return request->body != NULL &&
           (exchange->route->checks_body || txs_schema_apply(schema, request->body, "", error));
}

/* What makes two requests the same. A fast hash of a password must not be stored. */
static char *fingerprint(const txs_exchange *exchange)
{
    const txs_request *request = &exchange->request;
    g_autoptr(json_t) body = json_copy(request->body);
    json_object_del(body, "password");
    const char *digest =
        exchange->upload_digest != NULL ? g_checksum_get_string(exchange->upload_digest) : NULL;
    g_autoptr(json_t) parts = json_pack("[s, b, O, O?, s?]", exchange->route->path,
                                        request->prefers_async, request->query, body, digest);
    g_autofree char *text = json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* True if an earlier request with the same key settles this one, with a reply or an error. */
static bool replay(txs_exchange *exchange, GError **error)
{
    txs_request *request = &exchange->request;
    char *made = txs_creation_recall(request->service->store, &request->creator, error);
    if (made != NULL) {
        g_free(request->id);
        request->id = made;
        txs_reply_header(request, "Idempotent-Replayed", "true");
        exchange->route->replay(request, error);
    }
    return made != NULL || *error != NULL;
}

/* A request that lost the race against its twin gets the twin's reply. */
static void yield_to_twin(txs_exchange *exchange, GError **error)
{
    g_autoptr(GError) other = NULL;
    if (exchange->fingerprint != NULL && g_error_matches(*error, TXS_ERROR, TXS_ERROR_CONFLICT) &&
        replay(exchange, &other)) {
        g_clear_error(error);
        *error = g_steal_pointer(&other);
    }
}

static void handle(txs_exchange *exchange, GError **error)
{
    txs_request *request = &exchange->request;
    if (*request->stopping) {
        refuse_stopping(error);
        return;
    }
    if (!check_access(exchange, error) || !parse_body(exchange, error)) {
        return;
    }
    if (exchange->key != NULL) {
        exchange->fingerprint = fingerprint(exchange);
        request->creator.fingerprint = exchange->fingerprint;
        if (replay(exchange, error)) {
            return;
        }
    }
    if (!exchange->route->handler(request, error)) {
        yield_to_twin(exchange, error);
    }
}

/* The token or the sharing may have been revoked during a long wait. */
static void run_continuation(txs_exchange *exchange, GError **error)
{
    txs_request *request = &exchange->request;
    txs_handler continuation = request->continuation;
    request->continuation = NULL;
    if (txs_exchange_authenticate(exchange, error) && check_access(exchange, error)) {
        continuation(request, error);
    }
}

/* The request's own error belongs to whoever a handler deferred to, so this one is kept apart. */
static void run_handler(txs_exchange *exchange)
{
    if (exchange->request.continuation != NULL) {
        run_continuation(exchange, &exchange->handler_error);
    } else {
        handle(exchange, &exchange->handler_error);
    }
    txs_gate_leave(exchange->http->gate, TXS_STAGE_HANDLER);
}

void txs_exchange_run_on_pool(void *exchange)
{
    run_handler(exchange);
    txs_request_release(exchange);
}

static void on_released(txs_request *request)
{
    txs_exchange *exchange = (txs_exchange *)request;
    if (request->continuation != NULL && request->continuation_pool != TXS_NO_POOL &&
        request->error == NULL && exchange->handler_error == NULL &&
        (txs_gate_enter_again(exchange->http->gate) || refuse_stopping(&request->error))) {
        request->holds = 1;
        txs_pool_push(exchange->http->pools[request->continuation_pool], exchange->client,
                      exchange);
    } else {
        MHD_resume_connection(exchange->connection);
    }
}

bool txs_exchange_dispatch(txs_exchange *exchange)
{
    txs_request *request = &exchange->request;
    const txs_route *route = exchange->route;
    exchange->dispatched = true;
    if (route == NULL || request->error != NULL) {
        return false;
    }
    exchange->entered = txs_gate_enter(exchange->http->gate);
    if (!exchange->entered) {
        return refuse_stopping(&request->error);
    }
    request->holds = 1;
    request->released = on_released;
    if (route->pool != TXS_NO_POOL) {
        MHD_suspend_connection(exchange->connection);
        txs_pool_push(exchange->http->pools[route->pool], exchange->client, exchange);
        return true;
    }
    run_handler(exchange);
    if (request->continuation == NULL) {
        return false;
    }
    MHD_suspend_connection(exchange->connection);
    txs_request_release(request);
    return true;
}

void txs_exchange_continue(txs_exchange *exchange)
{
    txs_request *request = &exchange->request;
    GError **error = &request->error;
    /* Reading the count orders this thread after all that held the request. */
    g_assert(request->holds <= 1);
    if (exchange->handler_error != NULL) {
        g_clear_error(error);
        *error = g_steal_pointer(&exchange->handler_error);
    } else if (*error != NULL) {
        yield_to_twin(exchange, error);
    } else if (request->continuation != NULL && request->reply.status == 0) {
        run_continuation(exchange, error);
    }
    if (g_error_matches(*error, TXS_ERROR, TXS_ERROR_CANCELLED) && *request->stopping) {
        g_clear_error(error);
        refuse_stopping(error);
    }
}
