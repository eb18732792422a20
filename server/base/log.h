/* The log: one JSON object a line, on standard error. */
#pragma once

#include "api/base/json.h"

/* Writes `time`, `event` and then `fields`, whose reference it takes. */
void txs_log(const char *event, json_t *fields);

/* From now on, g_message and g_warning write such lines too. */
void txs_log_capture_glib(void);
