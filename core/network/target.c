#include "core/network/target.h"

#include "core/base/numeric.h"
#include "core/network/spike.h"

#include <math.h>
#include <string.h>

enum {
    OWN_SHAPES = 4,
    KERNELS = 2,
};

/* Of a link's strength, as a share of the pace. */
static const double link_variance = 0.25;

static txs_regressors regressors(const txs_target *target, size_t rank)
{
    const txs_intervals *intervals = target->background->intervals;
    return (txs_regressors){intervals->num_members, intervals->firsts, target->levels, rank,
                            target->axes};
}

static void weigh(txs_target *target)
{
    const txs_intervals *intervals = target->background->intervals;
    for (size_t k = 0; k < intervals->count; k++) {
        target->weights[k] =
            1 / sqrt(txs_background_variance(target->background, target->taxon, k));
        target->felt[k] = -expm1(-intervals->spans[k]) * target->weights[k];
    }
    for (size_t m = 0; m < intervals->num_members; m++) {
        size_t count = intervals->firsts[m + 1] - intervals->firsts[m];
        const double *felt = target->felt + intervals->firsts[m];
        txs_add_scaled(target->levels + intervals->firsts[m], 1 / sqrt(txs_dot(felt, felt, count)),
                       felt, count);
    }
}

/* Adds axes for what is new in these weighted terms, and overwrites the terms. */
static void add_axes(txs_target *target, double *terms, size_t width)
{
    size_t count = target->background->intervals->count;
    g_autofree double *squares = txs_zeros(width);
    for (size_t t = 0; t < width; t++) {
        squares[t] = txs_dot(terms + t * count, terms + t * count, count);
    }
    txs_regressors_remove(regressors(target, target->rank), terms, width);
    size_t added = 0;
    g_autofree double *axes =
        txs_axes_of(terms, squares, width, count, &added, (txs_control){0}, NULL);
    target->axes = g_renew(double, target->axes, (target->rank + added) * count + 1);
    memcpy(target->axes + target->rank * count, axes, added * count * sizeof(double));
    target->rank += added;
    target->df -= (double)added;
}

/* Each term comes with two kernels, so that a taxon may keep another pace than the typical one. */
static void add_own_terms(txs_target *target)
{
    const txs_intervals *intervals = target->background->intervals;
    size_t count = intervals->count;
    size_t width = KERNELS * (OWN_SHAPES + 2 * intervals->num_doses);
    g_autofree double *terms = txs_zeros(width * count);
    for (size_t k = 0; k < count; k++) {
        double start = target->background->starts[target->taxon * count + k];
        double shapes[OWN_SHAPES] = {1, start, start * start, exp(start)};
        double span = intervals->spans[k];
        double kernels[KERNELS] = {target->felt[k], span * exp(-span) * target->weights[k]};
        double *cell = terms + k;
        for (const double *kernel = kernels; kernel < kernels + KERNELS; kernel++) {
            for (size_t s = 0; s < OWN_SHAPES; s++, cell += count) {
                *cell = *kernel * shapes[s];
            }
            for (size_t d = 0; d < 2 * intervals->num_doses; d++, cell += count) {
                *cell = *kernel * intervals->doses[d / 2 * count + k] * shapes[d % 2];
            }
        }
    }
    add_axes(target, terms, width);
    target->num_own_axes = target->rank;
}

/* A factor's score without the target, which would otherwise explain itself. */
static double others_score(const txs_target *target, size_t factor, size_t interval)
{
    const txs_background *background = target->background;
    size_t count = background->intervals->count;
    return background->scores[factor * count + interval] -
           background->weights[factor * background->intervals->num_taxa + target->taxon] *
               background->innovations[target->taxon * count + interval];
}

static void add_factors(txs_target *target)
{
    size_t count = target->background->intervals->count;
    size_t factors = target->background->num_factors;
    g_autofree double *terms = txs_zeros(factors * count);
    for (size_t cell = 0; cell < factors * count; cell++) {
        terms[cell] =
            others_score(target, cell / count, cell % count) * target->weights[cell % count];
    }
    add_axes(target, terms, factors);
}

