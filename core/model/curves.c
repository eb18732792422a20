#include "core/model/curves.h"

#include "core/base/numeric.h"
#include "core/model/components.h"
#include "core/model/random_effects.h"
#include "core/model/reweighing.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 256
};
static const double least_leverage = 1e-10;

/* The eigenvectors of the unit's block of the hat matrix, from the smaller of its two Gram
 * matrices. */
static bool find_leverage(void *data, size_t unit, GError **error)
{
    txs_curves *curves = data;
    size_t rank = curves->span.rank;
    size_t rows = txs_unit_num_rows(curves->design, unit);
    size_t size = MIN(rows, rank);
    const double *own = curves->axes + txs_unit_first_row(curves->design, unit) * rank;
    g_autofree double *vectors = rows > rank ? txs_gram(own, rows, rank) : txs_zeros(rows * rows);
    txs_multiply(rows > rank ? 0 : rows, rows, rank, TXS_PLAIN(own, rank),
                 TXS_TRANSPOSED(own, rank), 0, vectors, rows);
    txs_leverage *found = &curves->units[unit];
    *found = (txs_leverage){size, NULL, txs_zeros(size)};
    if (!txs_eigen_symmetric(vectors, size, found->leverages)) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "The doses or covariates are too large to compute with.");
    }
    if (rows <= rank) {
        found->directions = g_steal_pointer(&vectors);
        return true;
    }
    for (size_t k = 0; k < size * size; k++) {
        double leverage = found->leverages[k / size];
        vectors[k] = leverage > least_leverage ? vectors[k] / sqrt(leverage) : 0;
    }
    found->directions = txs_zeros(size * rows);
    txs_multiply(size, rows, rank, TXS_PLAIN(vectors, rank), TXS_TRANSPOSED(own, rank), 0,
                 found->directions, rows);
    return true;
}

static void write_outcome(const void *data, size_t unit, double *rows,
                          double *weights G_GNUC_UNUSED)
{
    const txs_curves *curves = data;
    const txs_design_row *own = curves->design->rows + txs_unit_first_row(curves->design, unit);
    for (size_t i = 0; i < txs_unit_num_rows(curves->design, unit); i++) {
        const double *values = curves->outcome->values[own[i].sample];
        if (values != NULL) {
            memcpy(rows + i * curves->num_taxa, values, curves->num_taxa * sizeof(double));
        }
    }
}

typedef struct {
    txs_curves *curves;
    txs_unit_writer write;
    const void *data;
    double *weights; /* or NULL */
} loading;

static bool load_unit(void *data, size_t unit, GError **error G_GNUC_UNUSED)
{
    const loading *work = data;
    txs_curves *curves = work->curves;
    size_t taxa = curves->num_taxa;
    double *rows = curves->residuals + txs_unit_first_row(curves->design, unit) * taxa;
    work->write(work->data, unit, rows, work->weights != NULL ? work->weights + unit * taxa : NULL);
    txs_whiten_unit(&curves->covariance, curves->design, unit, rows, taxa);
    return true;
}

static bool fit_block(void *data, size_t block, GError **error G_GNUC_UNUSED)
{
    txs_curves *curves = data;
    size_t taxa = curves->num_taxa;
    size_t first = block * TAXA_PER_BLOCK;
    size_t count = MIN(TAXA_PER_BLOCK, taxa - first);
    size_t rank = curves->span.rank;
    size_t rows = txs_design_num_rows(curves->design);
    double *values = curves->residuals + first;
    txs_multiply(rank, count, rows, TXS_TRANSPOSED(curves->axes, rank), TXS_PLAIN(values, taxa), 0,
                 curves->scores + first, taxa);
    g_autofree double *negated = txs_zeros(rank * count);
    for (size_t a = 0; a < rank; a++) {
        txs_add_scaled(negated + a * count, -1, curves->scores + a * taxa + first, count);
    }
    txs_multiply(rows, count, rank, TXS_PLAIN(curves->axes, rank), TXS_PLAIN(negated, count), 1,
                 values, taxa);
    for (size_t i = 0; i < rows; i++) {
        txs_add_products(curves->variances + first, curves->freedom > 0 ? 1 / curves->freedom : NAN,
                         values + i * taxa, values + i * taxa, count);
    }
    return true;
}

