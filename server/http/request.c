#include "server/http/request.h"

#include "server/base/peer.h"

/* The few threads that run handlers may each use this much without asking. */
#define FREE_BYTES ((size_t)1 << 20)

static bool reply_with(txs_request *request, const char *type)
{
    txs_reply_clear(&request->reply);
    request->reply.status = 200;
    request->reply.type = type;
    return true;
}

static bool add_to_reply(void *spool, const char *data, size_t size, GError **error)
{
    return txs_spool_size(spool) + size <= TXS_MAX_REPLY_BYTES
               ? txs_spool_append(spool, data, size, error)
               : txs_fail(error, TXS_ERROR_LIMIT,
                          "A reply can have at most 4 GiB. Ask for fewer taxa, subjects or times.");
}

txs_writer *txs_reply_writer(txs_request *request, const char *type)
{
    txs_reply *reply = &request->reply;
    reply_with(request, type);
    reply->spool = txs_spool_new(request->service->store, request->service->budget);
    reply->writer = txs_writer_to(add_to_reply, reply->spool, txs_request_control(request));
    return &reply->writer;
}

size_t txs_reply_size(const txs_reply *reply)
{
    return reply->spool != NULL      ? txs_spool_size(reply->spool)
           : reply->constant != NULL ? g_bytes_get_size(reply->constant)
                                     : reply->blob.size;
}

void txs_reply_clear(txs_reply *reply)
{
    txs_writer_clear(&reply->writer);
    g_clear_pointer(&reply->spool, txs_spool_free);
    g_clear_pointer(&reply->constant, g_bytes_unref);
    *reply = (txs_reply){.headers = reply->headers};
}

bool txs_reply_bytes(txs_request *request, const char *type, GBytes *content)
{
    txs_writer *writer = txs_reply_writer(request, type);
    txs_spool_append(request->reply.spool, g_bytes_get_data(content, NULL),
                     g_bytes_get_size(content), &writer->error);
    g_bytes_unref(content);
    return true;
}

bool txs_reply_json(txs_request *request, unsigned status, json_t *content)
{
    txs_write_json(txs_reply_writer(request, TXS_JSON_TYPE), content);
    request->reply.status = status;
    json_decref(content);
    return true;
}

bool txs_reply_constant(txs_request *request, const char *type, GBytes *content)
{
    reply_with(request, type);
    request->reply.constant = content;
    return true;
}

bool txs_reply_blob(txs_request *request, const char *type, txs_blob content)
{
    reply_with(request, type);
    request->reply.blob = content;
    return true;
}

bool txs_reply_empty(txs_request *request)
{
    request->reply.status = 204;
    return true;
}

bool txs_reply_page(txs_request *request, json_t *rows)
{
    size_t limit = txs_request_page(request).limit;
    json_t *next = json_array_remove(rows, limit) == 0
                       ? json_object_get(json_array_get(rows, limit - 1), "cursor")
                       : NULL;
    json_t *page = json_pack("{s:o, s:O?}", "items", rows, "next", next);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_del(json_array_get(rows, i), "cursor");
    }
    return txs_reply_json(request, 200, page);
}

bool txs_reply_created(txs_request *request, unsigned status, const char *collection,
                       const char *id)
{
    g_autofree char *location = g_strconcat(TXS_API_PREFIX "/", collection, "/", id, NULL);
    txs_reply_header(request, "Location", location);
    request->reply.status = status;
    return true;
}

void txs_reply_header(txs_request *request, const char *name, const char *value)
{
    g_ptr_array_add(request->reply.headers, g_strdup(name));
    g_ptr_array_add(request->reply.headers, g_strdup(value));
}

const char *txs_format_type(const json_t *object)
{
    return g_strcmp0(txs_json_get_text(object, "format"), "tsv") == 0
               ? "text/tab-separated-values; charset=utf-8"
               : TXS_JSON_TYPE;
}

txs_page txs_request_page(const txs_request *request)
{
    return (txs_page){txs_json_get_text(request->query, "after"),
                      txs_json_get_size(request->query, "limit")};
}

static bool is_wanted(void *context)
{
    const txs_request *request = context;
    return !*request->stopping && !txs_peer_has_left(request->socket);
}

static bool reserve(void *context, double bytes, GError **error)
{
    txs_request *request = context;
    txs_memory_budget *budget = request->service->budget;
    size_t limit = txs_memory_for_large(request->service->settings->max_memory);
    double total = (double)request->reserved + bytes;
    if (total > (double)MAX(limit, FREE_BYTES)) {
        g_autofree char *needed = g_format_size((guint64)MIN(total, 1e18));
        g_autofree char *allowed = g_format_size(limit);
        return txs_fail(error, TXS_ERROR_LIMIT,
                        "This request needs at least %s of memory, and the limit that --max-memory "
                        "sets for one is %s. Ask for less, "
                        "such as fewer taxa (a higher least prevalence, or a broader rank).",
                        needed, allowed);
    }
    request->reserved = (size_t)total;
    if (request->reserved <= MAX(request->taken, FREE_BYTES)) {
        return true;
    }
    if (!txs_memory_try(budget, request->reserved - request->taken,
                        txs_memory_claim_of(budget, request->reserved))) {
        request->short_of_memory = true;
        return txs_refuse_busy_memory(error);
    }
    request->taken = request->reserved;
    return true;
}

txs_control txs_request_control(txs_request *request)
{
    return (txs_control){.context = request, .checkpoint = is_wanted, .reserve = reserve};
}

void txs_request_defer(txs_request *request, txs_pool_name pool, txs_handler continuation)
{
    request->continuation_pool = pool;
    request->continuation = continuation;
    request->holds++;
}

void txs_request_release(void *request)
{
    txs_request *held = request;
    if (--held->holds == 0) {
        held->released(held);
    }
}

bool txs_request_move(txs_request *request, txs_pool_name pool, txs_handler continuation)
{
    txs_request_defer(request, pool, continuation);
    txs_request_release(request);
    return true;
}

static bool keep_output(void *context, const json_t *spec, txs_job_inputs inputs,
                        txs_output *output, GError **error)
{
    txs_request *request = context;
    return request->keep(request, spec, inputs, output, error);
}

static void on_job_done(void *context, const GError *error)
{
    txs_request *request = context;
    request->error = error != NULL ? g_error_copy(error) : NULL;
    txs_request_release(request);
}

bool txs_request_await(txs_request *request, const json_t *spec, txs_output_keeper keep,
                       txs_pool_name pool, txs_handler continuation, GError **error)
{
    request->keep = keep;
    txs_request_defer(request, pool, continuation);
    if (!txs_runner_await(request->service->runner, request->caller.user, spec,
                          txs_request_control(request),
                          (txs_awaiter){request, is_wanted, keep_output, on_job_done}, error)) {
        request->continuation = NULL;
        txs_request_release(request);
        return false;
    }
    return true;
}
