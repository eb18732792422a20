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
        TXS_EACH_CELL (cell, matrix, first + row) {
            txs_add_scaled(sums + cell->column * length, cell->value, rows + row * length, length);
        }
    }
}

void txs_sparse_add_product(const txs_sparse *matrix, size_t first, size_t count, double factor,
                            const double *right, size_t stride, size_t length, double *out)
{
    for (size_t row = 0; row < count; row++) {
        TXS_EACH_CELL (cell, matrix, first + row) {
            txs_add_scaled(out + row * length, factor * cell->value, right + cell->column * stride,
                           length);
        }
    }
}

void txs_sparse_add_rows(const txs_sparse *matrix, size_t first, size_t count, double factor,
                         double *rows)
{
    for (size_t row = 0; row < count; row++) {
        TXS_EACH_CELL (cell, matrix, first + row) {
            rows[row * matrix->width + cell->column] += factor * cell->value;
        }
    }
}

double txs_sparse_at(const txs_sparse *matrix, size_t row, size_t column)
{
    TXS_EACH_CELL (cell, matrix, row) {
        if (cell->column >= column) {
            return cell->column == column ? cell->value : 0;
        }
    }
    return 0;
}

double *txs_sparse_squares(const txs_sparse *matrix)
{
    double *squares = txs_zeros(matrix->width);
    for (size_t k = 0; k < matrix->cells->len; k++) {
        txs_sparse_cell cell = g_array_index(matrix->cells, txs_sparse_cell, k);
        squares[cell.column] += cell.value * cell.value;
    }
    return squares;
}

txs_sparse txs_sparse_columns(const txs_sparse *matrix, const size_t *columns, size_t count)
{
    g_autofree size_t *places = g_new0(size_t, matrix->width + 1); /* from 1; 0 if left out */
    for (size_t k = 0; k < count; k++) {
        places[columns[k]] = k + 1;
    }
    txs_sparse part = txs_sparse_new(count);
    g_array_set_size(part.starts, matrix->starts->len);
    g_array_set_size(part.cells, matrix->cells->len);
    size_t filled = 0;
    for (size_t row = 0; row + 1 < matrix->starts->len; row++) {
        TXS_EACH_CELL (cell, matrix, row) {
            if (places[cell->column] > 0) {
                g_array_index(part.cells, txs_sparse_cell, filled++) =
                    (txs_sparse_cell){places[cell->column] - 1, cell->value};
            }
        }
        g_array_index(part.starts, size_t, row + 1) = filled;
    }
    g_array_set_size(part.cells, (guint)filled);
    return part;
}