static const size_t *fixed_terms(const txs_design *design)
{
    return (const size_t *)design->form.fixed->data;
}

static double *gather_terms(const txs_design *design, const txs_outcome *outcome)
{
    size_t fixed = design->form.fixed->len;
    size_t width = fixed + outcome->num_terms;
    double *matrix = txs_zeros(txs_design_num_rows(design) * width + 1);
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        txs_gather(design->matrix + i * design->terms.width, fixed_terms(design), fixed,
                   matrix + i * width);
        for (size_t k = 0; k < outcome->num_terms; k++) {
            matrix[i * width + fixed + k] =
                outcome->terms[design->rows[i].sample * outcome->num_terms + k];
        }
    }
    return matrix;
}

static bool find_axes(txs_curves *curves, txs_control control, GError **error)
{
    const txs_design *design = curves->design;
    size_t rows = txs_design_num_rows(design);
    size_t width = design->form.fixed->len + curves->outcome->num_terms;
    g_autofree double *matrix = gather_terms(design, curves->outcome);
    if (!txs_covariance_learn(&curves->covariance, design, curves->outcome, matrix, width, control,
                              error) ||
        !txs_whitened_span(&curves->span, &curves->covariance, design, matrix, width, control,
                           error)) {
        return false;
    }
    size_t rank = curves->span.rank;
    curves->freedom = -(double)rank;
    for (size_t u = 0; u < design->units.count; u++) {
        curves->freedom += txs_free_rows(&curves->covariance, design, u);
    }
    curves->axes = txs_zeros(rows * rank);
    return txs_multiply_long(rows, rank, width, TXS_PLAIN(matrix, width),
                             TXS_PLAIN(curves->span.basis, rank), curves->axes, rank, control,
                             error);
}

