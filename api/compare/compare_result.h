/* A comparison's result, from its columns (txs_table_column *). */
#pragma once

#include "api/compare/column.h"

/* A new result with all that does not depend on the view; or NULL, with a fault, if no arm could be
 * tested. It adds to the notices. */
json_t *txs_compare_result_new(const GPtrArray *columns, GPtrArray *notices, GError **error);

/* Sets or replaces the rest. */
bool txs_compare_result_write(txs_output *output, GPtrArray *columns, txs_select_view view,
                              GError **error);
