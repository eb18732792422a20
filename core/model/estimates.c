#include "core/model/estimates.h"

#include "core/base/numeric.h"
#include "core/model/residuals.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_psi.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum {
    CONTRASTS_AT_A_TIME = 8
};
/* What the model's variance counts for: the least, unless the taxa agree that it is a good guide.
 */
static const double least_model_df = 4;
static const double most_model_df = 20;
/* Taxa that move together agree on a variance that is low by chance, so it is trusted no further.
 */
static const double least_ratio = 0.85;
static const double no_residual = 1e-6; /* of a unit's own noise is left along a direction */

typedef struct {
    const txs_curves *curves;
    const double *contrasts;
    txs_estimates *estimates;
    /* [pattern]: [contrast][row], raised for what the fit took from the units' residuals. */
    GPtrArray *weights;
    double *lone;   /* [pattern][contrast]: the variance along directions that leave no residual */
    double *random; /* [contrast][taxon]: the variance that the random effects add; or NULL */
} estimating;

static const double *weights_of(const estimating *work, size_t unit)
{
    return work->weights->pdata[work->curves->leverages.of_unit[unit]];
}

static txs_operand axes_of(const txs_curves *curves, size_t unit, bool transposed)
{
    size_t rank = curves->span.rank;
    return (txs_operand){curves->axes + txs_unit_first_row(curves->design, unit) * rank, rank,
                         transposed};
}

static bool weigh_rows(void *data, size_t pattern, GError **error G_GNUC_UNUSED)
{
    estimating *work = data;
    const txs_curves *curves = work->curves;
    const txs_unit_pattern *own = &curves->leverages.patterns[pattern];
    size_t count = work->estimates->count;
    size_t rank = curves->span.rank;
    size_t rows = txs_unit_num_rows(curves->design, own->unit);
    double *weights = work->weights->pdata[pattern] = txs_zeros(count * rows);
    txs_multiply(count, rows, rank, TXS_PLAIN(work->contrasts, rank),
                 axes_of(curves, own->unit, true), 0, weights, rows);
    g_autofree double *along = txs_zeros(count * own->count);
    txs_multiply(count, own->count, rows, TXS_PLAIN(weights, rows),
                 TXS_TRANSPOSED(own->directions, rows), 0, along, own->count);
    for (size_t k = 0; k < own->count; k++) {
        double left = 1 - own->leverages[k];
        double raise = left > no_residual ? 1 / sqrt(left) - 1 : -1;
        for (size_t c = 0; c < count; c++) {
            double *value = &along[c * own->count + k];
            work->lone[pattern * count + c] += left > no_residual ? 0 : *value * *value;
            *value *= raise;
        }
    }
    txs_multiply(count, rows, own->count, TXS_PLAIN(along, own->count),
                 TXS_PLAIN(own->directions, rows), 1, weights, rows);
    return true;
}

double txs_units_df(const double *squares, double *fitted, const double *copies, size_t units,
                    size_t rank)
{
    double trace = 0;
    double spread = 0;
    for (size_t u = 0; u < units; u++) {
        double times = copies != NULL ? copies[u] : 1;
        double *own = fitted + u * rank;
        double taken = txs_dot(own, own, rank);
        trace += times * (squares[u] - taken);
        spread += times * squares[u] * (squares[u] - 2 * taken);
        for (size_t a = 0; times > 1 && a < rank; a++) {
            own[a] *= sqrt(times);
        }
    }
    size_t size = MIN(units, rank);
    g_autofree double *gram =
        units > rank ? txs_gram(fitted, units, rank) : txs_products(fitted, units, rank);
    spread += txs_dot(gram, gram, size * size);
    return spread > 0 ? MAX(trace * trace / spread, 1) : 1;
}

