/* A matrix of which most values are zero, such as a regression's terms: a visit has a few of its
 * hundreds. */
#pragma once

#include <glib.h>

typedef struct {
    size_t column;
    double value;
} txs_sparse_cell;

typedef struct {
    size_t width;
    GArray *starts; /* size_t: each row's first cell, and then the end of the last */
    GArray *cells;
} txs_sparse;

/* Clearing a zeroed one is safe. */
txs_sparse txs_sparse_new(size_t width);
void txs_sparse_clear(txs_sparse *matrix);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_sparse, txs_sparse_clear)

/* Appends `count` dense rows. */
void txs_sparse_append(txs_sparse *matrix, const double *rows, size_t count);

/* A row's first cell; that of the next row is past its last. */
static inline const txs_sparse_cell *txs_sparse_row(const txs_sparse *matrix, size_t row)
{
    return (const txs_sparse_cell *)matrix->cells->data +
           g_array_index(matrix->starts, size_t, row);
}

/* A loop over a row's cells, by ascending column. */
#define TXS_EACH_CELL(cell, matrix, row)                                                           \
    for (const txs_sparse_cell *(cell) = txs_sparse_row(matrix, row),                              \
                               *cell##_end = txs_sparse_row(matrix, (row) + 1);                    \
         (cell) < cell##_end; (cell)++)

/* Adds the transpose of the rows from `first` on, times `count` dense rows of `length` values, to
 * sums[column][length]. */
void txs_sparse_add_transposed(const txs_sparse *matrix, size_t first, const double *rows,
                               size_t count, size_t length, double *sums);

/* Adds `factor` times `count` rows from `first` on, times `right`, to out[row][length]. `right` has
 * a row for each column, `stride` apart. */
void txs_sparse_add_product(const txs_sparse *matrix, size_t first, size_t count, double factor,
                            const double *right, size_t stride, size_t length, double *out);

/* Adds `factor` times `count` rows from `first` on to dense ones. */
void txs_sparse_add_rows(const txs_sparse *matrix, size_t first, size_t count, double factor,
                         double *rows);

double txs_sparse_at(const txs_sparse *matrix, size_t row, size_t column);

/* A new [column] of sums of squares. */
double *txs_sparse_squares(const txs_sparse *matrix);

/* A new matrix of these columns, which ascend. */
txs_sparse txs_sparse_columns(const txs_sparse *matrix, const size_t *columns, size_t count);
