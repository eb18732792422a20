#include "core/design/precision.h"

#include "core/base/numeric.h"
#include "core/base/span.h"

#include <math.h>
#include <string.h>

enum {
    CELLS_AT_A_TIME = 64
};

txs_precision txs_precision_of(const txs_design *design, txs_control control)
{
    size_t width = design->terms.width;
    size_t cells = design->num_scenarios * design->times.count;
    txs_precision precision = {design, control, cells, txs_zeros(cells * width),
                               .squares = txs_zeros(width)};
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        const double *row = design->matrix + i * width;
        txs_add_products(precision.squares, 1, row, row, width);
    }
    return precision;
}

void txs_precision_clear(txs_precision *precision)
{
    g_free(precision->contrasts);
    g_free(precision->rows);
    g_free(precision->gram);
    g_free(precision->squares);
}

/* A random level is taken to vary as much as the noise. */
static void remove_level(double *rows, size_t count, size_t width, bool random, double *sums)
{
    double removed = random ? 1 - 1 / sqrt(1 + (double)count) : 1;
    memset(sums, 0, width * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        txs_add_scaled(sums, 1, rows + i * width, width);
    }
    for (size_t i = 0; i < count; i++) {
        txs_add_scaled(rows + i * width, -removed / (double)count, sums, width);
    }
}

static bool take_levels(txs_precision *work, txs_levels levels, GError **error)
{
    if (work->gram != NULL && work->levels == levels) {
        return true;
    }
    const txs_design *design = work->design;
    size_t width = design->terms.width;
    size_t rows = txs_design_num_rows(design);
    g_free(work->rows);
    g_free(work->gram);
    work->levels = levels;
    work->rows = g_memdup2(design->matrix, rows * width * sizeof(double));
    g_autofree double *sums = txs_zeros(width);
    bool of_units = levels == TXS_LEVELS_OF_UNITS;
    for (size_t k = 0; k < (of_units ? design->units.count : design->num_members); k++) {
        size_t first = of_units ? txs_unit_first_row(design, k) : design->first_rows[k];
        size_t end = of_units ? txs_unit_first_row(design, k + 1) : design->first_rows[k + 1];
        remove_level(work->rows + first * width, end - first, width, levels == TXS_LEVELS_RANDOM,
                     sums);
    }
    work->gram = txs_gram_long(work->rows, rows, width, work->control, error);
    return work->gram != NULL;
}

/* `solved` is [cell][term]: the coefficients by which the rows' terms give their weights. */
static void find_dominance(const txs_precision *work, const double *solved, size_t count,
                           const double *variances, double *dominance)
{
    const txs_design *design = work->design;
    size_t width = design->terms.width;
    size_t rows = txs_design_num_rows(design);
    g_autofree double *weights = txs_zeros(count * rows);
    txs_multiply(count, rows, width, TXS_PLAIN(solved, width), TXS_TRANSPOSED(work->rows, width), 0,
                 weights, rows);
    for (size_t c = 0; c < count; c++) {
        double largest = 0;
        for (size_t u = 0; u < design->units.count; u++) {
            const double *own = weights + c * rows + txs_unit_first_row(design, u);
            largest = MAX(largest, txs_dot(own, own, txs_unit_num_rows(design, u)));
        }
        dominance[c] = largest / variances[c];
    }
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
    g_autofree double *gram = txs_zeros(count * count);
    g_autofree double *squares = txs_zeros(count);
    for (size_t a = 0; a < count; a++) {
        squares[a] = precision->squares[places[a]];
        txs_gather(precision->gram + places[a] * width, places, count, gram + a * count);
    }
    g_auto(txs_span) span = txs_span_of(gram, squares, count);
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
            solved[slot * width + places[a]] =
                empty ? 0 : txs_dot(span.basis + a * span.rank, on_axes, span.rank);
        }
        if (dominance != NULL && (slot + 1 == CELLS_AT_A_TIME || c + 1 == precision->num_cells)) {
            find_dominance(precision, solved, slot + 1, variances + c - slot, dominance + c - slot);
        }
    }
    return variances;
}