/* Writes the units' degrees of freedom for a few contrasts from `first` on. */
static void find_dfs(const estimating *work, size_t first, size_t count, double *dfs)
{
    const txs_curves *curves = work->curves;
    size_t rank = curves->span.rank;
    size_t patterns = curves->leverages.num_patterns;
    g_autofree double *fitted = txs_zeros(count * patterns * rank);
    g_autofree double *squares = txs_zeros(count * patterns);
    g_autofree double *copies = txs_zeros(patterns);
    for (size_t k = 0; k < patterns; k++) {
        size_t unit = curves->leverages.patterns[k].unit;
        size_t rows = txs_unit_num_rows(curves->design, unit);
        const double *weights = weights_of(work, unit) + first * rows;
        txs_multiply(count, rank, rows, TXS_PLAIN(weights, rows), axes_of(curves, unit, false), 0,
                     fitted + k * rank, patterns * rank);
        for (size_t c = 0; c < count; c++) {
            squares[c * patterns + k] = txs_dot(weights + c * rows, weights + c * rows, rows);
        }
        copies[k] = (double)curves->leverages.patterns[k].num_units;
    }
    for (size_t c = 0; c < count; c++) {
        dfs[c] = txs_units_df(squares + c * patterns, fitted + c * patterns * rank, copies,
                              patterns, rank);
    }
}

/* How well the model's variances foretell the units', from the spread of their ratio across taxa
 * beyond chance (Smyth 2004). Returns degrees of freedom, and sets the ratio. A few taxa without
 * any variance pull that down, so it falls below 1 only where they agree well. */
static double model_df(const double *robust, const double *model, double scale, size_t taxa,
                       double df, double *ratio)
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
    double excess = spread - gsl_sf_psi_1(df / 2);
    double earned = excess > 2 / most_model_df ? 2 / excess : most_model_df;
    *ratio = exp(txs_mean(logs, count) - gsl_sf_psi(df / 2) + log(df / 2));
    *ratio = MAX(*ratio, earned > least_model_df ? least_ratio : 1);
    return earned;
}

/* `own` are the units' degrees of freedom. */
static void weigh_variances(const estimating *work, size_t c, double own)
{
    const txs_curves *curves = work->curves;
    size_t taxa = curves->num_taxa;
    const double *contrast = work->contrasts + c * curves->span.rank;
    double *variances = work->estimates->variances + c * taxa;
    double scale = txs_dot(contrast, contrast, curves->span.rank);
    double lone = 0;
    for (size_t k = 0; k < curves->leverages.num_patterns; k++) {
        lone += (double)curves->leverages.patterns[k].num_units *
                work->lone[k * work->estimates->count + c];
    }
    txs_add_scaled(variances, lone, curves->variances, taxa);
    double ratio = 1;
    double borrowed = 0;
    if (scale > 0) {
        /* An effect that rests on a few subjects has their heavy tails, however well its variance
         * is known. */
        double most = MIN(MAX(own * (1 - lone / scale) * (double)curves->design->num_members /
                                  (double)curves->design->units.count,
                              least_model_df),
                          MAX(curves->df - own, 0));
        /* How much a group's members share may differ from taxon to taxon. */
        double least = curves->design->units.grouped ? 0 : least_model_df;
        double earned = model_df(variances, curves->variances, scale, taxa, own, &ratio);
        borrowed = MIN(MAX(earned, least), most);
    }
    /* A few columns cannot show whether a small arm is noisier than the model has it, or quiet by
     * chance. So the more unequal the arms, the more the larger variance counts. */
    double doubt = taxa < TXS_FEWEST_COLUMNS_TO_POOL
                       ? 1 - MIN(own / MAX((double)curves->design->units.count - 2, 1), 1)
                       : 0;
    work->estimates->dfs[c] = own + (1 - doubt) * borrowed;
    for (size_t j = 0; j < taxa; j++) {
        double model = ratio * scale * curves->variances[j];
        double pooled = (own * variances[j] + borrowed * model) / (own + borrowed);
        variances[j] = pooled + doubt * (MAX(variances[j], model) - pooled);
    }
    /* A taxon that is missed a few times by chance seems to vary less just then. */
    for (size_t j = 0; curves->outcome->kind->binary && j < taxa; j++) {
        variances[j] = MAX(variances[j], scale * curves->variances[j]);
    }
    if (work->random != NULL) {
        txs_add_scaled(variances, 1, work->random + c * taxa, taxa);
    }
}

