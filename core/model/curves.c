#include "core/model/curves.h"

#include "core/base/numeric.h"
#include "core/model/components.h"
#include "core/model/random_effects.h"
#include "core/model/residuals.h"
#include "core/model/reweighing.h"

#include <math.h>
#include <string.h>

static void write_outcome(const void *data, size_t unit, txs_taxon_block block, double *rows)
{
    const txs_curves *curves = data;
    const txs_design_row *own = curves->design->rows + txs_unit_first_row(curves->design, unit);
    for (size_t i = 0; i < txs_unit_num_rows(curves->design, unit); i++) {
        const double *values = curves->outcome->values[own[i].sample];
        if (values != NULL) {
            memcpy(rows + i * block.count, values + block.first, block.count * sizeof(double));
        } else {
            memset(rows + i * block.count, 0, block.count * sizeof(double));
        }
    }
}

static const size_t *fixed_terms(const txs_design *design)
{
    return (const size_t *)design->form.fixed->data;
}

static txs_sparse gather_terms(const txs_design *design, const txs_outcome *outcome)
{
    txs_sparse fixed =
        txs_sparse_columns(&design->matrix, fixed_terms(design), design->form.fixed->len);
    if (outcome->num_terms == 0) {
        return fixed;
    }
    txs_sparse all = txs_sparse_new(fixed.width + outcome->num_terms);
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        g_autofree double *row = txs_zeros(all.width);
        txs_sparse_add_rows(&fixed, i, 1, 1, row);
        memcpy(row + fixed.width, outcome->terms + design->rows[i].sample * outcome->num_terms,
               outcome->num_terms * sizeof(double));
        txs_sparse_append(&all, row, 1);
    }
    txs_sparse_clear(&fixed);
    return all;
}

/* A term that the others repeat has no part in any axis. */
static void keep_needed_terms(txs_curves *curves, const txs_sparse *terms)
{
    size_t rank = curves->span.rank;
    g_autofree size_t *needed = g_new(size_t, rank + 1);
    curves->basis = txs_zeros(rank * rank);
    for (size_t term = 0, count = 0; count < rank; term++) {
        const double *own = curves->span.basis + term * rank;
        memcpy(curves->basis + count * rank, own, rank * sizeof(double));
        needed[count] = term;
        count += curves->span.independent[term];
    }
    curves->terms = txs_sparse_columns(terms, needed, rank);
}

static bool find_axes(txs_curves *curves, txs_control control, GError **error)
{
    const txs_design *design = curves->design;
    g_auto(txs_sparse) terms = gather_terms(design, curves->outcome);
    if (!txs_covariance_learn(&curves->covariance, design, curves->outcome, &terms, control,
                              error) ||
        !txs_whitened_span(&curves->span, &curves->covariance, design, &terms, control, error)) {
        return false;
    }
    keep_needed_terms(curves, &terms);
    size_t rank = curves->span.rank;
    curves->df = -(double)rank;
    curves->axes = txs_zeros(txs_design_num_rows(design) * rank);
    for (size_t u = 0; u < design->units.count && txs_control_check(control, error); u++) {
        size_t first = txs_unit_first_row(design, u);
        txs_sparse_add_product(&curves->terms, first, txs_unit_num_rows(design, u), 1,
                               curves->basis, rank, rank, curves->axes + first * rank);
        txs_whiten_unit(&curves->covariance, design, u, curves->axes + first * rank, rank);
        curves->df += txs_free_rows(&curves->covariance, design, u);
    }
    return *error == NULL;
}

/* From coefficients of zero, the residuals are the values, and one step is their fit. */
static bool fit_values(txs_curves *curves, txs_control control, GError **error)
{
    size_t taxa = curves->num_taxa;
    curves->scores = txs_zeros(curves->span.rank * taxa);
    curves->coefficients = NULL;
    curves->variances = txs_zeros(taxa);
    curves->random = txs_random_fits_new(curves->borrows);
    return txs_residuals_fit(curves, control, error);
}

txs_curves *txs_curves_fit(const txs_design *design, const txs_outcome *outcome,
                           txs_control control, GError **error)
{
    g_autoptr(txs_curves) curves = g_new(txs_curves, 1);
    *curves = (txs_curves){.design = design,
                           .outcome = outcome,
                           .num_taxa = outcome->num_columns,
                           .write = write_outcome,
                           .data = curves};
    txs_control third = txs_control_part(control, 1.0 / 3);
    bool fitted = find_axes(curves, control, error) &&
                  txs_leverages_init(&curves->leverages, design, curves->axes, curves->span.rank,
                                     third, error) &&
                  fit_values(curves, third, error) && txs_residuals_measure(curves, third, error) &&
                  txs_random_effects_fit(curves, txs_control_part(control, 0), error);
    return fitted ? g_steal_pointer(&curves) : NULL;
}

