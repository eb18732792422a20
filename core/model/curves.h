/* The fit of an outcome: a regression of each of its columns on the design's terms, under one
 * covariance. It works on orthonormal axes, so a contrast is a vector on those. */
#pragma once

#include "core/model/covariance.h"
#include "core/study/outcome.h"

/* The directions among one unit's rows that the fit leans on, [direction][row], and how much of the
 * unit's own noise it takes up along each. */
typedef struct {
    size_t count;
    double *directions;
    double *leverages;
} txs_leverage;

/* A random effect, on directions along which its coefficients are independent. */
typedef struct {
    const txs_random_effect *effect; /* borrowed */
    size_t count;
    double *directions; /* [direction][term of the effect] */
    double *on_axes;    /* [axis][direction]: the part that the fixed terms could give too */
    double *rest;       /* [row][direction]: the other part, whitened */
    double *means;      /* [direction][taxon]: the coefficients, given the data */
    double *doubts;     /* likewise, their variances */
} txs_random_fit;

typedef struct {
    const txs_design *design; /* borrowed, like the outcome */
    const txs_outcome *outcome;
    txs_covariance covariance;
    txs_span span;     /* of the form's fixed terms, and then the outcome's own */
    size_t num_taxa;   /* the outcome's columns */
    double *axes;      /* [row][axis] */
    double *scores;    /* [axis][taxon] */
    double *residuals; /* [row][taxon], whitened */
    double *variances; /* [taxon] */
    double freedom;
    txs_leverage *units;
    GArray *random;      /* txs_random_fit */
    bool borrows;        /* whether the covariance, span, axes and leverages are another fit's */
    double *unit_shares; /* [taxon]: of the units that count, if they have weights; else NULL */
} txs_curves;

txs_curves *txs_curves_fit(const txs_design *design, const txs_outcome *outcome,
                           txs_control control, GError **error);

/* Writes a unit's values, [row][taxon], and its weight for each taxon, over zeros. */
typedef void (*txs_unit_writer)(const void *data, size_t unit, double *rows, double *weights);

/* A weighted fit of other values for the same rows and columns. It borrows from `fitted`, and has
 * the same axes. */
txs_curves *txs_curves_refit(const txs_curves *fitted, txs_unit_writer write, const void *data,
                             txs_control control, GError **error);
void txs_curves_free(txs_curves *curves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_curves, txs_curves_free)

/* Writes a contrast of the design's terms as one on the axes. Only its fixed terms count. False if
 * it cannot be estimated. */
bool txs_curves_express(const txs_curves *curves, const double *contrast, double *on_axes);

/* A new [term of the design][taxon]. Only contrasts that can be expressed mean anything. */
double *txs_curves_coefficients(const txs_curves *curves);

/* How much subjects differ in their response, net of noise: a new [taxon] of standard deviations,
 * as shares of the mean response. */
double *txs_curves_response_spreads(const txs_curves *curves, const double *coefficients);
