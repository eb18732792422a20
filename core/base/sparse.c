#include "core/base/sparse.h"

#include "core/base/numeric.h"

txs_sparse txs_sparse_new(size_t width)
{
    /* With room reserved, the cells have an address even while there are none. */
    return (txs_sparse){width, g_array_set_size(g_array_new(FALSE, TRUE, sizeof(size_t)), 1),
                        g_array_sized_new(FALSE, FALSE, sizeof(txs_sparse_cell), 1)};
}

void txs_sparse_clear(txs_sparse *matrix)
{
    g_clear_pointer(&matrix->starts, g_array_unref);
    g_clear_pointer(&matrix->cells, g_array_unref);
}

void txs_sparse_append(txs_sparse *matrix, const double *rows, size_t count)
{
    g_autofree txs_sparse_cell *found = g_new(txs_sparse_cell, matrix->width + 1);
    for (const double *row = rows; count-- > 0; row += matrix->width) {
        guint filled = 0;
        for (size_t column = 0; column < matrix->width; column++) {
            if (row[column] != 0) {
                found[filled++] = (txs_sparse_cell){column, row[column]};
            }
        }
        size_t end = g_array_append_vals(matrix->cells, found, filled)->len;
        g_array_append_val(matrix->starts, end);
    }
}

void txs_sparse_add_transposed(const txs_sparse *matrix, size_t first, const double *rows,
                               size_t count, size_t length, double *sums)
{
    for (size_t row = 0; row < count; row++) {
        const txs_sparse_cell *end = txs_sparse_row(matrix, first + row + 1);
        for (const txs_sparse_cell *cell = txs_sparse_row(matrix, first + row); cell < end;
             cell++) {
            txs_add_scaled(sums + cell->column * length, cell->value, rows + row * length, length);
        }
    }
}