static bool fit_values(loading work, txs_control control, GError **error)
{
    txs_curves *curves = work.curves;
    size_t taxa = curves->num_taxa;
    curves->scores = txs_zeros(curves->span.rank * taxa);
    curves->residuals = txs_zeros(txs_design_num_rows(curves->design) * taxa);
    curves->variances = txs_zeros(taxa);
    curves->random = txs_random_fits_new();
    txs_control half = txs_control_part(control, 0.5);
    return txs_parallel_for(half, curves->design->units.count, load_unit, &work, error) &&
           txs_parallel_for(half, (taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK, fit_block, curves,
                            error) &&
           txs_random_effects_fit(curves, txs_control_part(control, 0), error);
}

txs_curves *txs_curves_fit(const txs_design *design, const txs_outcome *outcome,
                           txs_control control, GError **error)
{
    size_t units = design->units.count;
    g_autoptr(txs_curves) curves = g_new(txs_curves, 1);
    *curves = (txs_curves){.design = design,
                           .outcome = outcome,
                           .num_taxa = outcome->num_columns,
                           .units = g_new0(txs_leverage, units)};
    bool fitted =
        find_axes(curves, control, error) &&
        txs_parallel_for(txs_control_part(control, 0.3), units, find_leverage, curves, error) &&
        fit_values((loading){curves, write_outcome, curves, NULL}, txs_control_part(control, 0.7),
                   error);
    return fitted ? g_steal_pointer(&curves) : NULL;
}

txs_curves *txs_curves_refit(const txs_curves *fitted, txs_unit_writer write, const void *data,
                             txs_control control, GError **error)
{
    g_autoptr(txs_curves) curves = g_memdup2(fitted, sizeof *fitted);
    g_autofree double *weights = txs_zeros(fitted->design->units.count * fitted->num_taxa);
    curves->borrows = true;
    if (!fit_values((loading){curves, write, data, weights}, control, error)) {
        return NULL;
    }
    txs_curves_reweigh(curves, weights);
    return g_steal_pointer(&curves);
}

static void free_axes(txs_curves *curves)
{
    for (size_t u = 0; u < curves->design->units.count; u++) {
        g_free(curves->units[u].directions);
        g_free(curves->units[u].leverages);
    }
    txs_span_clear(&curves->span);
    g_free(curves->covariance.weights);
    g_free(curves->units);
    g_free(curves->axes);
}

void txs_curves_free(txs_curves *curves)
{
    if (!curves->borrows) {
        free_axes(curves);
    }
    g_clear_pointer(&curves->random, g_array_unref);
    g_free(curves->scores);
    g_free(curves->residuals);
    g_free(curves->variances);
    g_free(curves->unit_shares);
    g_free(curves);
}

bool txs_curves_express(const txs_curves *curves, const double *contrast, double *on_axes)
{
    g_autofree double *fixed = txs_zeros(curves->span.width);
    txs_gather(contrast, fixed_terms(curves->design), curves->design->form.fixed->len, fixed);
    return txs_span_express(&curves->span, fixed, on_axes);
}

/* Writes left times right to the rows of the coefficients that `terms` names. */
static void write_terms(double *coefficients, size_t taxa, const GArray *terms, size_t inner,
                        txs_operand left, const double *right)
{
    g_autofree double *product = txs_zeros(terms->len * taxa);
    txs_multiply(terms->len, taxa, inner, left, TXS_PLAIN(right, taxa), 0, product, taxa);
    for (size_t k = 0; k < terms->len; k++) {
        memcpy(coefficients + g_array_index(terms, size_t, k) * taxa, product + k * taxa,
               taxa * sizeof(double));
    }
}

double *txs_curves_coefficients(const txs_curves *curves)
{
    const txs_span *span = &curves->span;
    size_t taxa = curves->num_taxa;
    double *coefficients = txs_zeros(curves->design->terms.width * taxa);
    write_terms(coefficients, taxa, curves->design->form.fixed, span->rank,
                TXS_PLAIN(span->basis, span->rank), curves->scores);
    for (size_t k = 0; k < curves->random->len; k++) {
        const txs_random_fit *fit = &g_array_index(curves->random, txs_random_fit, k);
        write_terms(coefficients, taxa, fit->effect->terms, fit->count,
                    TXS_TRANSPOSED(fit->directions, fit->count), fit->means);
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
    for (size_t m = 0; m < design->num_members; m++) {
        size_t rows = design->exposed[m] ? design->members[m]->num_visits : 0;
        g_autofree double *fitted = txs_zeros(rows * taxa);
        g_autofree double *sums = txs_zeros(2 * taxa);
        txs_multiply(rows, taxa, rank, TXS_PLAIN(curves->axes + design->first_rows[m] * rank, rank),
                     TXS_PLAIN(on_axes, taxa), 0, fitted, taxa);
        for (size_t v = 0; v < rows; v++) {
            txs_add_products(sums, 1, fitted + v * taxa,
                             curves->residuals + (design->first_rows[m] + v) * taxa, taxa);
            txs_add_products(sums + taxa, 1, fitted + v * taxa, fitted + v * taxa, taxa);
        }
        for (size_t j = 0; j < taxa; j++) {
            along[j] += sums[taxa + j] > 0 ? sums[j] * sums[j] / sums[taxa + j] : 0;
            sizes[j] += sums[taxa + j];
        }
        count += design->exposed[m];
    }
    double *spreads = txs_zeros(taxa);
    double others = curves->freedom - (count - 1);
    for (size_t j = 0; count > 1 && others > 0 && j < taxa; j++) {
        double noise = (curves->variances[j] * curves->freedom - along[j]) / others;
        double excess = along[j] / (count - 1) - noise;
        spreads[j] = excess > 0 && sizes[j] > 0 ? sqrt(excess * count / sizes[j]) : 0;
    }
    return spreads;
}
