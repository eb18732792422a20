#include "core/base/span.h"

#include "core/base/numeric.h"

#include <lapacke.h>
#include <math.h>

static const double estimable_within = 1e-5;
/* Of terms that would serve equally well the first is taken, and not the one that rounding favours.
 */
static const double precedence = 1e-10;

txs_span txs_span_of(const double *gram, const double *squares, size_t width)
{
    txs_span span = {
        .width = width, .scales = txs_zeros(width), .independent = g_new0(bool, width)};
    double largest = 0;
    for (size_t k = 0; k < width; k++) {
        span.scales[k] = squares[k] > 0 ? (1 - precedence * (double)k) / sqrt(squares[k]) : 1;
        largest = MAX(largest, gram[k * width + k] * span.scales[k] * span.scales[k]);
    }
    g_autofree double *factor = txs_zeros(width * width);
    for (size_t k = 0; k < width; k++) {
        txs_add_products(factor + k * width, span.scales[k], gram + k * width, span.scales, k + 1);
    }
    /* Cholesky with pivots, which stops at the rank, but always takes a first term. Row k of
     * `factor` then holds the term order[k] on the axes. */
    g_autofree lapack_int *order = g_new(lapack_int, width + 1);
    lapack_int rank = 0;
    lapack_int size = (lapack_int)width;
    TXS_BLAS_TURN;
    if (largest > TXS_REPEATED_BELOW) {
        LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'U', size, factor, size, order, &rank, TXS_REPEATED_BELOW);
    }
    span.rank = (size_t)rank;
    span.reach = txs_zeros(span.rank * width);
    span.basis = txs_zeros(width * span.rank);
    if (rank == 0) {
        return span;
    }
    for (size_t k = 0; k < width; k++) {
        size_t term = (size_t)order[k] - 1;
        for (size_t axis = 0; axis < MIN(k + 1, span.rank); axis++) {
            span.reach[axis * width + term] = factor[k * width + axis] / span.scales[term];
        }
    }
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', rank, factor, size);
    for (size_t k = 0; k < span.rank; k++) {
        size_t term = (size_t)order[k] - 1;
        span.independent[term] = true;
        for (size_t axis = k; axis < span.rank; axis++) {
            span.basis[term * span.rank + axis] = factor[axis * width + k] * span.scales[term];
        }
    }
    return span;
}

void txs_span_clear(txs_span *span)
{
    g_clear_pointer(&span->basis, g_free);
    g_clear_pointer(&span->reach, g_free);
    g_clear_pointer(&span->scales, g_free);
    g_clear_pointer(&span->independent, g_free);
}

bool txs_span_express(const txs_span *span, const double *contrast, double *on_axes)
{
    size_t width = span->width;
    for (size_t axis = 0; axis < span->rank; axis++) {
        on_axes[axis] = 0;
    }
    double size = 0;
    for (size_t k = 0; k < width; k++) {
        if (contrast[k] != 0) {
            txs_add_scaled(on_axes, contrast[k], span->basis + k * span->rank, span->rank);
            size = MAX(size, fabs(contrast[k]) * span->scales[k]);
        }
    }
    g_autofree double *missed = g_memdup2(contrast, width * sizeof(double));
    for (size_t axis = 0; axis < span->rank; axis++) {
        txs_add_scaled(missed, -on_axes[axis], span->reach + axis * width, width);
    }
    bool estimable = true;
    for (size_t k = 0; k < width; k++) {
        estimable &= fabs(missed[k]) * span->scales[k] <= estimable_within * size + 1e-12;
    }
    return estimable;
}

double *txs_axes_of(const double *terms, const double *squares, size_t width, size_t length,
                    size_t *rank, txs_control control, GError **error)
{
    *rank = 0;
    g_autofree double *gram = txs_zeros(width * width);
    if (!txs_multiply_long(width, width, length, TXS_PLAIN(terms, length),
                           TXS_TRANSPOSED(terms, length), gram, width, control, error)) {
        return txs_zeros(0);
    }
    g_auto(txs_span) span = txs_span_of(gram, squares, width);
    double *axes = txs_zeros(span.rank * length);
    if (txs_multiply_long(span.rank, length, width, TXS_TRANSPOSED(span.basis, span.rank),
                          TXS_PLAIN(terms, length), axes, length, control, error)) {
        *rank = span.rank;
    }
    return axes;
}

void txs_remove_axes(const double *axes, size_t rank, double *series, size_t count, size_t length)
{
    g_autofree double *parts = txs_zeros(count * rank);
    txs_multiply(count, rank, length, TXS_PLAIN(series, length), TXS_TRANSPOSED(axes, length), 0,
                 parts, rank);
    for (size_t k = 0; k < count * rank; k++) {
        parts[k] = -parts[k];
    }
    txs_multiply(count, length, rank, TXS_PLAIN(parts, rank), TXS_PLAIN(axes, length), 1, series,
                 length);
}
