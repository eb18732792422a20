/* The exact screen for interactions. */
#pragma once

#include "core/model/boosted/features.h"

/* Finds the products of two centred features, squares included, that correlate most strongly with
 * the mean target over taxa. Writes up to *count pairs of features, [pair][2], best first, and sets
 * *count to their number. A product that is constant, or does not correlate at all, is left out. */
bool txs_screen_pairs(const txs_rows *rows, txs_control control, uint32_t *pairs, size_t *count,
                      GError **error);

/* The mean of each feature, which the caller frees. */
double *txs_rows_centres(const txs_rows *rows);
