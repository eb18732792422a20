/* Takes out of a regression's columns what its sparse terms explain, beyond each member's level and
 * some axes. It works on the terms' cross-products, and never fills them in. */
#pragma once

#include "core/base/sparse.h"

/* What has been taken out already. Arrays are borrowed. */
typedef struct {
    size_t num_members;
    const size_t *firsts; /* [member + 1]: its first row */
    const double *levels; /* [row]: each member's level as a unit vector */
    size_t rank;
    const double *axes; /* [axis][row], orthonormal and free of the levels */
} txs_regressors;

/* Takes them out of [column][row]. */
void txs_regressors_remove(txs_regressors taken, double *columns, size_t num_columns);

typedef struct {
    txs_regressors taken;
    const txs_sparse *terms; /* borrowed */
    const double *weights;   /* [row], borrowed */
    size_t rank;             /* that the terms add */
    double *overlaps;        /* [member, then axis][term] */
    double *inverse;         /* [term][term]: of the cross-products of what is left of them */
} txs_projection;

/* Clearing a zeroed one is safe. */
txs_projection txs_projection_of(const txs_sparse *terms, const double *weights,
                                 txs_regressors taken);
void txs_projection_clear(txs_projection *projection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_projection, txs_projection_clear)

/* Takes the terms, and all that came before them, out of [column][row]. */
void txs_projection_remove(const txs_projection *projection, double *columns, size_t num_columns);

/* How much of each row they all explain, in a new array. */
double *txs_projection_leverages(const txs_projection *projection);
