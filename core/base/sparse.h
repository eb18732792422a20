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

/* Adds the transpose of the rows from `first` on, times `count` dense rows of `length` values, to
 * sums[column][length]. */
void txs_sparse_add_transposed(const txs_sparse *matrix, size_t first, const double *rows,
                               size_t count, size_t length, double *sums);
