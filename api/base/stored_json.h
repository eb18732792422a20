/* Reads back what txs_output_write wrote, several times faster than a parser for users' text can.
 */
#pragma once

#include "api/base/output.h"

/* Takes a compact object, and fails with TXS_ERROR_CORRUPT on anything else. The members named in
 * `long_lists`, which ends with NULL, stay in the text until an item is asked for. Reserves its
 * memory from the control. Clearing the output is safe after a failure. */
bool txs_stored_json_read(txs_output *output, GBytes *text, const char *const *long_lists,
                          txs_control control, GError **error);
