/* What the fixed terms leave of an effect's terms is turned to its principal directions. Along one
 * of squared length L, a taxon's residuals have the variance 1 + size * L, in units of its noise.
 * How common each size is, is learned from all taxa. */
#include "core/model/random_effects.h"

#include "core/base/numeric.h"
#include "core/model/residuals.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

enum {
    NUM_SIZES = 9,
    MIXING_ROUNDS = 20,
};
static const double sizes[NUM_SIZES] = {0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100};
static const double source_p = 0.1;

typedef struct {
    txs_curves *curves;
    txs_random_fit fit;
    double *products; /* [direction][taxon]: with the residuals */
} fitting;

static void borrowing_fit_clear(void *data)
{
    txs_random_fit *fit = data;
    g_free(fit->coefficients);
    g_free(fit->doubts);
}

static void fit_clear(void *data)
{
    txs_random_fit *fit = data;
    txs_sparse_clear(&fit->terms);
    g_free(fit->directions);
    g_free(fit->lengths);
    g_free(fit->on_axes);
    g_free(fit->rest);
    borrowing_fit_clear(fit);
}

GArray *txs_random_fits_new(bool borrows)
{
    GArray *fits = g_array_new(FALSE, FALSE, sizeof(txs_random_fit));
    g_array_set_clear_func(fits, borrows ? borrowing_fit_clear : fit_clear);
    return fits;
}

/* Leaves the lengths at 0 if the fixed terms repeat all of the effect's. */
static bool find_directions(const txs_curves *curves, txs_random_fit *fit, txs_control control,
                            GError **error)
{
    const txs_design *design = curves->design;
    size_t count = fit->count;
    size_t rows = txs_design_num_rows(design);
    size_t rank = curves->span.rank;
    g_autofree double *terms = txs_zeros(rows * count);
    txs_sparse_add_rows(&fit->terms, 0, rows, 1, terms);
    double whole = txs_dot(terms, terms, rows * count);
    txs_whiten_all(&curves->covariance, design, terms, count);
    g_autofree double *on_axes = txs_zeros(rank * count);
    txs_multiply(rank, count, rows, TXS_TRANSPOSED(curves->axes, rank), TXS_PLAIN(terms, count), 0,
                 on_axes, count);
    /* This leaves the rest with the wrong sign, which its cross-products do not have. */
    txs_multiply(rows, count, rank, TXS_PLAIN(curves->axes, rank), TXS_PLAIN(on_axes, count), -1,
                 terms, count);
    fit->directions = txs_gram_long(terms, rows, count, control, error);
    if (fit->directions == NULL) {
        return false;
    }
    if (!txs_eigen_symmetric(fit->directions, count, fit->lengths)) {
        return txs_fail(error, TXS_ERROR_INVALID, "The covariates are too large to compute with.");
    }
    g_autofree double *negated = txs_zeros(count * count);
    for (size_t k = 0; k < count; k++) {
        fit->lengths[k] = fit->lengths[k] > TXS_REPEATED_BELOW * whole ? fit->lengths[k] : 0;
        txs_add_scaled(negated + k * count, fit->lengths[k] > 0 ? -1 : 0,
                       fit->directions + k * count, count);
    }
    fit->on_axes = txs_zeros(rank * count);
    fit->rest = txs_zeros(rows * count);
    txs_multiply(rank, count, count, TXS_PLAIN(on_axes, count),
                 TXS_TRANSPOSED(fit->directions, count), 0, fit->on_axes, count);
    return txs_multiply_long(rows, count, count, TXS_PLAIN(terms, count),
                             TXS_TRANSPOSED(negated, count), fit->rest, count, control, error);
}

