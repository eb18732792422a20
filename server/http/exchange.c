#include "server/http/exchange.h"

#include <string.h>

const char *txs_exchange_header(const txs_exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

bool txs_exchange_origin_allowed(const txs_exchange *exchange)
{
    const char *origin = txs_exchange_header(exchange, "Origin");
    const char *const *allowed = (const char *const *)exchange->http->origins;
    return origin != NULL && (g_strv_contains(allowed, origin) || g_strv_contains(allowed, "*"));
}

bool txs_exchange_authenticate(txs_exchange *exchange, GError **error)
{
    if (exchange->route->audience == TXS_ANYONE) {
        return true;
    }
    const char scheme[] = "Bearer ";
    const char *credentials = txs_exchange_header(exchange, "Authorization");
    if (credentials == NULL || g_ascii_strncasecmp(credentials, scheme, strlen(scheme)) != 0) {
        return txs_refuse(error, TXS_UNAUTHORIZED,
                          "Send a token in the header \"Authorization: Bearer TOKEN\". The first "
                          "one is in admin.token, in the server's data folder.");
    }
    g_autofree char *secret = g_strstrip(g_strdup(credentials + strlen(scheme)));
    txs_caller caller;
    txs_request *request = &exchange->request;
    if (!txs_token_authenticate(request->service->store, secret, &caller, error)) {
        return false;
    }
    if (request->caller.row == NULL) {
        request->caller = caller;
    } else {
        txs_caller_clear(&caller);
    }
    return true;
}

bool txs_exchange_admit(txs_exchange *exchange, GError **error)
{
    const char *user = exchange->request.caller.user;
    const char *client = user != NULL                                       ? user
                         : strcmp(exchange->source, TXS_HIDDEN_SOURCE) != 0 ? exchange->source
                                                                            : exchange->address;
    /* Sign-ins from one address must not crowd out its health checks. */
    if (user == NULL && exchange->route->pool == TXS_NO_POOL) {
        return true;
    }
    if (!txs_gate_admit(exchange->http->gate, client, error)) {
        return false;
    }
    exchange->client = client;
    return true;
}

void txs_exchange_dismiss(txs_exchange *exchange)
{
    g_clear_pointer(&exchange->request.raw_body, txs_spool_free);
    if (exchange->client != NULL) {
        txs_gate_dismiss(exchange->http->gate, exchange->client, exchange->counted);
        exchange->client = NULL;
    }
}

void txs_exchange_free(txs_exchange *exchange)
{
    txs_request *request = &exchange->request;
    txs_exchange_dismiss(exchange);
    txs_caller_clear(&request->caller);
    json_decref(request->query);
    json_decref(request->body);
    g_clear_error(&request->error);
    txs_reply_clear(&request->reply);
    g_ptr_array_unref(request->reply.headers);
    g_free(request->id);
    g_clear_error(&exchange->handler_error);
    g_clear_error(&exchange->conflict);
    g_clear_pointer(&exchange->upload_digest, g_checksum_free);
    g_free(exchange->source);
    g_free(exchange->key);
    g_free(exchange->fingerprint);
    g_free(exchange);
}
