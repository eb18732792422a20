/* What the boosted learners see: the published raw features. Those are the lags of all taxa and
 * interventions and the covariates, with each intervention lag times each covariate, and the time
 * terms. */
#pragma once

#include "core/base/record.h"
#include "core/model/learner.h"

typedef struct {
    size_t taxa;
    size_t interventions;
    size_t covariates;
    txs_lags lags;
    txs_knots drift;
    double
        *personal_slopes; /* [taxon]: the share of the subject's past mean that the target lacks */
} txs_features;

/* The training rows. */
typedef struct {
    size_t count;
    size_t width;
    size_t taxa;
    double *features; /* [row][width]; the abundance lags come first */
    double *targets;  /* [row][taxon] */
} txs_rows;

/* With `personal`, forecasts start from each taxon's regression on the subject's past mean of it.
 */
void txs_features_learn(txs_features *features, const txs_training *training, bool personal,
                        txs_rows *rows);
void txs_features_clear(txs_features *features);
void txs_rows_clear(txs_rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_rows, txs_rows_clear)

size_t txs_features_width(const txs_features *features);

/* Returns the features, [history][width], which the caller frees. Writes what the booster's
 * output is to be added to, [history][taxon]. */
double *txs_features_read(const txs_features *features, txs_history *const *histories, size_t count,
                          double *offsets);

void txs_features_put(const txs_features *features, GVariantDict *record);
void txs_features_get(txs_features *features, txs_reader *reader);

/* The width for a study of this shape, and the cost of learning the features. */
txs_cost txs_features_estimate(txs_lags lags, txs_shape shape, double *width);
