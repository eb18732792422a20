/* A request's headers and body: its route, its token and the limits. */
#pragma once

#include "server/http/exchange.h"

/* Reads the headers. After this, the request has an error, a reply or a route. */
txs_exchange *txs_exchange_begin(txs_http *http, struct MHD_Connection *connection,
                                 const char *method, const char *target, const char *version);

/* Whether a request that has already failed should be answered without reading its body. */
bool txs_exchange_refuses_body(const txs_exchange *exchange);

/* False once a failed request has sent more than is worth discarding. */
bool txs_exchange_receive(txs_exchange *exchange, const char *data, size_t size);
