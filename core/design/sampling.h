/* What the numbers of subjects and visits say, whatever the question. */
#pragma once

#include "core/study/panel.h"

/* Above this share of steps without a sample, lags are mostly guesses. */
#define TXS_MOSTLY_INTERPOLATED 0.5

/* Refuses a panel that has nothing to learn from, and says what else it lacks. */
bool txs_review_grid(const txs_study *study, const txs_panel *panel, GPtrArray *notices,
                     GError **error);

/* The share of the steps between first and last visits that have no sample. */
double txs_interpolated_share(const txs_panel *panel, double step);

void txs_review_sampling(const txs_panel *panel, double step, GPtrArray *findings);
double txs_median_visits(const txs_panel *panel);