/* A new [size][taxon] of likelihoods, with each taxon's noise profiled out and its best at 1. */
static double *weigh_sizes(const fitting *work)
{
    const txs_curves *curves = work->curves;
    size_t taxa = curves->num_taxa;
    double *logs = txs_zeros(NUM_SIZES * taxa);
    for (size_t s = 0; s < NUM_SIZES; s++) {
        double *own = logs + s * taxa;
        double log_determinant = 0;
        txs_add_scaled(own, curves->df, curves->variances, taxa);
        for (size_t k = 0; k < work->fit.count; k++) {
            const double *products = work->products + k * taxa;
            txs_add_products(own, -sizes[s] / (1 + sizes[s] * work->fit.lengths[k]), products,
                             products, taxa);
            log_determinant += log1p(sizes[s] * work->fit.lengths[k]);
        }
        for (size_t j = 0; j < taxa; j++) {
            own[j] = -(log_determinant + curves->df * log(MAX(own[j], 1e-20))) / 2;
        }
    }
    for (size_t j = 0; j < taxa; j++) {
        double best = -INFINITY;
        for (size_t s = 0; s < NUM_SIZES; s++) {
            best = MAX(best, logs[s * taxa + j]);
        }
        for (size_t s = 0; s < NUM_SIZES; s++) {
            logs[s * taxa + j] = exp(logs[s * taxa + j] - best);
        }
    }
    return logs;
}

/* Each taxon's expected size. Beforehand, each size is a third as common as the one below. */
static void learn_sizes(const fitting *work, double *expected)
{
    size_t taxa = work->curves->num_taxa;
    g_autofree double *likelihoods = weigh_sizes(work);
    g_autofree double *totals = txs_zeros(taxa);
    double counts[NUM_SIZES] = {0};
    for (int round = 0; round <= MIXING_ROUNDS; round++) {
        for (size_t s = 0; s < NUM_SIZES; s++) {
            counts[s] =
                pow(3, -(double)s) + counts[s] * txs_dot(likelihoods + s * taxa, totals, taxa);
        }
        memset(totals, 0, taxa * sizeof(double));
        for (size_t s = 0; s < NUM_SIZES; s++) {
            txs_add_scaled(totals, counts[s], likelihoods + s * taxa, taxa);
        }
        for (size_t j = 0; j < taxa; j++) {
            totals[j] = 1 / totals[j];
        }
    }
    for (size_t s = 0; s < NUM_SIZES; s++) {
        txs_add_products(expected, counts[s] * sizes[s], likelihoods + s * taxa, totals, taxa);
    }
}

/* Makes a contrast the one that it would be if nothing lingered, as a shape's test may take it. */
static void assume_no_carry_over(const txs_curves *curves, double *contrast)
{
    const GArray *lingering = curves->design->form.lingering;
    size_t rank = curves->span.rank;
    g_autofree double *axes = txs_zeros((lingering->len + 1) * rank);
    size_t count = 0;
    for (size_t k = 0; k < lingering->len; k++) {
        g_autofree double *term = txs_zeros(curves->design->terms.width);
        term[g_array_index(lingering, size_t, k)] = 1;
        double *axis = axes + count * rank;
        if (txs_curves_express(curves, term, axis)) {
            txs_remove_axes(axes, count++, axis, 1, rank);
            txs_normalise_rows(axis, 1, rank);
        }
    }
    txs_remove_axes(axes, count, contrast, 1, rank);
}

/* What lingers may be as large as the response itself, in the taxa that show one. */
static void take_sizes_from_source(const fitting *work, double *expected)
{
    const txs_curves *curves = work->curves;
    size_t taxa = curves->num_taxa;
    size_t rank = curves->span.rank;
    g_autofree double *contrast = txs_zeros(rank);
    if (!txs_curves_express(curves, work->fit.effect->source, contrast)) {
        learn_sizes(work, expected);
        return;
    }
    assume_no_carry_over(curves, contrast);
    double least =
        pow(gsl_cdf_tdist_Qinv(source_p / 2, curves->df), 2) * txs_dot(contrast, contrast, rank);
    txs_multiply(1, taxa, rank, TXS_PLAIN(contrast, rank), TXS_PLAIN(curves->scores, taxa), 0,
                 expected, taxa);
    for (size_t j = 0; j < taxa; j++) {
        double size = expected[j] * expected[j] / curves->variances[j];
        expected[j] = size > least ? MIN(size, sizes[NUM_SIZES - 1]) : 0;
    }
}

