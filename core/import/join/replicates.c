/* Rows of the loads or the measurements that share their id. */
#include "core/import/join/join.h"
#include "core/import/text/roles.h"

#include <math.h>

bool txs_join_numbers_replicates(const txs_join *join, const txs_column *column)
{
    return txs_names_replicate(column->name) ||
           txs_is_listed(column, join->request->replicate_columns);
}

bool txs_join_check_replicates(txs_join *join, const txs_sheet *sheet, const GArray *pairs,
                               const char *what)
{
    for (size_t c = 0; pairs->len > 0 && c < sheet->num_columns; c++) {
        const txs_column *column = &sheet->columns[c];
        if (g_hash_table_contains(join->used_columns, column) || txs_names_id(column->name) ||
            txs_join_numbers_replicates(join, column) || txs_column_holds_numbers(column)) {
            continue;
        }
        for (guint k = 0; k < pairs->len; k++) {
            txs_row_pair pair = g_array_index(pairs, txs_row_pair, k);
            const char *first = txs_cell(column, pair.first);
            const char *second = txs_cell(column, pair.second);
            if (!txs_is_missing(first) && !txs_is_missing(second) &&
                g_ascii_strcasecmp(first, second) != 0) {
                txs_cell_fault(
                    join->error, column, pair.second, "columns.replicate", "replicates_differ",
                    "this row has %s, and row %zu of the same %s has %s. If they are not "
                    "replicates, to be averaged, give each its own column.",
                    txs_excerpt_of(second).text, txs_cell_place(column, pair.first).row, what,
                    txs_excerpt_of(first).text);
                txs_recommend(txs_last_fault(*join->error), "columns.replicate",
                              txs_list_value_with(join->request->replicate_columns, column->name));
                return false;
            }
        }
    }
    return true;
}
