/* The forecasts of the `linear` learner: for each taxon, a ridge regression of y[t] - b, where b is
 * the mean of the subject's series so far, on terms of its own and on terms that all taxa share.
 *
 * Own terms:    y[t-p] - b for each lag, the recent mean minus b, and b minus
 *               the taxon's overall mean.
 * Shared terms: the lags of w and the mean of past w, each alone and times each covariate; the
 *               community's y[t-1] - b as principal components; an intercept; the time terms. */
#pragma once

#include "core/model/learner.h"

typedef struct {
    size_t num_taxa;
    size_t num_interventions;
    size_t num_covariates;
    txs_lags lags;
    size_t num_components;
    double *loadings; /* [taxon][component], scaled to give scores of unit variance */
    double *means;    /* [taxon] */
    txs_knots drift;
} txs_linear_terms;

typedef struct {
    txs_model base;
    txs_linear_terms terms;
    double *own;    /* [own term][taxon] */
    double *shared; /* [shared term][taxon] */
} txs_linear_model;

extern const txs_learner txs_learner_linear;

/* The shared terms come in this order: exposures, components, the intercept, time. */
size_t txs_linear_num_exposures(const txs_linear_terms *terms);
size_t txs_linear_num_shared(const txs_linear_terms *terms);
size_t txs_linear_num_own(const txs_linear_terms *terms);

/* Writes the own terms of the history's taxa; term r starts at out[r * stride]. */
void txs_linear_write_own(const txs_linear_terms *terms, const txs_history *history, double *out,
                          size_t stride);

/* Writes the shared terms but the components, into a zeroed row. */
void txs_linear_write_shared(const txs_linear_terms *terms, const txs_history *history,
                             double *row);

/* Writes the components into `count` rows of shared terms, from y[t-1] - b as [row][taxon]. */
void txs_linear_write_components(const txs_linear_terms *terms, const double *departures,
                                 size_t stride, size_t count, double *rows);

bool txs_linear_fit(const txs_training *training, txs_control control, txs_model **model,
                    GError **error);
txs_cost txs_linear_estimate(const txs_model_options *options, txs_shape shape);

/* Sets the loadings from the given series: at most `wanted` leading components. */
bool txs_linear_find_components(txs_linear_terms *terms, const txs_panel *panel,
                                const txs_series *const *series, size_t num_series, size_t wanted,
                                txs_control control, GError **error);
