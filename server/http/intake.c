#include "server/http/intake.h"

#include "server/base/peer.h"
#include "server/http/front_end.h"
#include "server/http/query.h"

#include <gio/gio.h>
#include <netdb.h>
#include <string.h>

/* Many clients read no reply until they have sent the whole body, so this much of a refused one is
 * read and dropped. No reply can be sent in the middle of a body, so one that a user has begun is
 * read for much longer. */
#define MAX_DISCARDED ((size_t)64 << 20)
#define MAX_DISCARDED_FOR_USERS ((size_t)64 << 30)
/* A sign-in with every character escaped. */
#define MAX_ANONYMOUS_BODY ((size_t)16 << 10)

typedef struct {
    const char *name;
    GPtrArray *items;
} list_reader;

static enum MHD_Result read_list_line(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                      const char *name, const char *value)
{
    list_reader *reader = context;
    g_auto(GStrv) items =
        g_strsplit(g_ascii_strcasecmp(name, reader->name) == 0 ? value : "", ",", -1);
    for (char **item = items; *item != NULL; item++) {
        (*item)[strcspn(*item, ";")] = '\0';
        if (*g_strstrip(*item) != '\0') {
            g_ptr_array_add(reader->items, g_ascii_strdown(*item, -1));
        }
    }
    return MHD_YES;
}

/* The items of a header that is a list, from all its lines, in lower case and without parameters.
 */
static GPtrArray *header_list(const txs_exchange *exchange, const char *name)
{
    list_reader reader = {name, g_ptr_array_new_with_free_func(g_free)};
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, read_list_line, &reader);
    return reader.items;
}

/* A proxy on this machine adds the address of its client last. Anything before that, the client
 * wrote itself. Only with TLS of its own does the daemon face other machines' clients directly. */
static char *find_source(const txs_exchange *exchange)
{
    g_autoptr(GPtrArray) hops = header_list(exchange, "X-Forwarded-For");
    g_autoptr(GInetAddress) peer = g_inet_address_new_from_string(exchange->address);
    bool is_local = peer != NULL && txs_address_is_loopback(peer);
    if (is_local && hops->len > 0 && g_hostname_is_ip_address(hops->pdata[hops->len - 1])) {
        return g_ptr_array_steal_index(hops, hops->len - 1);
    }
    return g_strdup(is_local || exchange->http->tls_cert == NULL ? TXS_HIDDEN_SOURCE
                                                                 : exchange->address);
}

static size_t announced_size(const txs_exchange *exchange)
{
    const char *length = txs_exchange_header(exchange, "Content-Length");
    return length != NULL ? g_ascii_strtoull(length, NULL, 10) : 0;
}

static bool takes_upload(const txs_exchange *exchange)
{
    return g_strcmp0(exchange->route->body, TXS_RAW_BODY) == 0;
}

static const char *known_method(const char *method)
{
    static const char *const methods[] = {"GET",   "HEAD",   "POST",    "PUT",
                                          "PATCH", "DELETE", "OPTIONS", NULL};
    gssize row = txs_find_name(methods, method);
    return row >= 0 ? methods[row] : "other";
}

static bool reply_to_preflight(txs_exchange *exchange, const char *methods, GError **error)
{
    txs_request *request = &exchange->request;
    if (txs_exchange_header(exchange, "Origin") != NULL && !txs_exchange_origin_allowed(exchange)) {
        return txs_refuse(error, TXS_FORBIDDEN,
                          "Pages of this origin may not call the API. The administrator can list "
                          "it in --allow-origin.");
    }
    txs_reply_header(request, "Access-Control-Allow-Methods", methods);
    txs_reply_header(request, "Access-Control-Allow-Headers",
                     "Authorization, Content-Type, Idempotency-Key, Prefer");
    txs_reply_header(request, "Access-Control-Max-Age", "600");
    return txs_reply_empty(request);
}

