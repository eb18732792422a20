/* A design's random effects: batches, days, ages, and what lingers of another treatment. Each taxon
 * has a variance of its own, so a batch that leaves it alone costs it next to nothing, and a
 * contaminant is adjusted in full. */
#pragma once

#include "core/model/curves.h"

/* A list of txs_random_fit. One that `borrows` owns only what depends on the values. */
GArray *txs_random_fits_new(bool borrows);

/* Fits them one after another to the curves' residuals, and corrects the curves for them. */
bool txs_random_effects_fit(txs_curves *curves, txs_control control, GError **error);

/* The same along the directions of another fit with the same axes. */
bool txs_random_effects_refit(txs_curves *curves, const txs_curves *fitted, txs_control control,
                              GError **error);
