/* The terms of the regression that every learner's effects start from, in this order:
 *
 *   responses   per intervention its transfer function, alone and then times each covariate column
 *   levels      an intercept and the covariates, which matter only between subjects
 *   factors     batches, ages, days and blocks
 *   drift       a term per visit and a slope within it, or a smooth function of the study's time
 *   host drift  a random walk times each host column, for hosts that may drift apart */
#pragma once

#include "core/design/factors.h"
#include "core/design/transfer.h"
#include "core/study/prepare.h"

#define TXS_MOST_TERMS 2000

typedef struct {
    size_t num_interventions;
    size_t num_covariates;
    txs_transfer *transfers;
    size_t *first_responses; /* [intervention] */
    size_t first_level;
    size_t first_factor;
    size_t first_drift;
    size_t first_host_drift;
    size_t width;
    GArray *factors;
    txs_knots drift;
    txs_calendar calendar; /* the visits that the drift's knots are, if they are visits */
    size_t *slopes;        /* [visit]: the number of its slope, or SIZE_MAX */
    GArray *host_columns;  /* size_t */
} txs_terms;

/* All is borrowed. Without a scope, only `adjusted` is read beside the source. */
typedef struct {
    txs_transfer_source source;
    const GPtrArray *adjusted; /* txs_covariate * */
    const txs_study *study;
    const txs_calendar *calendar;
    const txs_covariate *blocks; /* or NULL */
    const bool *hosts;           /* [covariate column], or NULL */
} txs_terms_request;

/* How many more knots than a smooth drift has these rows get, when they fall on so many days. */
size_t txs_further_drift_knots(size_t rows, size_t days);

/* At most the terms for those knots, for doses and for the adjusted columns, before anything is
 * prepared. */
size_t txs_further_terms(const txs_study *study, const txs_prepare_options *options,
                         const bool *used);

/* Clearing a zeroed one is safe. */
txs_terms txs_terms_of(txs_terms_request request);
void txs_terms_clear(txs_terms *terms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_terms, txs_terms_clear)

/* Terms without factors or a drift of hosts. They take over the transfers and the knots. */
txs_terms txs_terms_around(txs_transfer *transfers, size_t count, size_t num_covariates,
                           txs_knots drift);

/* The stored form of such terms. Decoding starts from zeroed terms, which are cleared as usual. */
GBytes *txs_terms_encode(const txs_terms *terms);
bool txs_terms_decode(txs_terms *terms, GBytes *bytes, GError **error);

/* For terms that were made without a scope. */
void txs_terms_drop_drift(txs_terms *terms);

/* Adds `weight` times one intervention's response terms. `courses` has a list per intervention.
 * Returns whether the study's samples show such courses at such a time. */
bool txs_terms_add_response(const txs_terms *terms, size_t intervention, const txs_courses *courses,
                            const double *covariates, double time, double weight, double *row);

void txs_terms_add_drift(const txs_terms *terms, const double *covariates, double time,
                         double *row);

/* Writes the terms of a series' visits into zeroed rows. */
void txs_terms_write(const txs_terms *terms, const txs_dosing *dosings, const txs_series *series,
                     double *rows, size_t stride);

/* What learners from lags take in their place: `count` rows of exposures on the grid, alone and
 * then times each covariate column. Returns the end of what it wrote. */
double *txs_lag_terms_write(const txs_panel *panel, const double *exposures, size_t count,
                            const double *covariates, double *row);