static void find_route(txs_exchange *exchange, const char *path, GError **error)
{
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    g_autoptr(GString) allowed = g_string_new(NULL);
    if (!g_str_has_prefix(path, TXS_API_PREFIX "/")) {
        if (strcmp(method, "GET") == 0) {
            txs_front_end_reply(&exchange->request, path,
                                txs_exchange_header(exchange, "If-None-Match"), error);
        } else {
            txs_fail(error, TXS_ERROR_NOT_FOUND, "The API is under " TXS_API_PREFIX ".");
        }
        return;
    }
    for (const txs_route *route = txs_routes; route->method != NULL; route++) {
        g_autofree char *id = NULL;
        if (!txs_route_matches(route, path + strlen(TXS_API_PREFIX), &id)) {
            continue;
        }
        if (strcmp(route->method, method) == 0) {
            exchange->route = route;
            exchange->request.id = g_steal_pointer(&id);
            return;
        }
        g_string_append_printf(allowed, "%s%s%s", allowed->len > 0 ? ", " : "", route->method,
                               strcmp(route->method, "GET") == 0 ? ", HEAD" : "");
    }
    if (allowed->len == 0) {
        txs_fail(error, TXS_ERROR_NOT_FOUND,
                 "There is no such route. " TXS_API_PREFIX "/openapi.json lists them all.");
        return;
    }
    txs_reply_header(&exchange->request, "Allow", allowed->str);
    if (strcmp(method, "OPTIONS") == 0) {
        reply_to_preflight(exchange, allowed->str, error);
    } else {
        txs_refuse(error, TXS_METHOD_NOT_ALLOWED, "This path takes %s.", allowed->str);
    }
}

static bool check_audience(const txs_exchange *exchange, GError **error)
{
    const txs_caller *caller = &exchange->request.caller;
    txs_audience audience = exchange->route->audience;
    if (audience >= TXS_WRITERS && caller->read_only) {
        return txs_refuse(error, TXS_FORBIDDEN, "This token is read-only.");
    }
    return audience != TXS_ADMINISTRATORS || caller->admin ||
           txs_refuse(error, TXS_FORBIDDEN, "Only an administrator can do that.");
}

static bool read_key(txs_exchange *exchange, GError **error)
{
    const char *key = txs_exchange_header(exchange, "Idempotency-Key");
    if (key == NULL || exchange->route->replay == NULL) {
        return true;
    }
    exchange->key = g_strdup(key);
    return (*key != '\0' && strlen(key) <= 255 && g_str_is_ascii(key)) ||
           txs_add_fault(error, TXS_FIELD("Idempotency-Key"), "invalid_value",
                         "An Idempotency-Key has 1 to 255 ASCII characters.");
}

static bool check_size(const txs_exchange *exchange, size_t size, GError **error)
{
    const txs_settings *settings = exchange->request.service->settings;
    size_t limit = takes_upload(exchange) ? settings->max_upload
                   : exchange->route->audience == TXS_ANYONE
                       ? MIN(settings->max_request, MAX_ANONYMOUS_BODY)
                       : settings->max_request;
    if (size <= limit) {
        return true;
    }
    g_autofree char *text = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return takes_upload(exchange)
               ? txs_fail(error, TXS_ERROR_LIMIT,
                          "An upload can have at most %s. A table may be sent gzipped.", text)
               : txs_fail(error, TXS_ERROR_LIMIT,
                          "A request's body can have at most %s. Tables go to POST /files.", text);
}

static bool begin_upload(txs_exchange *exchange, GError **error)
{
    txs_request *request = &exchange->request;
    const char *type = txs_exchange_header(exchange, "Content-Type");
    if (type != NULL && g_ascii_strncasecmp(type, "multipart/", strlen("multipart/")) == 0) {
        return txs_refuse(error, TXS_UNSUPPORTED_MEDIA,
                          "Send the file itself as the body, not a form. With curl, that is "
                          "--data-binary @FILE in place of -F.");
    }
    /* A retry needs no room, so one that may be a retry is judged once its body is known. */
    if (exchange->key != NULL) {
        exchange->upload_digest = g_checksum_new(G_CHECKSUM_SHA256);
        return true;
    }
    return txs_storage_precheck(request->service->store, request->caller.user,
                                announced_size(exchange), error);
}

static bool check_encoding(txs_exchange *exchange, GError **error)
{
    g_autoptr(GPtrArray) codings = header_list(exchange, "Content-Encoding");
    for (guint i = 0; i < codings->len && exchange->route->body != NULL; i++) {
        if (strcmp(codings->pdata[i], "identity") != 0) {
            txs_reply_header(&exchange->request, "Accept-Encoding", "identity");
            return txs_refuse(
                error, TXS_UNSUPPORTED_MEDIA,
                "The server does not undo a Content-Encoding. Send JSON as it is, and a "
                "gzipped table without that header.");
        }
    }
    return true;
}