static void write_change(const txs_target *target, double *change)
{
    const txs_background *background = target->background;
    size_t count = background->intervals->count;
    for (size_t k = 0; k < count; k++) {
        size_t cell = target->taxon * count + k;
        change[k] =
            (background->intervals->ends[cell] - background->starts[cell]) * target->weights[k];
    }
}

static void write_columns(txs_target *target)
{
    const txs_background *background = target->background;
    const txs_intervals *intervals = background->intervals;
    size_t count = intervals->count;
    g_autofree double *load_errors = txs_zeros(count);
    g_autofree double *early = txs_zeros(count);
    for (size_t k = 0; k < count; k++) {
        load_errors[k] = background->load_share * others_score(target, 0, k) /
                         (1 - background->weights[target->taxon]);
        early[k] = txs_background_early_share(background, k);
    }
    for (size_t j = 0; j < intervals->num_taxa; j++) {
        for (size_t k = 0, cell = j * count; k < count; k++, cell++) {
            target->columns[cell] =
                target->felt[k] * txs_felt_abundance(background->starts[cell],
                                                     intervals->ends[cell] - load_errors[k],
                                                     early[k]);
        }
    }
    memset(target->columns + target->taxon * count, 0, count * sizeof(double));
    write_change(target, target->columns + intervals->num_taxa * count);
    txs_regressors_remove(regressors(target, target->rank), target->columns,
                          intervals->num_taxa + 1);
    target->column_df = target->df;
}

txs_target txs_target_of(const txs_background *background, size_t taxon)
{
    const txs_intervals *intervals = background->intervals;
    size_t count = intervals->count;
    txs_target target = {.background = background,
                         .taxon = taxon,
                         .weights = txs_zeros(count),
                         .felt = txs_zeros(count),
                         .levels = txs_zeros(count),
                         .axes = txs_zeros(0),
                         .df = (double)(count - intervals->num_members),
                         .columns = txs_zeros((intervals->num_taxa + 1) * count)};
    weigh(&target);
    add_own_terms(&target);
    add_factors(&target);
    write_columns(&target);
    return target;
}

void txs_target_clear(txs_target *target)
{
    double *arrays[] = {target->weights, target->felt, target->levels, target->axes,
                        target->columns};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
    txs_projection_clear(&target->guard);
}

double *txs_target_guard(txs_target *target)
{
    const txs_intervals *intervals = target->background->intervals;
    size_t count = intervals->count;
    target->guard =
        txs_projection_of(&intervals->shared, target->weights, regressors(target, target->rank));
    target->df -= (double)target->guard.rank;
    double *change = txs_zeros(count);
    write_change(target, change);
    txs_projection_remove(&target->guard, change, 1);
    return change;
}

void txs_target_sample(const txs_target *target, const double *withheld, size_t sweeps,
                       double *chances, double *strengths)
{
    size_t count = target->background->intervals->count;
    size_t taxa = target->background->intervals->num_taxa;
    g_autofree double *columns = g_memdup2(target->columns, (taxa + 1) * count * sizeof(double));
    if (withheld != NULL) {
        txs_add_scaled(columns, -1, withheld, taxa * count);
    }
    g_autofree double *gram = txs_products(columns, taxa + 1, count);
    txs_spike_model model = {gram, taxa, target->column_df, link_variance,
                             target->background->density};
    g_autoptr(gsl_rng) stream = txs_random_new(1, "links", target->taxon);
    txs_spike_sample(model, sweeps, stream, chances, strengths);
    chances[target->taxon] = 0;
}

void txs_target_innovations(const txs_target *target, const double *strengths, double *innovations)
{
    const txs_background *background = target->background;
    size_t count = background->intervals->count;
    write_change(target, innovations);
    for (size_t j = 0; j < background->intervals->num_taxa; j++) {
        txs_add_products(innovations, -strengths[j], background->expected + j * count, target->felt,
                         count);
    }
    txs_regressors_remove(regressors(target, target->num_own_axes), innovations, 1);
    for (size_t k = 0; k < count; k++) {
        innovations[k] /= target->weights[k];
    }
}
