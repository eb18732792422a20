#include "core/model/estimates.h"

#include "core/base/numeric.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_psi.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 256
};
/* What the model's variance counts for: the least, unless the taxa agree that it is a good guide.
 */
static const double least_model_freedom = 4;
static const double most_model_freedom = 20;
/* Taxa that move together agree on a variance that is low by chance, so it is trusted no further.
 */
static const double least_ratio = 0.85;
static const double no_residual = 1e-6; /* of a unit's own noise is left along a direction */

typedef struct {
    const txs_curves *curves;
    const double *contrasts;
    txs_estimates *estimates;
    double
        *weights; /* [contrast][row], each unit's raised for what the fit took from its residuals */
    double *lone; /* [unit][contrast]: the variance along directions that leave no residual */
    double *random; /* [contrast][taxon]: the variance that the random effects add; or NULL */
} estimating;

static bool adjust_unit(void *data, size_t unit, GError **error G_GNUC_UNUSED)
{
    estimating *work = data;
    const txs_design *design = work->curves->design;
    const txs_leverage *own = &work->curves->units[unit];
    size_t count = work->estimates->count;
    size_t stride = txs_design_num_rows(design);
    size_t rows = txs_unit_num_rows(design, unit);
    double *weights = work->weights + txs_unit_first_row(design, unit);
    g_autofree double *along = txs_zeros(count * own->count);
    txs_multiply(count, own->count, rows, TXS_PLAIN(weights, stride),
                 TXS_TRANSPOSED(own->directions, rows), 0, along, own->count);
    for (size_t k = 0; k < own->count; k++) {
        double left = 1 - own->leverages[k];
        double raise = left > no_residual ? 1 / sqrt(left) - 1 : -1;
        for (size_t c = 0; c < count; c++) {
            double *value = &along[c * own->count + k];
            work->lone[unit * count + c] += left > no_residual ? 0 : *value * *value;
            *value *= raise;
        }
    }
    txs_multiply(count, rows, own->count, TXS_PLAIN(along, own->count),
                 TXS_PLAIN(own->directions, rows), 1, weights, stride);
    return true;
}

double txs_units_freedom(const double *squares, const double *fitted, size_t units, size_t rank)
{
    double trace = 0;
    double spread = 0;
    for (size_t u = 0; u < units; u++) {
        double taken = txs_dot(fitted + u * rank, fitted + u * rank, rank);
        trace += squares[u] - taken;
        spread += squares[u] * (squares[u] - 2 * taken);
    }
    size_t size = MIN(units, rank);
    g_autofree double *gram = units > rank ? txs_gram(fitted, units, rank) : txs_zeros(size * size);
    txs_multiply(units > rank ? 0 : size, size, rank, TXS_PLAIN(fitted, rank),
                 TXS_TRANSPOSED(fitted, rank), 0, gram, size);
    spread += txs_dot(gram, gram, size * size);
    return spread > 0 ? MAX(trace * trace / spread, 1) : 1;
}

static double units_freedom(const estimating *work, size_t c)
{
    const txs_curves *curves = work->curves;
    const txs_design *design = curves->design;
    size_t rank = curves->span.rank;
    size_t units = design->units.count;
    const double *weights = work->weights + c * txs_design_num_rows(design);
    g_autofree double *fitted = txs_zeros(units * rank);
    g_autofree double *squares = txs_zeros(units);
    for (size_t u = 0; u < units; u++) {
        for (size_t row = txs_unit_first_row(design, u); row < txs_unit_first_row(design, u + 1);
             row++) {
            txs_add_scaled(fitted + u * rank, weights[row], curves->axes + row * rank, rank);
            squares[u] += weights[row] * weights[row];
        }
    }
    return txs_units_freedom(squares, fitted, units, rank);
}

/* How well the model's variances foretell the units', from the spread of their ratio across taxa
 * beyond chance (Smyth 2004). Returns degrees of freedom, and sets the ratio. A few taxa without
 * any variance pull that down, so it falls below 1 only where they agree well. */
