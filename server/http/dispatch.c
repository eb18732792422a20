#include "server/http/dispatch.h"

#include "api/base/schema.h"

#include <string.h>

/* A spec is copied for its check, and read back when it is stored. */
#define BODY_COPIES 3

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
    txs_control control = txs_request_control(request);
    g_autoptr(GBytes) text = txs_control_reserve(control, (double)request->body_size, error)
                                 ? txs_spool_read(request->raw_body, error)
                                 : NULL;
    if (text == NULL ||
        !txs_control_reserve(control, BODY_COPIES * txs_json_tree_bytes(text), error)) {
        return false;
    }
    request->body = request->body_size > 0 ? txs_json_parse(text, error) : json_object();
    exchange->malformed = request->body == NULL;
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
        g_free(exchange->fingerprint);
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

/* The token or the sharing may have been revoked during a long wait, through which a request keeps
 * only the text of its body. */
static void run_continuation(txs_exchange *exchange, GError **error)
{
    txs_request *request = &exchange->request;
    txs_handler continuation = request->continuation;
    request->continuation = NULL;
    if (txs_exchange_authenticate(exchange, error) && check_access(exchange, error) &&
        parse_body(exchange, error)) {
        continuation(request, error);
    }
}

static void forget_memory(txs_request *request)
{
    g_clear_pointer(&request->body, json_decref);
    txs_memory_give(request->service->budget, request->taken);
    request->taken = request->reserved = 0;
}

/* Undoes a handler's failure for want of memory, and waits for all that it had asked for. */
static bool wait_for_memory(txs_request *request, GError **error)
{
    size_t needed = request->reserved;
    request->short_of_memory = false;
    g_clear_error(error);
    txs_reply_clear(&request->reply);
    g_ptr_array_set_size(request->reply.headers, 0);
    forget_memory(request);
    if (!txs_memory_wait(request->service->budget, needed,
                         request->service->settings->client_timeout, txs_request_control(request),
                         error)) {
        return false;
    }
    request->taken = needed;
    return true;
}

static bool check_unread(const txs_exchange *exchange, GError **error)
{
    return exchange->client == NULL ||
           txs_gate_add_bytes(exchange->http->gate, exchange->client, TXS_REPLIES, 0) <
               TXS_MAX_REPLY_BYTES ||
           txs_refuse(error, TXS_TOO_MANY,
                      "Read or close the large replies that you have open first.");
}

static void finish_reply(txs_exchange *exchange, GError **error)
{
    txs_reply *reply = &exchange->request.reply;
    if (*error == NULL && reply->writer.buffer != NULL &&
        txs_writer_finish(&reply->writer, error) && exchange->client != NULL) {
        exchange->counted[TXS_REPLIES] = txs_reply_size(reply);
        txs_gate_add_bytes(exchange->http->gate, exchange->client, TXS_REPLIES,
                           exchange->counted[TXS_REPLIES]);
    }
    txs_writer_clear(&reply->writer);
}

/* The request's own error belongs to whoever a handler deferred to, so this one is kept apart. */
static void run_handler(txs_exchange *exchange)
{
    txs_request *request = &exchange->request;
    GError **error = &exchange->handler_error;
    txs_handler continuation = request->continuation;
    for (bool may_run = check_unread(exchange, error); may_run;
         may_run = request->short_of_memory && wait_for_memory(request, error)) {
        request->continuation = continuation;
        if (continuation != NULL) {
            run_continuation(exchange, error);
        } else {
            handle(exchange, error);
        }
    }
    finish_reply(exchange, error);
    forget_memory(request);
    txs_gate_leave(exchange->http->gate, TXS_STAGE_HANDLER);
}

void txs_exchange_run_on_pool(void *exchange)
{
    run_handler(exchange);
    txs_request_release(exchange);
}

static bool report_conflict(txs_request *request, GError **error)
{
    txs_exchange *exchange = (txs_exchange *)request;
    *error = g_error_copy(exchange->conflict);
    yield_to_twin(exchange, error);
    return *error == NULL;
}

static void on_released(txs_request *request)
{
    txs_exchange *exchange = (txs_exchange *)request;
    if (g_error_matches(request->error, TXS_ERROR, TXS_ERROR_CONFLICT)) {
        exchange->conflict = g_steal_pointer(&request->error);
        request->continuation = report_conflict;
    }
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
    if (route == NULL || request->error != NULL ||
        (request->caller.user == NULL && !txs_exchange_admit(exchange, &request->error))) {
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
    } else if (*error == NULL && request->continuation != NULL && request->reply.status == 0) {
        run_continuation(exchange, error);
    }
    finish_reply(exchange, error);
    if (g_error_matches(*error, TXS_ERROR, TXS_ERROR_CANCELLED) && *request->stopping) {
        g_clear_error(error);
        refuse_stopping(error);
    }
}
