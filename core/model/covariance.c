#include "core/model/covariance.h"

#include "core/base/numeric.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t occasion;
    size_t row; /* within the unit */
} placed_row;

static int by_occasion(const void *left, const void *right)
{
    const placed_row *first = left;
    const placed_row *second = right;
    return first->occasion != second->occasion
               ? (first->occasion > second->occasion ? 1 : -1)
               : (first->row > second->row) - (first->row < second->row);
}

/* A group's course has the form of its members' noise, so once each member is whitened, only those
 * of one visit are correlated. That is exact if all members came to all visits. */
static double part_members(const txs_covariance *covariance, const txs_design *design, size_t unit,
                           double *rows, size_t width)
{
    size_t first = txs_unit_first_row(design, unit);
    g_autofree placed_row *order = g_new(placed_row, txs_unit_num_rows(design, unit) + 1);
    size_t count = 0;
    for (size_t i = 0; i < txs_unit_num_rows(design, unit); i++) {
        order[count] = (placed_row){design->rows[first + i].occasion, i};
        count += covariance->weights[first + i] > 0;
    }
    qsort(order, count, sizeof *order, by_occasion);
    double log_determinant = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        g_autofree double *sums = txs_zeros(width);
        for (; end < count && order[end].occasion == order[start].occasion; end++) {
            txs_add_scaled(sums, 1, rows + order[end].row * width, width);
        }
        double mates = (double)(end - start);
        double removed = 1 - 1 / sqrt(1 + covariance->shared * mates);
        for (size_t k = start; k < end; k++) {
            txs_add_scaled(rows + order[k].row * width, -removed / mates, sums, width);
        }
        log_determinant += log1p(covariance->shared * mates);
    }
    return count > 0 ? log_determinant * txs_free_rows(covariance, design, unit) / (double)count
                     : 0;
}

static double whiten_members(const txs_covariance *covariance, const txs_design *design,
                             size_t unit, double *rows, size_t width)
{
    double log_determinant = 0;
    size_t first = txs_unit_first_row(design, unit);
    for (size_t m = design->first_members[unit]; m < design->first_members[unit + 1]; m++) {
        log_determinant += txs_noise_whiten_weighted(
            covariance->noise, design->members[m]->times,
            covariance->weights + design->first_rows[m], design->members[m]->num_visits,
            rows + (design->first_rows[m] - first) * width, width);
    }
    return log_determinant +
           (covariance->shared > 0 ? part_members(covariance, design, unit, rows, width) : 0);
}

/* Returns what the group's level adds to the log determinant. */
static double part_level(const txs_covariance *covariance, const txs_design *design, size_t unit,
                         double *rows, size_t width)
{
    if (covariance->group_level == 0) {
        return 0;
    }
    size_t count = txs_unit_num_rows(design, unit);
    g_autofree double *constant = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        constant[i] = 1;
    }
    whiten_members(covariance, design, unit, constant, 1);
    return txs_remove_shared(covariance->group_level, constant, count, rows, width);
}

double txs_whiten_unit(const txs_covariance *covariance, const txs_design *design, size_t unit,
                       double *rows, size_t width)
{
    double log_determinant = whiten_members(covariance, design, unit, rows, width);
    return log_determinant + part_level(covariance, design, unit, rows, width);
}

/* The transpose of whitening takes its steps in reverse. Those for the group are symmetric. */
void txs_add_term_products(const txs_covariance *covariance, const txs_design *design, size_t unit,
                           const txs_sparse *terms, double *rows, size_t width, double *sums)
{
    part_level(covariance, design, unit, rows, width);
    if (covariance->shared > 0) {
        part_members(covariance, design, unit, rows, width);
    }
    size_t first = txs_unit_first_row(design, unit);
    for (size_t m = design->first_members[unit]; m < design->first_members[unit + 1]; m++) {
        txs_noise_whiten_transposed(covariance->noise, design->members[m]->times,
                                    covariance->weights + design->first_rows[m],
                                    design->members[m]->num_visits,
                                    rows + (design->first_rows[m] - first) * width, width);
    }
    txs_sparse_add_transposed(terms, first, rows, txs_unit_num_rows(design, unit), width, sums);
}

void txs_whiten_all(const txs_covariance *covariance, const txs_design *design, double *rows,
                    size_t width)
{
    for (size_t u = 0; u < design->units.count; u++) {
        txs_whiten_unit(covariance, design, u, rows + txs_unit_first_row(design, u) * width, width);
    }
}

double txs_free_rows(const txs_covariance *covariance, const txs_design *design, size_t unit)
{
    size_t count = 0;
    for (size_t m = design->first_members[unit]; m < design->first_members[unit + 1]; m++) {
        size_t own = 0;
        for (size_t row = design->first_rows[m]; row < design->first_rows[m + 1]; row++) {
            own += covariance->weights[row] > 0;
        }
        count += own - (own > 0 && isinf(covariance->noise.level));
    }
    return (double)(count - (count > 0 && isinf(covariance->group_level)));
}

bool txs_whitened_span(txs_span *span, const txs_covariance *covariance, const txs_design *design,
                       const txs_sparse *terms, txs_control control, GError **error)
{
    size_t width = terms->width;
    g_autofree double *gram = txs_zeros(width * width);
    g_autofree double *rows = txs_zeros(txs_most_unit_rows(design) * width);
    for (size_t u = 0; u < design->units.count; u++) {
        if (!txs_control_check(control, error)) {
            return false;
        }
        size_t count = txs_unit_num_rows(design, u);
        memset(rows, 0, count * width * sizeof(double));
        txs_sparse_add_rows(terms, txs_unit_first_row(design, u), count, 1, rows);
        txs_whiten_unit(covariance, design, u, rows, width);
        txs_add_term_products(covariance, design, u, terms, rows, width, gram);
    }
    g_autofree double *squares = txs_sparse_squares(terms);
    *span = txs_span_of(gram, squares, width);
    return true;
}