txs_curves *txs_curves_refit(const txs_curves *fitted, txs_unit_writer write, const void *data,
                             double *weights, txs_control control, GError **error)
{
    g_autoptr(txs_curves) curves = g_memdup2(fitted, sizeof *fitted);
    curves->borrows = true;
    curves->write = write;
    curves->data = data;
    bool refitted = fit_values(curves, txs_control_part(control, 0.25), error) &&
                    txs_random_effects_refit(curves, fitted, txs_control_part(control, 0), error) &&
                    txs_curves_reweigh(curves, weights, txs_control_part(control, 0.75), error);
    return refitted ? g_steal_pointer(&curves) : NULL;
}

void txs_curves_free(txs_curves *curves)
{
    if (!curves->borrows) {
        g_free(curves->covariance.weights);
        txs_span_clear(&curves->span);
        txs_sparse_clear(&curves->terms);
        g_free(curves->basis);
        g_free(curves->axes);
        txs_leverages_clear(&curves->leverages);
    }
    g_clear_pointer(&curves->random, g_array_unref);
    g_free(curves->scores);
    g_free(curves->coefficients);
    g_free(curves->variances);
    g_free(curves->unit_factors);
    g_free(curves->unit_shares);
    g_free(curves);
}

bool txs_curves_express(const txs_curves *curves, const double *contrast, double *on_axes)
{
    g_autofree double *fixed = txs_zeros(curves->span.width);
    txs_gather(contrast, fixed_terms(curves->design), curves->design->form.fixed->len, fixed);
    return txs_span_express(&curves->span, fixed, on_axes);
}

/* Copies rows to those of the coefficients that `terms` names. */
static void write_terms(double *coefficients, size_t taxa, const GArray *terms, const double *rows)
{
    for (size_t k = 0; k < terms->len; k++) {
        memcpy(coefficients + g_array_index(terms, size_t, k) * taxa, rows + k * taxa,
               taxa * sizeof(double));
    }
}

double *txs_curves_coefficients(const txs_curves *curves)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    double *coefficients = txs_zeros(design->terms.width * taxa);
    g_autoptr(GArray) needed = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t k = 0; k < design->form.fixed->len; k++) {
        g_array_append_vals(needed, fixed_terms(design) + k, curves->span.independent[k]);
    }
    write_terms(coefficients, taxa, needed, curves->coefficients);
    for (size_t k = 0; k < curves->random->len; k++) {
        const txs_random_fit *fit = &g_array_index(curves->random, txs_random_fit, k);
        write_terms(coefficients, taxa, fit->effect->terms, fit->coefficients);
    }
    return coefficients;
}

/* A subject that responds more than the others has residuals along its own fitted response. Their
 * squares there, beyond those of the other directions, give the variance of its strength. */
double *txs_curves_response_spreads(const txs_curves *curves, const double *coefficients)
{
    const txs_design *design = curves->design;
    size_t taxa = curves->num_taxa;
    size_t rank = curves->span.rank;
    g_autofree double *on_axes = txs_zeros(rank * taxa);
    for (size_t k = 0;
         k < design->form.fixed->len && fixed_terms(design)[k] < design->terms.first_level; k++) {
        for (size_t a = 0; a < rank; a++) {
            txs_add_scaled(on_axes + a * taxa, curves->span.reach[a * curves->span.width + k],
                           coefficients + fixed_terms(design)[k] * taxa, taxa);
        }
    }
    g_autofree double *along = txs_zeros(taxa);
    g_autofree double *sizes = txs_zeros(taxa);
    double count = 0;
    g_autofree double *residuals = txs_unit_rows_new(design, taxa);
    for (size_t m = 0; m < design->num_members; m++) {
        size_t unit = txs_row_unit(design, design->first_rows[m]);
        size_t place = design->first_rows[m] - txs_unit_first_row(design, unit);
        if (place == 0) {
            txs_unit_residuals(curves, unit, (txs_taxon_block){0, taxa}, residuals);
        }
        size_t rows = design->exposed[m] ? design->members[m]->num_visits : 0;
        g_autofree double *fitted = txs_zeros(rows * taxa);
        g_autofree double *sums = txs_zeros(2 * taxa);
        txs_multiply(rows, taxa, rank, TXS_PLAIN(curves->axes + design->first_rows[m] * rank, rank),
                     TXS_PLAIN(on_axes, taxa), 0, fitted, taxa);
        for (size_t v = 0; v < rows; v++) {
            txs_add_products(sums, 1, fitted + v * taxa, residuals + (place + v) * taxa, taxa);
            txs_add_products(sums + taxa, 1, fitted + v * taxa, fitted + v * taxa, taxa);
        }
        for (size_t j = 0; j < taxa; j++) {
            along[j] += sums[taxa + j] > 0 ? sums[j] * sums[j] / sums[taxa + j] : 0;
            sizes[j] += sums[taxa + j];
        }
        count += design->exposed[m];
    }
    double *spreads = txs_zeros(taxa);
    double others = curves->df - (count - 1);
    for (size_t j = 0; count > 1 && others > 0 && j < taxa; j++) {
        double noise = (curves->variances[j] * curves->df - along[j]) / others;
        double excess = along[j] / (count - 1) - noise;
        spreads[j] = excess > 0 && sizes[j] > 0 ? sqrt(excess * count / sizes[j]) : 0;
    }
    return spreads;
}