static double model_freedom(const double *robust, const double *model, double scale, size_t taxa,
                            double freedom, double *ratio)
{
    g_autofree double *logs = txs_zeros(taxa);
    size_t count = 0;
    for (size_t j = 0; j < taxa; j++) {
        logs[count] = MAX(robust[j] / (scale * model[j]), 1e-6);
        count += model[j] > TXS_ROUNDED_ZERO_VARIANCE;
    }
    if (count < TXS_FEWEST_COLUMNS_TO_POOL) {
        return 0;
    }
    txs_log_each(logs, count);
    double spread = gsl_stats_variance(logs, 1, count) * (1 + sqrt(3 / (double)count));
    double excess = spread - gsl_sf_psi_1(freedom / 2);
    double earned = excess > 2 / most_model_freedom ? 2 / excess : most_model_freedom;
    *ratio = exp(txs_mean(logs, count) - gsl_sf_psi(freedom / 2) + log(freedom / 2));
    *ratio = MAX(*ratio, earned > least_model_freedom ? least_ratio : 1);
    return earned;
}

static bool weigh_variances(void *data, size_t c, GError **error G_GNUC_UNUSED)
{
    estimating *work = data;
    const txs_curves *curves = work->curves;
    size_t taxa = curves->num_taxa;
    const double *contrast = work->contrasts + c * curves->span.rank;
    double *variances = work->estimates->variances + c * taxa;
    double scale = txs_dot(contrast, contrast, curves->span.rank);
    double lone = 0;
    for (size_t u = 0; u < curves->design->units.count; u++) {
        lone += work->lone[u * work->estimates->count + c];
    }
    txs_add_scaled(variances, lone, curves->variances, taxa);
    double own = units_freedom(work, c);
    double ratio = 1;
    double borrowed = 0;
    if (scale > 0) {
        /* An effect that rests on a few subjects has their heavy tails, however well its variance
         * is known. */
        double most = MIN(MAX(own * (1 - lone / scale) * (double)curves->design->num_members /
                                  (double)curves->design->units.count,
                              least_model_freedom),
                          MAX(curves->freedom - own, 0));
        /* How much a group's members share may differ from taxon to taxon. */
        double least = curves->design->units.grouped ? 0 : least_model_freedom;
        double earned = model_freedom(variances, curves->variances, scale, taxa, own, &ratio);
        borrowed = MIN(MAX(earned, least), most);
    }
    work->estimates->freedoms[c] = own + borrowed;
    for (size_t j = 0; j < taxa; j++) {
        variances[j] = (own * variances[j] + borrowed * ratio * scale * curves->variances[j]) /
                       (own + borrowed);
    }
    /* A taxon that is missed a few times by chance seems to vary less just then. */
    for (size_t j = 0; curves->outcome->kind->binary && j < taxa; j++) {
        variances[j] = MAX(variances[j], scale * curves->variances[j]);
    }
    if (work->random != NULL) {
        txs_add_scaled(variances, 1, work->random + c * taxa, taxa);
    }
    return true;
}

static bool estimate_block(void *data, size_t block, GError **error G_GNUC_UNUSED)
{
    estimating *work = data;
    const txs_curves *curves = work->curves;
    const txs_design *design = curves->design;
    size_t count = work->estimates->count;
    size_t taxa = curves->num_taxa;
    size_t first = block * TAXA_PER_BLOCK;
    size_t width = MIN(TAXA_PER_BLOCK, taxa - first);
    txs_multiply(count, width, curves->span.rank, TXS_PLAIN(work->contrasts, curves->span.rank),
                 TXS_PLAIN(curves->scores + first, taxa), 0, work->estimates->effects + first,
                 taxa);
    g_autofree double *own = txs_zeros(count * width);
    g_autofree double *squares = txs_zeros(count * width);
    for (size_t u = 0; u < design->units.count; u++) {
        size_t row = txs_unit_first_row(design, u);
        txs_multiply(count, width, txs_unit_num_rows(design, u),
                     TXS_PLAIN(work->weights + row, txs_design_num_rows(design)),
                     TXS_PLAIN(curves->residuals + row * taxa + first, taxa), 0, own, width);
        txs_add_products(squares, 1, own, own, count * width);
    }
    for (size_t c = 0; c < count; c++) {
        memcpy(work->estimates->variances + c * taxa + first, squares + c * width,
               width * sizeof(double));
    }
    return true;
}

