#include "core/model/residuals.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 256
};

size_t txs_num_taxon_blocks(const txs_curves *curves)
{
    return (curves->num_taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK;
}

txs_taxon_block txs_taxon_block_at(const txs_curves *curves, size_t index)
{
    size_t first = index * TAXA_PER_BLOCK;
    return (txs_taxon_block){first, MIN(TAXA_PER_BLOCK, curves->num_taxa - first)};
}

double *txs_unit_rows_new(const txs_design *design, size_t width)
{
    return txs_zeros(txs_most_unit_rows(design) * width);
}

void txs_unit_residuals(const txs_curves *curves, size_t unit, txs_taxon_block block, double *rows)
{
    size_t first = txs_unit_first_row(curves->design, unit);
    size_t count = txs_unit_num_rows(curves->design, unit);
    size_t taxa = curves->num_taxa;
    curves->write(curves->data, unit, block, rows);
    if (curves->coefficients != NULL) {
        txs_sparse_add_product(&curves->terms, first, count, -1, curves->coefficients + block.first,
                               taxa, block.count, rows);
    }
    for (size_t k = 0; k < curves->random->len; k++) {
        const txs_random_fit *fit = &g_array_index(curves->random, txs_random_fit, k);
        txs_sparse_add_product(&fit->terms, first, count, -1, fit->coefficients + block.first, taxa,
                               block.count, rows);
    }
    txs_whiten_unit(&curves->covariance, curves->design, unit, rows, block.count);
    if (curves->unit_factors != NULL) {
        txs_scale_columns(rows, count, block.count,
                          curves->unit_factors + unit * taxa + block.first);
    }
}

typedef struct {
    const txs_curves *curves;
    const txs_sparse *terms;
    double *products;
} projecting;

static bool project_block(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    const projecting *work = data;
    const txs_curves *curves = work->curves;
    txs_taxon_block block = txs_taxon_block_at(curves, index);
    g_autofree double *rows = txs_unit_rows_new(curves->design, block.count);
    g_autofree double *sums = txs_zeros(work->terms->width * block.count);
    for (size_t u = 0; u < curves->design->units.count; u++) {
        txs_unit_residuals(curves, u, block, rows);
        txs_add_term_products(&curves->covariance, curves->design, u, work->terms, rows,
                              block.count, sums);
    }
    for (size_t term = 0; term < work->terms->width; term++) {
        memcpy(work->products + term * curves->num_taxa + block.first, sums + term * block.count,
               block.count * sizeof(double));
    }
    return true;
}

double *txs_residuals_project(const txs_curves *curves, const txs_sparse *terms,
                              txs_control control, GError **error)
{
    g_autofree double *products = txs_zeros(terms->width * curves->num_taxa);
    projecting work = {curves, terms, products};
    return txs_parallel_for(control, txs_num_taxon_blocks(curves), project_block, &work, error)
               ? g_steal_pointer(&products)
               : NULL;
}

void txs_residuals_follow_scores(txs_curves *curves)
{
    size_t rank = curves->span.rank;
    size_t taxa = curves->num_taxa;
    g_free(curves->coefficients);
    curves->coefficients = txs_zeros(rank * taxa);
    txs_multiply(rank, taxa, rank, TXS_PLAIN(curves->basis, rank), TXS_PLAIN(curves->scores, taxa),
                 0, curves->coefficients, taxa);
}

bool txs_residuals_fit(txs_curves *curves, txs_control control, GError **error)
{
    size_t rank = curves->span.rank;
    size_t taxa = curves->num_taxa;
    g_autofree double *products = txs_residuals_project(curves, &curves->terms, control, error);
    if (products == NULL) {
        return false;
    }
    txs_multiply(rank, taxa, rank, TXS_TRANSPOSED(curves->basis, rank), TXS_PLAIN(products, taxa),
                 1, curves->scores, taxa);
    txs_residuals_follow_scores(curves);
    return true;
}

static bool measure_block(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    txs_curves *curves = data;
    txs_taxon_block block = txs_taxon_block_at(curves, index);
    g_autofree double *rows = txs_unit_rows_new(curves->design, block.count);
    double *variances = memset(curves->variances + block.first, 0, block.count * sizeof(double));
    double share = curves->df > 0 ? 1 / curves->df : NAN;
    for (size_t u = 0; u < curves->design->units.count; u++) {
        txs_unit_residuals(curves, u, block, rows);
        for (size_t i = 0; i < txs_unit_num_rows(curves->design, u); i++) {
            txs_add_products(variances, share, rows + i * block.count, rows + i * block.count,
                             block.count);
        }
    }
    return true;
}

bool txs_residuals_measure(txs_curves *curves, txs_control control, GError **error)
{
    return txs_parallel_for(control, txs_num_taxon_blocks(curves), measure_block, curves, error);
}
