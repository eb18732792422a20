/* What the boosted learners see, and what they are asked to predict.
 *
 * For forecasts these are the published raw features: the lags of all taxa and interventions and
 * the covariates, with each intervention lag times each covariate, and the time terms.
 *
 * A booster shrinks every term, and hands what it takes from one to others that resemble it: from
 * time to the treatment, from an arm's baseline to the treatment, from a late lag to an early one.
 * So for effects, the target and the abundance lags are taken relative to the subject's past mean,
 * and regressed on the design (time, interventions and covariates) almost without penalty. The
 * booster sees only the residuals, and adds to that regression's prediction. */
#pragma once

#include "core/base/record.h"
#include "core/model/learner.h"

typedef struct {
    size_t taxa;
    size_t interventions;
    size_t covariates;
    txs_lags lags;
    double *scales; /* [intervention] */
    txs_time_basis time;
    /* [design term][lag and taxon, then the target's taxon]; NULL for forecasts. */
    double *design_slopes;
    double
        *personal_slopes; /* [taxon]: the share of the subject's past mean that the target lacks */
} txs_features;

/* The training rows of one subset. */
typedef struct {
    size_t count;
    size_t width;
    size_t taxa;
    double *features; /* [row][width]; the abundance lags come first */
    double *targets;  /* [row][taxon] */
} txs_rows;

/* With `personal`, forecasts start from each taxon's regression on the subject's past mean of it.
 * Clearing either is safe after a failure. */
bool txs_features_learn(txs_features *features, const txs_training *training, size_t subset,
                        bool personal, txs_rows *rows, GError **error);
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

/* The width for a study of this shape, and the cost of learning the features of one subset. */
txs_cost txs_features_estimate(txs_lags lags, txs_shape shape, double *width);

/* Fits one subset. It sets *model at once, so that the caller frees it after a failure too. */
typedef bool (*txs_subset_fit)(const txs_training *training, size_t subset, txs_control control,
                               txs_model **model, GError **error);

/* A learner's `fit`, for those that share no work between subsets. */
bool txs_fit_each_subset(txs_subset_fit fit, const txs_training *training, txs_control control,
                         txs_model **models, GError **error);
