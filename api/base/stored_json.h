/* Reads back what txs_write_json wrote, several times faster than a parser for users' text can. */
#pragma once

#include "api/base/json.h"
#include "core/base/control.h"

/* Takes a compact object. Fails with TXS_ERROR_CORRUPT on anything else. */
json_t *txs_stored_json_read(GBytes *text, txs_control control, GError **error);