static bool read_headers(txs_exchange *exchange, GError **error)
{
    txs_request *request = &exchange->request;
    /* A sign-in counts only once it is whole, or stalled ones would fill their address's share. */
    if (!txs_exchange_authenticate(exchange, error) || !check_audience(exchange, error) ||
        (request->caller.user != NULL && !txs_exchange_admit(exchange, error)) ||
        !read_key(exchange, error) || !check_size(exchange, announced_size(exchange), error) ||
        !check_encoding(exchange, error)) {
        return false;
    }
    g_autoptr(GPtrArray) preferences = header_list(exchange, "Prefer");
    request->prefers_async =
        g_ptr_array_find_with_equal_func(preferences, "respond-async", g_str_equal, NULL);
    request->creator = (txs_creator){.user = request->caller.user, .key = exchange->key};
    if (exchange->route->body != NULL) {
        request->raw_body = txs_spool_new(request->service->store,
                                          takes_upload(exchange) ? NULL : request->service->budget);
    }
    request->query = txs_query_read(exchange->connection, exchange->route->query, error);
    return request->query != NULL && (!takes_upload(exchange) || begin_upload(exchange, error));
}

/* Where a proxy and the server could disagree on a request's end or its host, RFC 9112 has it
 * refused, and the connection closed. */
static bool check_framing(txs_exchange *exchange, const char *version, GError **error)
{
    g_autoptr(GPtrArray) hosts = header_list(exchange, "Host");
    g_autoptr(GPtrArray) lengths = header_list(exchange, "Content-Length");
    bool conflict = lengths->len > 0 && txs_exchange_header(exchange, "Transfer-Encoding") != NULL;
    for (guint i = 1; i < lengths->len; i++) {
        conflict |= strcmp(lengths->pdata[i], lengths->pdata[0]) != 0;
    }
    if (conflict) {
        txs_refuse(error, TXS_BAD_REQUEST, "The headers give the body more than one length.");
    } else if (hosts->len > 1 || (txs_exchange_header(exchange, "Host") == NULL &&
                                  strcmp(version, MHD_HTTP_VERSION_1_0) != 0)) {
        txs_refuse(error, TXS_BAD_REQUEST, "A request needs exactly one Host header.");
    }
    exchange->misframed = *error != NULL;
    return !exchange->misframed;
}

/* A target may be a whole URL, as a client would send it to a proxy. */
static const char *path_of(const char *target)
{
    bool is_url = *target != '/' && g_regex_match_simple("^https?://", target, G_REGEX_CASELESS, 0);
    const char *path = is_url ? strchr(strstr(target, "//") + 2, '/') : target;
    return path != NULL ? path : "/";
}

txs_exchange *txs_exchange_begin(txs_http *http, struct MHD_Connection *connection,
                                 const char *method, const char *target, const char *version)
{
    txs_exchange *exchange = g_new0(txs_exchange, 1);
    exchange->http = http;
    exchange->connection = connection;
    exchange->method = known_method(method);
    exchange->began = g_get_monotonic_time();
    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), exchange->address, sizeof exchange->address, NULL, 0,
        NI_NUMERICHOST);

    txs_request *request = &exchange->request;
    request->service = http->service;
    request->source = exchange->source = find_source(exchange);
    request->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    request->stopping = txs_gate_closed(http->gate);
    request->reply.headers = g_ptr_array_new_with_free_func(g_free);
    if (check_framing(exchange, version, &request->error)) {
        find_route(exchange, path_of(target), &request->error);
    }
    if (exchange->route != NULL) {
        read_headers(exchange, &request->error);
    }
    return exchange;
}

bool txs_exchange_refuses_body(const txs_exchange *exchange)
{
    return exchange->request.error != NULL &&
           (exchange->misframed || txs_exchange_header(exchange, "Expect") != NULL ||
            announced_size(exchange) > MAX_DISCARDED);
}

static bool count_upload(txs_exchange *exchange, const char *data, size_t size, GError **error)
{
    if (exchange->upload_digest != NULL) {
        g_checksum_update(exchange->upload_digest, (const guchar *)data, (gssize)size);
    }
    exchange->counted[TXS_UPLOADS] += size;
    return txs_gate_add_bytes(exchange->http->gate, exchange->client, TXS_UPLOADS, size) <=
               exchange->request.service->settings->max_storage ||
           txs_fail(error, TXS_ERROR_LIMIT,
                    "The uploads that you are sending are larger than your whole storage.");
}

bool txs_exchange_receive(txs_exchange *exchange, const char *data, size_t size)
{
    txs_request *request = &exchange->request;
    GError **error = &request->error;
    request->body_size += size;
    if (*error != NULL || exchange->route == NULL) {
        g_clear_pointer(&request->raw_body, txs_spool_free);
        return request->body_size - exchange->counted[TXS_UPLOADS] <=
               (request->caller.user != NULL ? MAX_DISCARDED_FOR_USERS : MAX_DISCARDED);
    }
    if (check_size(exchange, request->body_size, error) && request->raw_body != NULL &&
        (!takes_upload(exchange) || count_upload(exchange, data, size, error))) {
        txs_spool_append(request->raw_body, data, size, error);
    }
    return true;
}
