/* Query strings, read as JSON objects so that a schema can check them. */
#pragma once

#include "api/base/json.h"

#include <microhttpd.h>

/* A new object, with its defaults filled in. Without a schema, any parameter is a fault. */
json_t *txs_query_read(struct MHD_Connection *connection, const char *schema, GError **error);
