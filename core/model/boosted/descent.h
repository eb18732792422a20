/* xgboost's gblinear, for all taxa at once and from cross-products alone.
 *
 * A round moves the intercept, then each coefficient in turn, `eta` of the way to its optimum of
 * RSS / 2n + alpha |b| + lambda b^2 / 2. The intercept starts at the target's mean. */
#pragma once

#include "core/model/boosted/sources.h"

typedef struct {
    size_t rounds;
    double eta;
    double alpha;
    double lambda;
} txs_descent;

/* Returns [the intercept, then each of a taxon's own features][taxon], which the caller frees. */
double *txs_descend(const txs_rows *rows, const txs_sources *sources, txs_descent settings,
                    txs_control control, GError **error);
