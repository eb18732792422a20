/* Fits every taxon from one pass over the data.
 *
 * The shared terms S are eliminated once, which leaves each taxon a system in its own few terms.
 * Taxa go in blocks that fit the cache; a block's "columns" are its own terms and then its target,
 * each [taxon]. */
#pragma once

#include "core/model/linear/model.h"

/* On the sum of squares. */
#define TXS_EXPOSURE_PENALTY 0.5

typedef struct {
    const txs_training *training;
    txs_linear_model *model; /* borrowed */
    txs_linear_terms *terms; /* the model's */
    /* [row][taxon], in place of the observed targets; or NULL. Borrowed. */
    const double *targets;
    size_t num_shared;
    size_t num_own;
    size_t num_series; /* those that are trained on */
    const txs_series **series;
    size_t *first_rows;  /* [series + 1] */
    double *shared;      /* [row][shared term] */
    double *inverse;     /* (S'S + penalty)^-1 */
    double *projections; /* the own terms' regressions on S, [own term][shared term][taxon] */
    /* [taxon]: the columns' cross-products once S is eliminated, as [column][column], and then each
     * column's plain sum of squares. */
    double *reduced;
} txs_ridge;

/* Does all that does not depend on the targets, and sets `model` to a zeroed one, which the caller
 * frees. Clearing is safe after a failure. */
bool txs_ridge_init(txs_ridge *work, const txs_training *training, txs_model **model,
                    txs_control control, GError **error);
void txs_ridge_clear(txs_ridge *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_ridge, txs_ridge_clear)

/* Sets the model's coefficients. May be called again with other targets. */
bool txs_ridge_solve(txs_ridge *work, txs_control control, GError **error);
