#include "server/http/respond.h"

#include "server/base/log.h"

enum {
    USUAL_RETRY_SECONDS = 5
};

static const struct {
    const char *name;
    const char *value;
} standing_headers[] = {
    {"Content-Security-Policy",
     "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
};

static bool reply_with_problem(txs_exchange *exchange)
{
    txs_request *request = &exchange->request;
    json_t *problem = txs_problem_for(request->error);
    if (exchange->malformed) {
        json_object_set_new(problem, "status", json_integer(TXS_BAD_REQUEST));
        json_object_set_new(problem, "title", json_string("Bad Request"));
    }
    unsigned status = (unsigned)txs_json_get_size(problem, "status");
    if (status == TXS_UNAUTHORIZED) {
        txs_reply_header(request, "WWW-Authenticate", "Bearer");
    } else if (status == TXS_TOO_MANY || status == TXS_UNAVAILABLE) {
        g_autofree char *seconds = g_strdup_printf(
            "%u", request->retry_after > 0 ? request->retry_after : USUAL_RETRY_SECONDS);
        txs_reply_header(request, "Retry-After", seconds);
    }
    txs_writer *writer = txs_reply_writer(request, "application/problem+json");
    writer->control = (txs_control){0};
    request->reply.status = status;
    txs_write_json(writer, problem);
    json_decref(problem);
    g_autoptr(GError) error = NULL;
    bool written = txs_writer_finish(writer, &error);
    txs_writer_clear(writer);
    return written;
}

static ssize_t read_content(void *context, uint64_t start, char *buffer, size_t capacity)
{
    const txs_reply *reply = context;
    size_t size = MIN(capacity, txs_reply_size(reply) - start);
    g_autoptr(GError) error = NULL;
    bool read = reply->spool != NULL
                    ? txs_spool_read_part(reply->spool, start, buffer, size, &error)
                    : txs_blob_read_part(reply->blob, start, buffer, size, &error);
    return read ? (ssize_t)size : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* Takes the reference. */
static struct MHD_Response *response_of(GBytes *bytes)
{
    return MHD_create_response_from_buffer_with_free_callback_cls(
        g_bytes_get_size(bytes), (void *)g_bytes_get_data(bytes, NULL),
        (MHD_ContentReaderFreeCallback)g_bytes_unref, bytes);
}

/* The reply lives until libmicrohttpd has reported the request's end. */
static struct MHD_Response *make_response(txs_reply *reply)
{
    size_t size = txs_reply_size(reply);
    g_autoptr(GError) error = NULL;
    if (size == 0) {
        return MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    }
    if (reply->constant != NULL) {
        return response_of(g_bytes_ref(reply->constant));
    }
    /* A buffer goes out in one packet with the headers. */
    if (reply->spool != NULL && size <= TXS_SPOOL_MEMORY) {
        return response_of(txs_spool_read(reply->spool, &error));
    }
    return MHD_create_response_from_callback(size, MIN(size, TXS_CONNECTION_BYTES), read_content,
                                             reply, NULL);
}

static void add_headers(const txs_exchange *exchange, struct MHD_Response *response)
{
    const txs_reply *reply = &exchange->request.reply;
    for (guint i = 0; i < reply->headers->len; i += 2) {
        MHD_add_response_header(response, reply->headers->pdata[i], reply->headers->pdata[i + 1]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(standing_headers); i++) {
        MHD_add_response_header(response, standing_headers[i].name, standing_headers[i].value);
    }
    if (reply->type != NULL) {
        MHD_add_response_header(response, "Content-Type", reply->type);
    }
    if (MHD_get_response_header(response, "Cache-Control") == NULL) {
        MHD_add_response_header(response, "Cache-Control", "no-store");
    }
    if (exchange->http->origins[0] != NULL) {
        MHD_add_response_header(response, "Vary", "Origin");
    }
    if (txs_exchange_origin_allowed(exchange)) {
        MHD_add_response_header(response, "Access-Control-Allow-Origin",
                                txs_exchange_header(exchange, "Origin"));
        MHD_add_response_header(response, "Access-Control-Expose-Headers",
                                "Location, Retry-After, Content-Disposition, Idempotent-Replayed");
    }
}

enum MHD_Result txs_exchange_respond(txs_exchange *exchange)
{
    if (exchange->request.error != NULL && !reply_with_problem(exchange)) {
        return MHD_NO;
    }
    struct MHD_Response *response = make_response(&exchange->request.reply);
    if (response == NULL) {
        return MHD_NO;
    }
    add_headers(exchange, response);
    enum MHD_Result queued =
        MHD_queue_response(exchange->connection, exchange->request.reply.status, response);
    MHD_destroy_response(response);
    return queued;
}

/* The line has the route's pattern, and an id only if it named something. So neither a secret
 * pasted into a URL nor a file's name can reach the log. */
void txs_exchange_log(const txs_exchange *exchange, bool completed)
{
    const txs_request *request = &exchange->request;
    const char *route = exchange->route != NULL ? exchange->route->path : "other";
    unsigned status = request->reply.status;
    double seconds = (double)(g_get_monotonic_time() - exchange->began) / G_USEC_PER_SEC;
    txs_metrics_count_request(request->service->metrics, exchange->method, route, status, seconds);
    json_t *fields =
        json_pack("{s:s, s:s, s:s*, s:i, s:f, s:s*, s:s*, s:s}", "method", exchange->method,
                  "route", route, "id", request->error == NULL && status != 0 ? request->id : NULL,
                  "status", (int)status, "seconds", seconds, "user", request->caller.name,
                  "user_id", request->caller.user, "client", exchange->address);
    if (!completed) {
        json_object_set_new(fields, "aborted", json_true());
    }
    if (status >= 500 && request->error != NULL) {
        g_autofree char *message = g_utf8_make_valid(request->error->message, -1);
        json_object_set_new(fields, "error", json_string(message));
    }
    txs_log("request", fields);
}
