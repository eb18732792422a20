/* The terms of the regression that every learner's effects start from, in this order:
 *
 *   responses   per intervention its curve, alone and then times each covariate column
 *   levels      an intercept and the covariates, which matter only between subjects
 *   adjusted    columns that vary within subjects
 *   drift       a function of the study's time that all subjects share
 *   host drift  the same times each host column, for hosts that may drift apart */
#pragma once

#include "core/design/curve.h"
#include "core/design/question.h"
#include "core/study/prepare.h"

#define TXS_MOST_TERMS 2000

/* A column by sample: an indicator per level, or a function of the number with these knots. */
typedef struct {
    const txs_covariate *column;
    txs_knots knots;
} txs_adjustment;

typedef struct {
    size_t num_interventions;
    size_t num_covariates;
    txs_curve *curves;
    size_t *first_responses; /* [intervention] */
    size_t first_level;
    size_t first_adjusted;
    size_t first_drift;
    size_t first_host_drift;
    size_t width;
    GArray *adjustments;
    txs_knots drift;
    GArray *host_columns; /* size_t */
} txs_terms;

/* The columns that `names` ask to adjust for (NULL for those named like a batch), as a new list of
 * borrowed txs_covariate *. Adds a fault for each that the study lacks. */
GPtrArray *txs_adjusted_columns(const txs_study *study, const char *const *names, GError **error);

/* How many more knots than a smooth drift has these rows get, when they fall on so many days. */
size_t txs_further_drift_knots(size_t rows, size_t days);

/* At most the terms for those knots, for doses and for the adjusted columns, before anything is
 * prepared. */
size_t txs_further_terms(const txs_study *study, const txs_prepare_options *options,
                         const bool *used);

/* Has all the terms; `hosts` marks covariate columns. Clearing a zeroed one is safe. */
txs_terms txs_terms_of(const txs_dosing *dosings, const txs_panel *panel, const txs_units *units,
                       const GPtrArray *adjusted, const bool *hosts, txs_own_curves own);
void txs_terms_clear(txs_terms *terms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_terms, txs_terms_clear)

/* The responses and levels alone, with further curves. */
txs_terms txs_terms_with(const txs_terms *terms, txs_own_curves own, const txs_dosing *dosings,
                         const txs_panel *panel);

/* Terms that adjust for nothing and have no drift of hosts. They take over the curves and knots. */
txs_terms txs_terms_around(txs_curve *curves, size_t count, size_t num_covariates, txs_knots drift);

/* The stored form of such terms. Decoding starts from zeroed terms, which are cleared as usual. */
GBytes *txs_terms_encode(const txs_terms *terms);
bool txs_terms_decode(txs_terms *terms, GBytes *bytes, GError **error);

/* Drops the terms from `width` on, which is first_drift or first_host_drift. */
void txs_terms_cut(txs_terms *terms, size_t width);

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
