/* Fits every taxon on every subset of the subjects from one pass over the data.
 *
 * Each cross-product is a sum over subjects, so those of all subsets are one more matrix product.
 * The shared terms S are eliminated once per subset, which leaves each taxon a system in its own
 * few terms. Taxa go in blocks that fit the cache; a block's "columns" are its own terms and then
 * its target, each [taxon]. */
#pragma once

#include "core/model/linear/model.h"

typedef struct {
    double exposure;
    double time;
    double own;   /* times the term's variance, towards the coefficient of all taxa together */
    double level; /* the same, for b minus the overall mean */
} txs_ridge_penalties;

typedef struct {
    const txs_training *training;
    txs_linear_terms *terms;
    txs_ridge_penalties penalties;
    txs_linear_model **models; /* [subset], borrowed */
    /* [row][taxon], in place of the observed targets; or NULL. Borrowed. */
    const double *targets;
    size_t num_shared;
    size_t num_own;
    size_t num_series; /* those with a training row, in some subset */
    const txs_series **series;
    size_t *first_rows; /* [series + 1] */
    double *membership; /* [subset][series], 0 or 1 */
    double *shared;     /* [row][shared term] */
    double *inverses;   /* [subset]: (S'S + penalty)^-1 */
    /* Per subset: the own terms' regressions on S, [own term][shared term][taxon]. */
    double **projections;
    /* Per subset, [taxon]: the columns' cross-products once S is eliminated, as [column][column],
     * and then each column's plain sum of squares. */
    double **reduced;
} txs_ridge;

/* Does all that does not depend on the targets, and sets `models` to zeroed ones, which the caller
 * frees. Clearing is safe after a failure. */
bool txs_ridge_init(txs_ridge *work, const txs_training *training, txs_model **models,
                    txs_control control, GError **error);
void txs_ridge_clear(txs_ridge *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_ridge, txs_ridge_clear)

/* Sets the models' coefficients. May be called again with other targets. */
bool txs_ridge_solve(txs_ridge *work, txs_control control, GError **error);
