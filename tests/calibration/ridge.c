#include "tests/calibration/ridge.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    FOLDS = 4,
    PENALTIES = 11,
};

/* A new [interval][column], centred: the abundances, the doses, and then the growths. */
static double *write_rows(const txs_intervals *intervals, bool at_midpoints, size_t width)
{
    size_t count = intervals->count;
    size_t taxa = intervals->num_taxa;
    double *rows = txs_zeros(count * width);
    g_autofree double *means = txs_zeros(width);
    for (size_t k = 0; k < count; k++) {
        double *row = rows + k * width;
        for (size_t j = 0; j < taxa; j++) {
            double start = intervals->starts[j * count + k];
            double end = intervals->ends[j * count + k];
            row[j] = at_midpoints ? (exp(start) + exp(end)) / 2 : exp(start);
            row[width - taxa + j] = (end - start) / intervals->spans[k];
        }
        for (size_t d = 0; d < intervals->num_doses; d++) {
            row[taxa + d] = intervals->doses[d * count + k];
        }
        txs_add_scaled(means, 1 / (double)count, row, width);
    }
    for (size_t k = 0; k < count; k++) {
        txs_add_scaled(rows + k * width, -1, means, width);
    }
    return rows;
}

/* A new [target][term], from the cross-products of the columns. */
static double *solve(const double *gram, size_t width, size_t terms, double penalty)
{
    g_autofree double *factor = txs_zeros(terms * terms);
    double *slopes = txs_zeros((width - terms) * terms);
    for (size_t c = 0; c < width; c++) {
        double *row = c < terms ? factor + c * terms : slopes + (c - terms) * terms;
        txs_add_scaled(row, 1, gram + c * width, terms);
    }
    for (size_t t = 0; t < terms; t++) {
        factor[t * terms + t] += penalty;
    }
    bool positive = txs_cholesky(factor, terms);
    g_assert(positive);
    txs_cholesky_solve(factor, terms, slopes, width - terms);
    return slopes;
}

static double squared_error(const double *gram, size_t width, size_t terms, const double *slopes)
{
    double sum = 0;
    for (size_t c = terms; c < width; c++, slopes += terms) {
        sum += gram[c * width + c] - 2 * txs_dot(slopes, gram + c * width, terms);
        for (size_t t = 0; t < terms; t++) {
            sum += slopes[t] * txs_dot(slopes, gram + t * width, terms);
        }
    }
    return sum;
}

static double penalty_at(size_t step)
{
    return pow(10, (double)step / 2 - 2);
}

double *ridge_coefficients(const txs_intervals *intervals, bool at_midpoints)
{
    size_t taxa = intervals->num_taxa;
    size_t terms = taxa + intervals->num_doses;
    size_t width = terms + taxa;
    g_autofree double *rows = write_rows(intervals, at_midpoints, width);
    g_autofree double *gram = txs_gram(rows, intervals->count, width);
    double scores[PENALTIES] = {0};
    for (size_t fold = 0; fold < FOLDS; fold++) {
        size_t first = intervals->firsts[fold * intervals->num_members / FOLDS];
        size_t end = intervals->firsts[(fold + 1) * intervals->num_members / FOLDS];
        g_autofree double *held = txs_gram(rows + first * width, end - first, width);
        g_autofree double *rest = g_memdup2(gram, width * width * sizeof(double));
        txs_add_scaled(rest, -1, held, width * width);
        for (size_t step = 0; step < PENALTIES; step++) {
            g_autofree double *slopes = solve(rest, width, terms, penalty_at(step));
            scores[step] -= squared_error(held, width, terms, slopes);
        }
    }
    g_autofree size_t *best = txs_rank_from_largest(scores, PENALTIES);
    g_autofree double *slopes = solve(gram, width, terms, penalty_at(*best));
    double *coefficients = txs_zeros(taxa * taxa);
    for (size_t j = 0; j < taxa; j++) {
        txs_add_scaled(coefficients + j * taxa, 1, slopes + j * terms, taxa);
    }
    return coefficients;
}
