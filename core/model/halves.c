/* A half's estimate is that of all units plus the fit of its own residuals. The residuals' products
 * with the axes are sums over units, and those of the second half are minus those of the first. */
#include "core/model/halves.h"

#include "core/base/numeric.h"
#include "core/model/residuals.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 64,
    AXES_PER_BLOCK = 32,
    PARTS_PER_CHUNK = 32,
};
/* It leaves a direction that a half lacks with a huge weight, by which that is noticed. */
static const double slight_ridge = 1e-9;
static const double estimable_below = 1e6;

typedef struct {
    const txs_curves *curves;
    size_t num_splits;
    const double *in_first;       /* [split][unit]: 1 or 0 */
    const double *pattern_counts; /* [split][pattern]: its units in the first half */
    const double *contrasts;
    size_t count;
    double *grams;  /* [split]: the first half's lower triangle, row after row */
    double *solved; /* [split][half][contrast][term of the axes] */
    double *effects;
} halving;

static size_t triangle(size_t size)
{
    return size * (size + 1) / 2;
}

/* Writes the part of a sum that comes from one unit, or from each of those with one pattern. */
typedef void (*part_writer)(const txs_curves *curves, size_t part, const void *data,
                            double *values);

/* Adds up parts of `size` values each, in sums[split][size]. `shares` is [split][part]. */
static void sum_parts(const halving *work, const double *shares, size_t parts, part_writer write,
                      const void *data, size_t size, double *sums)
{
    g_autofree double *values = g_new(double, MIN(parts, PARTS_PER_CHUNK) * size + 1);
    for (size_t start = 0; start < parts; start += PARTS_PER_CHUNK) {
        size_t count = MIN(PARTS_PER_CHUNK, parts - start);
        for (size_t k = 0; k < count; k++) {
            write(work->curves, start + k, data, values + k * size);
        }
        txs_multiply(work->num_splits, size, count, TXS_PLAIN(shares + start, parts),
                     TXS_PLAIN(values, size), 1, sums, size);
    }
}

/* Rows of a Gram matrix, as far as its diagonal. */
typedef struct {
    size_t first;
    size_t end;
} axis_block;

static void write_gram(const txs_curves *curves, size_t pattern, const void *data, double *values)
{
    const axis_block *block = data;
    size_t rank = curves->span.rank;
    size_t unit = curves->leverages.patterns[pattern].unit;
    const double *axes = curves->axes + txs_unit_first_row(curves->design, unit) * rank;
    txs_multiply(block->end - block->first, block->end, txs_unit_num_rows(curves->design, unit),
                 TXS_TRANSPOSED(axes + block->first, rank), TXS_PLAIN(axes, rank), 0, values,
                 block->end);
}

static bool sum_grams(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    const halving *work = data;
    size_t rank = work->curves->span.rank;
    axis_block block = {index * AXES_PER_BLOCK, MIN((index + 1) * AXES_PER_BLOCK, rank)};
    size_t rows = block.end - block.first;
    g_autofree double *sums = txs_zeros(work->num_splits * rows * block.end);
    sum_parts(work, work->pattern_counts, work->curves->leverages.num_patterns, write_gram, &block,
              rows * block.end, sums);
    for (size_t k = 0; k < work->num_splits * rows; k++) {
        for (size_t axis = block.first + k % rows, other = 0; other <= axis; other++) {
            work->grams[k / rows * triangle(rank) + triangle(axis) + other] =
                sums[k * block.end + other];
        }
    }
    return true;
}

static bool solve_half(void *data, size_t half, GError **error G_GNUC_UNUSED)
{
    const halving *work = data;
    size_t rank = work->curves->span.rank;
    bool second = half % 2 == 1;
    g_autofree double *gram = txs_zeros(rank * rank);
    for (size_t a = 0; a < rank; a++) {
        txs_add_scaled(gram + a * rank, second ? -1 : 1,
                       work->grams + half / 2 * triangle(rank) + triangle(a), a + 1);
        gram[a * rank + a] += second + slight_ridge;
    }
    g_autofree double *solved = g_memdup2(work->contrasts, work->count * rank * sizeof(double));
    bool factored = txs_cholesky(gram, rank);
    txs_cholesky_solve(gram, rank, solved, factored ? work->count : 0);
    double *on_terms = work->solved + half * work->count * rank;
    txs_multiply(work->count, rank, rank, TXS_PLAIN(solved, rank),
                 TXS_TRANSPOSED(work->curves->basis, rank), 0, on_terms, rank);
    for (size_t c = 0; c < work->count && rank > 0; c++) {
        const double *contrast = work->contrasts + c * rank;
        if (!factored || txs_dot(contrast, solved + c * rank, rank) >
                             estimable_below * txs_dot(contrast, contrast, rank)) {
            on_terms[c * rank] = NAN;
        }
    }
    return true;
}

typedef struct {
    txs_taxon_block block;
    double *residuals; /* room for a unit's */
} taxon_scratch;

static void write_products(const txs_curves *curves, size_t unit, const void *data, double *values)
{
    const taxon_scratch *own = data;
    memset(values, 0, curves->span.rank * own->block.count * sizeof(double));
    txs_unit_residuals(curves, unit, own->block, own->residuals);
    txs_add_term_products(&curves->covariance, curves->design, unit, &curves->terms, own->residuals,
                          own->block.count, values);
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
    g_autofree double *residuals = txs_unit_rows_new(work->curves->design, width);
    sum_parts(work, work->in_first, work->curves->design->units.count, write_products,
              &(taxon_scratch){{first, width}, residuals}, rank * width, sums);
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
    size_t rank = curves->span.rank;
    size_t units = curves->design->units.count;
    size_t patterns = curves->leverages.num_patterns;
    g_autofree double *in_first = txs_zeros(num_splits * units);
    g_autofree double *pattern_counts = txs_zeros(num_splits * patterns);
    for (size_t k = 0; k < num_splits * units; k++) {
        in_first[k] = first_halves[k];
        pattern_counts[k / units * patterns + curves->leverages.of_unit[k % units]] +=
            first_halves[k];
    }
    g_autofree double *grams = txs_zeros(num_splits * triangle(rank));
    g_autofree double *solved = txs_zeros(2 * num_splits * count * rank);
    halving work = {curves, num_splits, in_first, pattern_counts, contrasts,
                    count,  grams,      solved,   effects};
    size_t blocks = (curves->num_taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK;
    txs_control third = txs_control_part(control, 1.0 / 3);
    return txs_parallel_for(third, (rank + AXES_PER_BLOCK - 1) / AXES_PER_BLOCK, sum_grams, &work,
                            error) &&
           txs_parallel_for(third, 2 * num_splits, solve_half, &work, error) &&
           txs_parallel_for(third, blocks, fit_block, &work, error);
}
