#include "core/design/precision.h"

#include "core/base/numeric.h"
#include "core/base/span.h"

#include <math.h>

enum {
    CELLS_AT_A_TIME = 64
};

txs_precision txs_precision_of(const txs_design *design, txs_control control)
{
    size_t width = design->terms.width;
    size_t cells = design->num_scenarios * design->times.count;
    return (txs_precision){design, control, cells, txs_zeros(cells * width),
                           .squares = txs_sparse_squares(&design->matrix)};
}

static void forget(txs_kept_span *kept)
{
    g_clear_pointer(&kept->places, g_bytes_unref);
    txs_span_clear(&kept->span);
}

static void forget_levels(txs_precision *precision)
{
    g_clear_pointer(&precision->gram, g_free);
    forget(&precision->recent[0]);
    forget(&precision->recent[1]);
}

void txs_precision_clear(txs_precision *precision)
{
    g_free(precision->contrasts);
    forget_levels(precision);
    g_free(precision->squares);
}

/* The end of the rows that share a level with this one, which is their first. */
static size_t end_of_level(const txs_precision *work, size_t row)
{
    const txs_design *design = work->design;
    return work->levels == TXS_LEVELS_OF_UNITS
               ? txs_unit_first_row(design, txs_row_unit(design, row) + 1)
               : design->first_rows[design->rows[row].member + 1];
}

/* The share of the rows' mean that stays. A random level is taken to vary as much as the noise. */
static double mean_kept(const txs_precision *work, size_t count)
{
    return work->levels == TXS_LEVELS_RANDOM ? 1 / sqrt(1 + (double)count) : 0;
}

static void add_to_gram(txs_precision *work, size_t first, size_t end)
{
    const txs_sparse *matrix = &work->design->matrix;
    size_t width = matrix->width;
    g_autofree double *sums = txs_zeros(width);
    for (size_t row = first; row < end; row++) {
        TXS_EACH_CELL (cell, matrix, row) {
            sums[cell->column] += cell->value;
            txs_sparse_add_rows(matrix, row, 1, cell->value, work->gram + cell->column * width);
        }
    }
    double factor = (pow(mean_kept(work, end - first), 2) - 1) / (double)(end - first);
    for (size_t term = 0; term < width; term++) {
        if (sums[term] != 0) {
            txs_add_scaled(work->gram + term * width, factor * sums[term], sums, width);
        }
    }
}

static bool take_levels(txs_precision *work, txs_levels levels, GError **error)
{
    if (work->gram != NULL && work->levels == levels) {
        return true;
    }
    size_t width = work->design->terms.width;
    forget_levels(work);
    work->levels = levels;
    work->gram = txs_zeros(width * width);
    for (size_t row = 0;
         row < txs_design_num_rows(work->design) && txs_control_check(work->control, error);
         row = end_of_level(work, row)) {
        add_to_gram(work, row, end_of_level(work, row));
    }
    return *error == NULL;
}

/* Adds the squares of the weights that the rows of one level have in each cell's estimate. */
static void add_squared_weights(const txs_precision *work, size_t first, size_t end,
                                const double *solved, size_t count, double *squares)
{
    size_t rows = end - first;
    g_autofree double *weights = txs_zeros(rows * count);
    double sums[CELLS_AT_A_TIME] = {0};
    txs_sparse_add_product(&work->design->matrix, first, rows, 1, solved, CELLS_AT_A_TIME, count,
                           weights);
    for (size_t i = 0; i < rows; i++) {
        txs_add_scaled(sums, 1, weights + i * count, count);
    }
    double factor = (mean_kept(work, rows) - 1) / (double)rows;
    for (double *row = weights; row < weights + rows * count; row += count) {
        txs_add_scaled(row, factor, sums, count);
        txs_add_products(squares, 1, row, row, count);
    }
}

/* `solved` is [term][CELLS_AT_A_TIME]: the coefficients by which the rows' terms give their
 * weights. */
static void find_dominance(const txs_precision *work, const double *solved, size_t count,
                           const double *variances, double *dominance)
{
    const txs_design *design = work->design;
    double largest[CELLS_AT_A_TIME] = {0};
    for (size_t u = 0; u < design->units.count; u++) {
        double squares[CELLS_AT_A_TIME] = {0};
        for (size_t row = txs_unit_first_row(design, u); row < txs_unit_first_row(design, u + 1);
             row = end_of_level(work, row)) {
            add_squared_weights(work, row, end_of_level(work, row), solved, count, squares);
        }
        for (size_t c = 0; c < count; c++) {
            largest[c] = MAX(largest[c], squares[c]);
        }
    }
    for (size_t c = 0; c < count; c++) {
        dominance[c] = largest[c] / variances[c];
    }
}

/* Borrowed until the next call. */
static txs_span span_of(txs_precision *work, const size_t *places, size_t count)
{
    g_autoptr(GBytes) key = g_bytes_new(places, count * sizeof *places);
    for (size_t k = 0; k < G_N_ELEMENTS(work->recent); k++) {
        if (work->recent[k].places != NULL && g_bytes_equal(work->recent[k].places, key)) {
            return work->recent[k].span;
        }
    }
    forget(&work->recent[1]);
    g_autofree double *gram = txs_zeros(count * count);
    g_autofree double *squares = txs_zeros(count);
    txs_gather(work->squares, places, count, squares);
    for (size_t a = 0; a < count; a++) {
        txs_gather(work->gram + places[a] * work->design->terms.width, places, count,
                   gram + a * count);
    }
    work->recent[1] = work->recent[0];
    work->recent[0] = (txs_kept_span){g_steal_pointer(&key), txs_span_of(gram, squares, count)};
    return work->recent[0].span;
}

double *txs_precision_variances(txs_precision *precision, txs_levels levels, const bool *kept,
                                double *dominance, GError **error)
{
    size_t width = precision->design->terms.width;
    double *variances = txs_zeros(precision->num_cells);
    for (size_t c = 0; c < precision->num_cells; c++) {
        variances[c] = INFINITY;
    }
    if (*error != NULL || !take_levels(precision, levels, error)) {
        return variances;
    }
    g_autofree size_t *places = g_new(size_t, width);
    size_t count = 0;
    for (size_t term = 0; term < width; term++) {
        places[count] = term;
        count += kept[term];
    }
    txs_span span = span_of(precision, places, count);
    g_autofree double *contrast = txs_zeros(count);
    g_autofree double *on_axes = txs_zeros(span.rank);
    g_autofree double *solved = txs_zeros(CELLS_AT_A_TIME * width);
    for (size_t c = 0; c < precision->num_cells && txs_control_check(precision->control, error);
         c++) {
        txs_gather(precision->contrasts + c * width, places, count, contrast);
        bool empty = txs_dot(contrast, contrast, count) == 0;
        if (empty || txs_span_express(&span, contrast, on_axes)) {
            variances[c] = empty ? 0 : txs_dot(on_axes, on_axes, span.rank);
        }
        size_t slot = c % CELLS_AT_A_TIME;
        for (size_t a = 0; dominance != NULL && a < count; a++) {
            solved[places[a] * CELLS_AT_A_TIME + slot] =
                empty ? 0 : txs_dot(span.basis + a * span.rank, on_axes, span.rank);
        }
        if (dominance != NULL && (slot + 1 == CELLS_AT_A_TIME || c + 1 == precision->num_cells)) {
            find_dominance(precision, solved, slot + 1, variances + c - slot, dominance + c - slot);
        }
    }
    return variances;
}
