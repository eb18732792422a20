/* Crossovers, as their case report forms have them: a clock that starts again in each period, and a
 * period's treatment written on all its rows, the baseline too. */
#pragma once

#include "core/import/join/join.h"

/* The column that holds the periods of a crossover, or NULL. With a `field` that needs it, its
 * absence is a fault. */
const txs_column *txs_join_find_period(txs_join *join, const char *field);

/* Each row's treatment, from the sequence in `column` and the row's period. It has cells of its
 * own, which the caller frees; they are NULL after a fault. */
txs_column txs_join_unfold_sequences(txs_join *join, const txs_column *column,
                                     GHashTable *sequences, const char *field);

/* Where a period's treatment also stands on its baseline row, sets that reading to zero, or asks.
 * `field` is the intervention's first_sample. */
void txs_join_clear_baselines(txs_join *join, const txs_column *column, double *readings,
                              txs_first_sample stated, const char *field);
