/* Access, parsing, retries and the handler, on the route's pool. */
#pragma once

#include "server/http/exchange.h"

/* Starts the handler. True if the connection is now suspended, to be resumed when it is done. */
bool txs_exchange_dispatch(txs_exchange *exchange);

/* Runs the handler of an exchange that was pushed to a pool. */
void txs_exchange_run_on_pool(void *exchange);

/* Runs what a deferred handler left to do. */
void txs_exchange_continue(txs_exchange *exchange);
