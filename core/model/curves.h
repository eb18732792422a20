/* The fit of an outcome: a regression of each of its columns on the design's terms, under one
 * covariance. It works on orthonormal axes, so a contrast is a vector on those. Residuals are not
 * kept: residuals.h makes them as they are needed. */
#pragma once

#include "core/model/covariance.h"
#include "core/model/leverage.h"
#include "core/study/outcome.h"

/* A random effect, on directions along which its coefficients are independent. */
typedef struct {
    const txs_random_effect *effect; /* borrowed */
    size_t count;
    txs_sparse terms;   /* [row][term of the effect] */
    double *directions; /* [direction][term of the effect] */
    double *lengths;    /* [direction]: the squared length of `rest` */
    double *on_axes;    /* [axis][direction]: the part that the fixed terms could give too */
    double *rest;       /* [row][direction]: the other part, whitened */
    /* Only these two depend on the values. */
    double *coefficients; /* [term of the effect][taxon], given the data */
    double *doubts;       /* [direction][taxon]: their variances */
} txs_random_fit;

/* Taxa that are next to each other. */
typedef struct {
    size_t first;
    size_t count;
} txs_taxon_block;

/* Writes a unit's values, [row][taxon of the block]; 0 where it has none. Thread-safe. */
typedef void (*txs_unit_writer)(const void *data, size_t unit, txs_taxon_block block, double *rows);

typedef struct {
    const txs_design *design; /* borrowed, like the outcome */
    const txs_outcome *outcome;
    txs_covariance covariance;
    txs_span span;    /* of the form's fixed terms, and then the outcome's own */
    txs_sparse terms; /* [row][rank]: those of them that the axes are made of */
    double *basis;    /* [such term][axis] */
    double *axes;     /* [row][axis] */
    txs_leverages leverages;
    double df;
    bool borrows; /* whether all of that is another fit's */

    size_t num_taxa; /* the outcome's columns */
    txs_unit_writer write;
    const void *data;     /* for `write`, borrowed */
    double *scores;       /* [axis][taxon] */
    double *coefficients; /* [term of the axes][taxon] */
    double *variances;    /* [taxon] */
    GArray *random;       /* txs_random_fit */
    /* In a weighted fit; else NULL. */
    double *unit_factors; /* [unit][taxon]: by which the residuals are multiplied */
    double *unit_shares;  /* [taxon]: of the units that count */
} txs_curves;

txs_curves *txs_curves_fit(const txs_design *design, const txs_outcome *outcome,
                           txs_control control, GError **error);

/* A fit of other values for the same rows and columns, in which each taxon counts the units by
 * weights of its own. `weights` is [unit][taxon], and is used up. It borrows from `fitted`, and has
 * the same axes. */
txs_curves *txs_curves_refit(const txs_curves *fitted, txs_unit_writer write, const void *data,
                             double *weights, txs_control control, GError **error);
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
