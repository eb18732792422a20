/* The reply with its headers, and the line in the log. */
#pragma once

#include "server/http/exchange.h"

enum MHD_Result txs_exchange_respond(txs_exchange *exchange);
void txs_exchange_log(const txs_exchange *exchange, bool completed);
