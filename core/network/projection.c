/* With S the weighted terms and B what was taken out before, the overlaps are B'S, and what is left
 * of the terms is S - B B'S. */
#include "core/network/projection.h"

#include "core/base/numeric.h"
#include "core/base/span.h"

static size_t count_rows(txs_regressors taken)
{
    return taken.firsts[taken.num_members];
}

void txs_regressors_remove(txs_regressors taken, double *columns, size_t num_columns)
{
    size_t rows = count_rows(taken);
    for (size_t c = 0; c < num_columns; c++) {
        for (size_t m = 0; m < taken.num_members; m++) {
            size_t count = taken.firsts[m + 1] - taken.firsts[m];
            const double *level = taken.levels + taken.firsts[m];
            double *own = columns + c * rows + taken.firsts[m];
            txs_add_scaled(own, -txs_dot(own, level, count), level, count);
        }
    }
    if (taken.rank > 0) {
        txs_remove_axes(taken.axes, taken.rank, columns, num_columns, rows);
    }
}

/* sums[term] += factor * the row of S. */
static void add_row(const txs_projection *projection, size_t row, double factor, double *sums)
{
    const txs_sparse_cell *end = txs_sparse_row(projection->terms, row + 1);
    factor *= projection->weights[row];
    for (const txs_sparse_cell *cell = txs_sparse_row(projection->terms, row); cell < end; cell++) {
        sums[cell->column] += factor * cell->value;
    }
}

/* The row of S times values[term]. */
static double row_times(const txs_projection *projection, size_t row, const double *values)
{
    const txs_sparse_cell *end = txs_sparse_row(projection->terms, row + 1);
    double sum = 0;
    for (const txs_sparse_cell *cell = txs_sparse_row(projection->terms, row); cell < end; cell++) {
        sum += cell->value * values[cell->column];
    }
    return projection->weights[row] * sum;
}

/* Adds S' times [column][row] to sums[column][term]. */
static void add_products(const txs_projection *projection, const double *columns,
                         size_t num_columns, double *sums)
{
    size_t rows = count_rows(projection->taken);
    for (size_t c = 0; c < num_columns; c++) {
        for (size_t row = 0; row < rows; row++) {
            add_row(projection, row, columns[c * rows + row], sums + c * projection->terms->width);
        }
    }
}

txs_projection txs_projection_of(const txs_sparse *terms, const double *weights,
                                 txs_regressors taken)
{
    size_t width = terms->width;
    size_t before = taken.num_members + taken.rank;
    txs_projection projection = {taken, terms, weights, 0, txs_zeros(before * width), NULL};
    double *gram = txs_zeros(width * width);
    for (size_t m = 0; m < taken.num_members; m++) {
        for (size_t row = taken.firsts[m]; row < taken.firsts[m + 1]; row++) {
            add_row(&projection, row, taken.levels[row], projection.overlaps + m * width);
            const txs_sparse_cell *end = txs_sparse_row(terms, row + 1);
            for (const txs_sparse_cell *cell = txs_sparse_row(terms, row); cell < end; cell++) {
                add_row(&projection, row, weights[row] * cell->value, gram + cell->column * width);
            }
        }
    }
    add_products(&projection, taken.axes, taken.rank,
                 projection.overlaps + taken.num_members * width);
    g_autofree double *squares = txs_zeros(width);
    for (size_t t = 0; t < width; t++) {
        squares[t] = gram[t * width + t];
    }
    g_autofree double *explained = txs_gram(projection.overlaps, before, width);
    txs_add_scaled(gram, -1, explained, width * width);
    g_auto(txs_span) span = txs_span_of(gram, squares, width);
    txs_multiply(width, width, span.rank, TXS_PLAIN(span.basis, span.rank),
                 TXS_TRANSPOSED(span.basis, span.rank), 0, gram, width);
    projection.rank = span.rank;
    projection.inverse = gram;
    return projection;
}

void txs_projection_clear(txs_projection *projection)
{
    g_free(projection->overlaps);
    g_free(projection->inverse);
}

void txs_projection_remove(const txs_projection *projection, double *columns, size_t num_columns)
{
    size_t rows = count_rows(projection->taken);
    size_t width = projection->terms->width;
    txs_regressors_remove(projection->taken, columns, num_columns);
    g_autofree double *products = txs_zeros(num_columns * width);
    g_autofree double *slopes = txs_zeros(num_columns * width);
    add_products(projection, columns, num_columns, products);
    txs_multiply(num_columns, width, width, TXS_PLAIN(products, width),
                 TXS_PLAIN(projection->inverse, width), 0, slopes, width);
    for (size_t c = 0; c < num_columns; c++) {
        for (size_t row = 0; row < rows; row++) {
            columns[c * rows + row] -= row_times(projection, row, slopes + c * width);
        }
    }
    txs_regressors_remove(projection->taken, columns, num_columns);
}

/* For the rows s of S and b of B, with the overlaps C and the inverse M, the terms add
 * sMs - 2 bCMs + bCMC'b. Of the levels, b holds only its own member's. */
double *txs_projection_leverages(const txs_projection *projection)
{
    txs_regressors taken = projection->taken;
    size_t rows = count_rows(taken);
    size_t width = projection->terms->width;
    size_t before = taken.num_members + taken.rank;
    g_autofree double *solved = txs_zeros(before * width);
    txs_multiply(before, width, width, TXS_PLAIN(projection->overlaps, width),
                 TXS_PLAIN(projection->inverse, width), 0, solved, width);
    const double *solved_axes = solved + taken.num_members * width;
    g_autofree double *with_axes = txs_zeros(before * taken.rank);
    txs_multiply(before, taken.rank, width, TXS_PLAIN(projection->overlaps, width),
                 TXS_TRANSPOSED(solved_axes, width), 0, with_axes, taken.rank);
    g_autofree double *mixed = txs_zeros(taken.rank * rows);
    txs_multiply(taken.rank, rows, taken.rank,
                 TXS_PLAIN(with_axes + taken.num_members * taken.rank, taken.rank),
                 TXS_PLAIN(taken.axes, rows), 0, mixed, rows);

    double *leverages = txs_zeros(rows);
    for (size_t m = 0; m < taken.num_members; m++) {
        double own = txs_dot(projection->overlaps + m * width, solved + m * width, width);
        for (size_t row = taken.firsts[m]; row < taken.firsts[m + 1]; row++) {
            double level = taken.levels[row];
            double sum =
                level * (level * (1 + own) - 2 * row_times(projection, row, solved + m * width));
            const txs_sparse_cell *end = txs_sparse_row(projection->terms, row + 1);
            for (const txs_sparse_cell *cell = txs_sparse_row(projection->terms, row); cell < end;
                 cell++) {
                sum += projection->weights[row] * cell->value *
                       row_times(projection, row, projection->inverse + cell->column * width);
            }
            for (size_t a = 0; a < taken.rank; a++) {
                double axis = taken.axes[a * rows + row];
                sum += axis *
                       (axis + mixed[a * rows + row] + 2 * level * with_axes[m * taken.rank + a] -
                        2 * row_times(projection, row, solved_axes + a * width));
            }
            leverages[row] = sum;
        }
    }
    return leverages;
}
