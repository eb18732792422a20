/* What a regression can estimate when some of its terms repeat others. */
#pragma once

#include "core/base/control.h"

/* A term repeats the others if they leave less than this share of its sum of squares. */
#define TXS_REPEATED_BELOW 1e-9

/* The terms times `basis` are orthonormal axes that span them all. */
typedef struct {
    size_t width;
    size_t rank;
    double *basis;     /* [term][axis] */
    double *reach;     /* [axis][term]: each term on those axes */
    double *scales;    /* [term]: one over its size */
    bool *independent; /* [term]: whether the axes are made of it; the rest repeat those */
} txs_span;

/* `gram` holds the terms' cross-products. A term counts as repeated once next to nothing is left of
 * its `squares`, which may be those from before something else was taken out of it. */
txs_span txs_span_of(const double *gram, const double *squares, size_t width);
void txs_span_clear(txs_span *span);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_span, txs_span_clear)

/* Writes a contrast of the terms' coefficients as one of the axes' coefficients, whose squares sum
 * to its variance. False if the contrast cannot be estimated. */
bool txs_span_express(const txs_span *span, const double *contrast, double *on_axes);

/* Orthonormal axes that span `width` terms of `length` values each, in a new [axis][length]. A
 * cancellation leaves none, and sets the error. */
double *txs_axes_of(const double *terms, const double *squares, size_t width, size_t length,
                    size_t *rank, txs_control control, GError **error);

/* Takes what such axes explain out of `count` series, [series][length]. */
void txs_remove_axes(const double *axes, size_t rank, double *series, size_t count, size_t length);
