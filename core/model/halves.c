/* A half's estimate is that of all units plus the fit of its own residuals. The residuals' products
 * with the axes are sums over units, and those of the second half are minus those of the first. */
#include "core/model/halves.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 32,
    UNITS_PER_CHUNK = 64,
    ROWS_PER_CHUNK = 512,
};
/* It leaves a direction that a half lacks with a huge weight, by which that is noticed. */
static const double slight_ridge = 1e-9;
static const double estimable_below = 1e6;

typedef struct {
    const txs_curves *curves;
    const bool *first_halves;
    size_t num_splits;
    const double *contrasts;
    size_t count;
    double *solved; /* [split][half][contrast][axis] */
    double *effects;
} halving;

static void solve_half(const halving *work, double *gram, double *solved)
{
    size_t rank = work->curves->span.rank;
    for (size_t a = 0; a < rank; a++) {
        gram[a * rank + a] += slight_ridge;
    }
    memcpy(solved, work->contrasts, work->count * rank * sizeof(double));
    bool factored = txs_cholesky(gram, rank);
    txs_cholesky_solve(gram, rank, solved, factored ? work->count : 0);
    for (size_t c = 0; c < work->count && rank > 0; c++) {
        const double *contrast = work->contrasts + c * rank;
        if (!factored || txs_dot(contrast, solved + c * rank, rank) >
                             estimable_below * txs_dot(contrast, contrast, rank)) {
            solved[c * rank] = NAN;
        }
    }
}

static bool solve_split(void *data, size_t split, GError **error G_GNUC_UNUSED)
{
    halving *work = data;
    const txs_design *design = work->curves->design;
    size_t rank = work->curves->span.rank;
    g_autofree double *rows = g_new(double, ROWS_PER_CHUNK *rank + 1);
    g_autofree double *first = txs_zeros(rank * rank);
    txs_operand left = TXS_TRANSPOSED(rows, rank);
    size_t count = 0;
    for (size_t u = 0; u < design->units.count; u++) {
        size_t own =
            work->first_halves[split * design->units.count + u] ? txs_unit_num_rows(design, u) : 0;
        const double *axes = work->curves->axes + txs_unit_first_row(design, u) * rank;
        for (size_t row = 0; row < own; row++) {
            memcpy(rows + count * rank, axes + row * rank, rank * sizeof(double));
            if (++count == ROWS_PER_CHUNK) {
                txs_multiply(rank, rank, count, left, TXS_PLAIN(rows, rank), 1, first, rank);
                count = 0;
            }
        }
    }
    txs_multiply(rank, rank, count, left, TXS_PLAIN(rows, rank), 1, first, rank);
    g_autofree double *second = txs_zeros(rank * rank);
    for (size_t k = 0; k < rank * rank; k++) {
        second[k] = (k % (rank + 1) == 0) - first[k];
    }
    solve_half(work, first, work->solved + 2 * split * work->count * rank);
    solve_half(work, second, work->solved + (2 * split + 1) * work->count * rank);
    return true;
}

/* Writes each first half's products, [split][axis][taxon]. */
static void sum_first_halves(const halving *work, size_t first, size_t width, double *sums)
{
    const txs_curves *curves = work->curves;
    const txs_design *design = curves->design;
    size_t rank = curves->span.rank;
    g_autofree double *products =
        g_new(double, MIN(design->units.count, UNITS_PER_CHUNK) * rank * width + 1);
    g_autofree double *membership = txs_zeros(work->num_splits * UNITS_PER_CHUNK);
    for (size_t start = 0; start < design->units.count; start += UNITS_PER_CHUNK) {
        size_t units = MIN(UNITS_PER_CHUNK, design->units.count - start);
        for (size_t u = 0; u < units; u++) {
            size_t row = txs_unit_first_row(design, start + u);
            txs_multiply(
                rank, width, txs_unit_num_rows(design, start + u),
                TXS_TRANSPOSED(curves->axes + row * rank, rank),
                TXS_PLAIN(curves->residuals + row * curves->num_taxa + first, curves->num_taxa), 0,
                products + u * rank * width, width);
            for (size_t split = 0; split < work->num_splits; split++) {
                membership[split * units + u] =
                    work->first_halves[split * design->units.count + start + u];
            }
        }
        txs_multiply(work->num_splits, rank * width, units, TXS_PLAIN(membership, units),
                     TXS_PLAIN(products, rank * width), 1, sums, rank * width);
    }
}

static bool fit_block(void *data, size_t block, GError **error G_GNUC_UNUSED)
{
    halving *work = data;
    size_t taxa = work->curves->num_taxa;
    size_t rank = work->curves->span.rank;
    size_t first = block * TAXA_PER_BLOCK;
    size_t width = MIN(TAXA_PER_BLOCK, taxa - first);
    size_t count = work->count;
    g_autofree double *sums = txs_zeros(work->num_splits * rank * width);
    g_autofree double *whole = txs_zeros(count * width);
    g_autofree double *own = txs_zeros(2 * count * width);
    sum_first_halves(work, first, width, sums);
    txs_multiply(count, width, rank, TXS_PLAIN(work->contrasts, rank),
                 TXS_PLAIN(work->curves->scores + first, taxa), 0, whole, width);
    for (size_t split = 0; split < work->num_splits; split++) {
        txs_multiply(2 * count, width, rank,
                     TXS_PLAIN(work->solved + 2 * split * count * rank, rank),
                     TXS_PLAIN(sums + split * rank * width, width), 0, own, width);
        for (size_t row = 0; row < 2 * count; row++) {
            double *out = work->effects + (2 * split * count + row) * taxa + first;
            memcpy(out, whole + row % count * width, width * sizeof(double));
            txs_add_scaled(out, row < count ? 1 : -1, own + row * width, width);
        }
    }
    return true;
}

bool txs_curves_in_halves(const txs_curves *curves, const bool *first_halves, size_t num_splits,
                          const double *contrasts, size_t count, txs_control control,
                          double *effects, GError **error)
{
    g_autofree double *solved = txs_zeros(2 * num_splits * count * curves->span.rank);
    halving work = {curves, first_halves, num_splits, contrasts, count, solved, effects};
    size_t blocks = (curves->num_taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK;
    txs_control half = txs_control_part(control, 0.5);
    return txs_parallel_for(half, num_splits, solve_split, &work, error) &&
           txs_parallel_for(half, blocks, fit_block, &work, error);
}