static void take_out(fitting *work, const double *own_sizes)
{
    txs_curves *curves = work->curves;
    txs_random_fit *fit = &work->fit;
    size_t taxa = curves->num_taxa;
    size_t count = fit->count;
    g_autofree double *means = txs_zeros(count * taxa);
    fit->doubts = txs_zeros(count * taxa);
    for (size_t k = 0; k < count; k++) {
        for (size_t j = 0, cell = k * taxa; j < taxa; j++, cell++) {
            fit->doubts[cell] = own_sizes[j] / (1 + own_sizes[j] * fit->lengths[k]);
            means[cell] = fit->doubts[cell] * work->products[cell];
            curves->variances[j] -= means[cell] * work->products[cell] / curves->df;
            work->products[cell] = -means[cell];
        }
    }
    for (size_t j = 0; j < taxa; j++) {
        curves->variances[j] = MAX(curves->variances[j], 0);
    }
    txs_scale_columns(fit->doubts, count, taxa, curves->variances);
    fit->coefficients = txs_zeros(count * taxa);
    txs_multiply(count, taxa, count, TXS_TRANSPOSED(fit->directions, count), TXS_PLAIN(means, taxa),
                 0, fit->coefficients, taxa);
    txs_multiply(curves->span.rank, taxa, count, TXS_PLAIN(fit->on_axes, count),
                 TXS_PLAIN(work->products, taxa), 1, curves->scores, taxa);
    txs_residuals_follow_scores(curves);
}

/* Fits the values along an effect's directions, and adds the fit to the curves' list. The residuals
 * have no part on the axes, so their products with the terms are those with the rest. */
static bool fit_effect(txs_curves *curves, txs_random_fit fit, txs_control control, GError **error)
{
    size_t taxa = curves->num_taxa;
    g_autofree double *with_terms = txs_residuals_project(curves, &fit.terms, control, error);
    g_autofree double *products = txs_zeros(fit.count * taxa);
    if (with_terms == NULL ||
        !txs_multiply_long(fit.count, taxa, fit.count, TXS_PLAIN(fit.directions, fit.count),
                           TXS_PLAIN(with_terms, taxa), products, taxa, control, error)) {
        return false;
    }
    for (size_t k = 0; k < fit.count && fit.lengths[k] == 0; k++) {
        memset(products + k * taxa, 0, taxa * sizeof(double));
    }
    fitting work = {curves, fit, products};
    g_autofree double *own_sizes = txs_zeros(taxa);
    (fit.effect->source != NULL ? take_sizes_from_source : learn_sizes)(&work, own_sizes);
    take_out(&work, own_sizes);
    g_array_append_val(curves->random, work.fit);
    return true;
}

bool txs_random_effects_fit(txs_curves *curves, txs_control control, GError **error)
{
    const GArray *effects = curves->design->form.random;
    for (size_t k = 0; curves->df >= 1 && k < effects->len && *error == NULL; k++) {
        const txs_random_effect *effect = &g_array_index(effects, txs_random_effect, k);
        size_t count = effect->terms->len;
        txs_random_fit fit = {
            effect, count,
            txs_sparse_columns(&curves->design->matrix, (const size_t *)effect->terms->data, count),
            .lengths = txs_zeros(count)};
        bool kept = find_directions(curves, &fit, control, error) &&
                    (fit.lengths[count - 1] > 0 || effect->source != NULL) &&
                    fit_effect(curves, fit, control, error);
        if (!kept) {
            fit_clear(&fit);
        }
    }
    return *error == NULL;
}

bool txs_random_effects_refit(txs_curves *curves, const txs_curves *fitted, txs_control control,
                              GError **error)
{
    bool done = fitted->random->len == 0 || txs_residuals_measure(curves, control, error);
    for (size_t k = 0; done && k < fitted->random->len; k++) {
        done = fit_effect(curves, g_array_index(fitted->random, txs_random_fit, k), control, error);
    }
    return done;
}
