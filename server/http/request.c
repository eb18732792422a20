#include "server/http/request.h"

bool txs_reply_bytes(txs_request *request, const char *type, GBytes *content)
{
    request->reply.status = 200;
    request->reply.type = type;
    request->reply.bytes = content;
    return true;
}

bool txs_reply_json(txs_request *request, unsigned status, json_t *content)
{
    txs_reply_bytes(request, TXS_JSON_TYPE, txs_json_dump(content));
    request->reply.status = status;
    json_decref(content);
    return true;
}

bool txs_reply_blob(txs_request *request, const char *type, txs_blob content)
{
    request->reply.blob = content;
    return txs_reply_bytes(request, type, NULL);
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

txs_control txs_request_control(txs_request *request)
{
    return (txs_control){.context = request, .checkpoint = is_wanted};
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
                          (txs_awaiter){request, is_wanted, keep_output, on_job_done}, error)) {
        txs_request_release(request);
        return false;
    }
    return true;
}
