/* A fit's residuals, made for one unit and one block of taxa at a time. A row has few of the terms,
 * so that is about as quick as reading them from memory, of which they would take as much as the
 * values do. */
#pragma once

#include "core/model/curves.h"

/* Blocks of a size that keeps a unit's rows in the cache. */
size_t txs_num_taxon_blocks(const txs_curves *curves);
txs_taxon_block txs_taxon_block_at(const txs_curves *curves, size_t index);

/* New room for any one unit's rows. */
double *txs_unit_rows_new(const txs_design *design, size_t width);

/* Writes the whitened residuals, [row][taxon of the block]. */
void txs_unit_residuals(const txs_curves *curves, size_t unit, txs_taxon_block block, double *rows);

/* The products of some terms, whitened, with the residuals: a new [term][taxon], or NULL if
 * cancelled. */
double *txs_residuals_project(const txs_curves *curves, const txs_sparse *terms,
                              txs_control control, GError **error);

/* Adds the fit of the residuals to the scores. */
bool txs_residuals_fit(txs_curves *curves, txs_control control, GError **error);

/* Sets the variances from the residuals. */
bool txs_residuals_measure(txs_curves *curves, txs_control control, GError **error);

/* Makes the coefficients, and so the residuals, follow a change of the scores. */
void txs_residuals_follow_scores(txs_curves *curves);
