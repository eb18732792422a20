/* How a design's rows vary together: each subject's noise, what the members of a group share, and
 * how much noisier one arm is than another at a visit. All columns of an outcome share it, up to a
 * factor each. */
#pragma once

#include "core/base/span.h"
#include "core/design/design.h"
#include "core/model/noise.h"

/* With fewer columns than this, one has nothing to learn from the others. */
#define TXS_FEWEST_COLUMNS_TO_POOL 20

typedef struct {
    txs_noise noise;
    double shared;      /* the variance of a group's own course, in units of a member's */
    double group_level; /* that of its level beside this; INFINITY differences it out */
    double *weights;    /* [row]: one over the size of its noise; 0 if it has no value */
} txs_covariance;

/* Makes a unit's rows uncorrelated and of equal variance, in place. Returns the log determinant of
 * their covariance. */
double txs_whiten_unit(const txs_covariance *covariance, const txs_design *design, size_t unit,
                       double *rows, size_t width);
void txs_whiten_all(const txs_covariance *covariance, const txs_design *design, double *rows,
                    size_t width);

/* A unit's rows that are left once the levels are taken out. */
double txs_free_rows(const txs_covariance *covariance, const txs_design *design, size_t unit);

/* Adds the products of the whitened terms with a unit's whitened rows, which are used up, to
 * sums[term][width]. The terms stay sparse, since the rows are whitened a second time instead. */
void txs_add_term_products(const txs_covariance *covariance, const txs_design *design, size_t unit,
                           const txs_sparse *terms, double *rows, size_t width, double *sums);

/* What the terms span once they are whitened. */
bool txs_whitened_span(txs_span *span, const txs_covariance *covariance, const txs_design *design,
                       const txs_sparse *terms, txs_control control, GError **error);