/* A random effect adds its own doubt, as far as a contrast leans on it. The units' residuals also
 * lack the noise that it took up. */
static void add_random_doubts(estimating *work, const txs_random_fit *fit)
{
    const txs_design *design = work->curves->design;
    size_t count = work->estimates->count;
    size_t taxa = work->curves->num_taxa;
    size_t rank = work->curves->span.rank;
    size_t size = count * fit->count;
    g_autofree double *along = txs_zeros(size);
    g_autofree double *squares = txs_zeros(size);
    for (size_t u = 0; u < design->units.count; u++) {
        size_t row = txs_unit_first_row(design, u);
        txs_multiply(count, fit->count, txs_unit_num_rows(design, u),
                     TXS_PLAIN(work->weights + row, txs_design_num_rows(design)),
                     TXS_PLAIN(fit->rest + row * fit->count, fit->count), 0, along, fit->count);
        txs_add_products(squares, 1, along, along, size);
    }
    txs_multiply(count, taxa, fit->count, TXS_PLAIN(squares, fit->count),
                 TXS_PLAIN(fit->doubts, taxa), 1, work->estimates->variances, taxa);
    txs_multiply(count, fit->count, rank, TXS_PLAIN(work->contrasts, rank),
                 TXS_PLAIN(fit->on_axes, fit->count), 0, along, fit->count);
    memset(squares, 0, size * sizeof(double));
    txs_add_products(squares, 1, along, along, size);
    txs_multiply(count, taxa, fit->count, TXS_PLAIN(squares, fit->count),
                 TXS_PLAIN(fit->doubts, taxa), 1, work->random, taxa);
}

bool txs_estimates_init(txs_estimates *estimates, const txs_curves *curves, const double *contrasts,
                        size_t count, txs_control control, GError **error)
{
    size_t taxa = curves->num_taxa;
    size_t rows = txs_design_num_rows(curves->design);
    size_t units = curves->design->units.count;
    size_t rank = curves->span.rank;
    *estimates = (txs_estimates){count,
                                 taxa,
                                 txs_zeros(count * taxa),
                                 txs_zeros(count * taxa),
                                 txs_zeros(count),
                                 g_memdup2(curves->unit_shares, taxa * sizeof(double))};
    g_autofree double *weights = txs_zeros(count * rows);
    g_autofree double *lone = txs_zeros(units * count);
    g_autofree double *random = curves->random->len > 0 ? txs_zeros(count * taxa) : NULL;
    estimating work = {curves, contrasts, estimates, weights, lone, random};
    txs_multiply(count, rows, rank, TXS_PLAIN(contrasts, rank), TXS_TRANSPOSED(curves->axes, rank),
                 0, weights, rows);
    txs_control third = txs_control_part(control, 1.0 / 3);
    if (!txs_parallel_for(third, units, adjust_unit, &work, error) ||
        !txs_parallel_for(third, (taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK, estimate_block,
                          &work, error)) {
        return false;
    }
    for (size_t k = 0; k < curves->random->len; k++) {
        add_random_doubts(&work, &g_array_index(curves->random, txs_random_fit, k));
    }
    return txs_parallel_for(third, count, weigh_variances, &work, error);
}

void txs_estimates_clear(txs_estimates *estimates)
{
    g_clear_pointer(&estimates->effects, g_free);
    g_clear_pointer(&estimates->variances, g_free);
    g_clear_pointer(&estimates->freedoms, g_free);
    g_clear_pointer(&estimates->freedom_shares, g_free);
}

double txs_t_test(double value, double variance, double freedom)
{
    if (fabs(value) < TXS_ROUNDED_ZERO || isnan(variance)) {
        return 1;
    }
    return 2 * gsl_cdf_tdist_Q(fabs(value) / MAX(sqrt(variance), TXS_ROUNDED_ZERO), freedom);
}
