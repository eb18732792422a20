/* How precisely some of a design's terms would estimate its comparisons, under plain noise. */
#pragma once

#include "core/base/span.h"
#include "core/design/design.h"

/* What some of the terms span. */
typedef struct {
    GBytes *places; /* size_t: which they are; NULL for none yet */
    txs_span span;
} txs_kept_span;

typedef struct {
    const txs_design *design;
    txs_control control;
    size_t num_cells;  /* scenarios times times */
    double *contrasts; /* [cell][term] */
    /* For the levels last asked about: the cross-products of the terms without them. */
    txs_levels levels;
    double *gram;
    txs_kept_span recent[2]; /* the latest first; a form is mostly settled on these two */
    double *squares;         /* of the terms as they are */
} txs_precision;

txs_precision txs_precision_of(const txs_design *design, txs_control control);
void txs_precision_clear(txs_precision *precision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_precision, txs_precision_clear)

/* A new [cell] of variances under the `kept` terms: 0 where nothing is left to estimate, and
 * infinite where it cannot be, or after a cancellation. Unless `dominance` is NULL, writes the
 * largest share of each variance that one unit has. */
double *txs_precision_variances(txs_precision *precision, txs_levels levels, const bool *kept,
                                double *dominance, GError **error);
