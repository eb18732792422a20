/* xgboost's gblinear, for all taxa at once and from cross-products alone.
 *
 * A round moves the intercept, then each coefficient in turn, `eta` of the way to its optimum of
 * RSS / 2n + alpha |b| + lambda b^2 / 2. The intercept starts at the target's mean. */
#pragma once

#include "core/model/boosted/features.h"

typedef struct {
    size_t rounds;
    double eta;
    double alpha;
    double lambda;
} txs_descent;

/* Returns [the intercept, then each feature][taxon], which the caller frees. */
double *txs_descend(const txs_rows *rows, txs_descent settings, txs_control control,
                    GError **error);
