/* The response curves of all taxa: a regression on the design's terms, under the noise model. It
 * works on orthonormal axes, so a contrast is a vector on those (txs_span_express). */
#pragma once

#include "core/model/noise.h"

/* The directions among one unit's rows that the fit leans on, [direction][row], and how much of the
 * unit's own noise it takes up along each. */
typedef struct {
    size_t count;
    double *directions;
    double *leverages;
} txs_leverage;

typedef struct {
    const txs_design *design; /* borrowed */
    txs_noise noise;
    txs_span span;
    size_t num_taxa;
    double *axes;      /* [row][axis] */
    double *scores;    /* [axis][taxon] */
    double *residuals; /* [row][taxon], whitened */
    double *variances; /* [taxon] */
    double freedom;
    txs_leverage *units;
} txs_curves;

/* `matrix` holds `width` terms for each of the design's rows, and is used up. */
txs_curves *txs_curves_fit(const txs_design *design, txs_noise noise, double *matrix, size_t width,
                           txs_control control, GError **error);
void txs_curves_free(txs_curves *curves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_curves, txs_curves_free)

/* Fills `units` from the axes. */
bool txs_curves_find_leverages(txs_curves *curves, txs_control control, GError **error);

/* A unit's first row, and the number of its rows. */
size_t txs_unit_first_row(const txs_design *design, size_t unit);
size_t txs_unit_num_rows(const txs_design *design, size_t unit);

/* A new [term][taxon]. Only contrasts that the span can express mean anything. */
double *txs_curves_coefficients(const txs_curves *curves);

/* A course shorter or longer than any given has the after-curve of the nearest given one, scaled by
 * how far the response had come. Adds `weight` times what that scaling changes to values[taxon]. */
void txs_curves_add_rescaling(const txs_terms *terms, const double *coefficients, size_t taxa,
                              const txs_courses *courses, const double *host, double time,
                              double weight, double *values);

/* How much subjects differ in their response, net of noise: a new [taxon] of standard deviations,
 * as shares of the mean response. */
double *txs_curves_response_spreads(const txs_curves *curves, const double *coefficients);