static bool weigh_contrasts(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    const estimating *work = data;
    size_t first = index * CONTRASTS_AT_A_TIME;
    size_t count = MIN(CONTRASTS_AT_A_TIME, work->estimates->count - first);
    double dfs[CONTRASTS_AT_A_TIME];
    find_dfs(work, first, count, dfs);
    for (size_t c = 0; c < count; c++) {
        weigh_variances(work, first + c, dfs[c]);
    }
    return true;
}

static bool estimate_block(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    estimating *work = data;
    const txs_curves *curves = work->curves;
    const txs_design *design = curves->design;
    size_t count = work->estimates->count;
    size_t taxa = curves->num_taxa;
    txs_taxon_block block = txs_taxon_block_at(curves, index);
    size_t first = block.first;
    size_t width = block.count;
    txs_multiply(count, width, curves->span.rank, TXS_PLAIN(work->contrasts, curves->span.rank),
                 TXS_PLAIN(curves->scores + first, taxa), 0, work->estimates->effects + first,
                 taxa);
    g_autofree double *own = txs_zeros(count * width);
    g_autofree double *squares = txs_zeros(count * width);
    g_autofree double *residuals = txs_unit_rows_new(design, width);
    for (size_t u = 0; u < design->units.count; u++) {
        size_t rows = txs_unit_num_rows(design, u);
        txs_unit_residuals(curves, u, block, residuals);
        txs_multiply(count, width, rows, TXS_PLAIN(weights_of(work, u), rows),
                     TXS_PLAIN(residuals, width), 0, own, width);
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
        size_t rows = txs_unit_num_rows(design, u);
        txs_multiply(count, fit->count, rows, TXS_PLAIN(weights_of(work, u), rows),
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
    size_t patterns = curves->leverages.num_patterns;
    *estimates = (txs_estimates){count,
                                 taxa,
                                 txs_zeros(count * taxa),
                                 txs_zeros(count * taxa),
                                 txs_zeros(count),
                                 g_memdup2(curves->unit_shares, taxa * sizeof(double))};
    g_autoptr(GPtrArray) weights = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(weights, (int)patterns);
    g_autofree double *lone = txs_zeros(patterns * count);
    g_autofree double *random = curves->random->len > 0 ? txs_zeros(count * taxa) : NULL;
    estimating work = {curves, contrasts, estimates, weights, lone, random};
    txs_control third = txs_control_part(control, 1.0 / 3);
    if (!txs_parallel_for(third, patterns, weigh_rows, &work, error) ||
        !txs_parallel_for(third, txs_num_taxon_blocks(curves), estimate_block, &work, error)) {
        return false;
    }
    for (size_t k = 0; k < curves->random->len; k++) {
        add_random_doubts(&work, &g_array_index(curves->random, txs_random_fit, k));
    }
    return txs_parallel_for(third, (count + CONTRASTS_AT_A_TIME - 1) / CONTRASTS_AT_A_TIME,
                            weigh_contrasts, &work, error);
}

void txs_estimates_clear(txs_estimates *estimates)
{
    g_clear_pointer(&estimates->effects, g_free);
    g_clear_pointer(&estimates->variances, g_free);
    g_clear_pointer(&estimates->dfs, g_free);
    g_clear_pointer(&estimates->df_shares, g_free);
}

double txs_t_test(double value, double variance, double df)
{
    if (fabs(value) < TXS_ROUNDED_ZERO || isnan(variance)) {
        return 1;
    }
    return 2 * gsl_cdf_tdist_Q(fabs(value) / MAX(sqrt(variance), TXS_ROUNDED_ZERO), df);
}
