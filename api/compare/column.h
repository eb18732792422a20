/* One contrast's result before a false discovery rate is chosen. It is a task's output, and a job's
 * state is the list of them. */
#pragma once

#include "api/analysis/select_result.h"
#include "api/compare/contrasts.h"

typedef struct {
    txs_contrast_type type;
    /* With the `name`. An arm's has all of a selection's result that needs no rate, and a pattern's
     * has its `taxa`. Where the study cannot answer, it has a `refusal` instead. */
    json_t *head;
    GBytes *selection; /* an arm's txs_select_state, or NULL */
} txs_table_column;

txs_table_column *txs_table_column_run(const txs_planned_contrast *contrast,
                                       const txs_select_spec *select, const json_t *spec,
                                       txs_control control, GError **error);
void txs_table_column_free(void *column);

/* The list holds txs_table_column *. Decoding appends to it. */
GBytes *txs_table_columns_encode(txs_table_column *const *columns, size_t count);
bool txs_table_columns_decode(GPtrArray *columns, GBytes *bytes, GError **error);
