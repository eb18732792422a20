/* The findings of a design. */
#pragma once

#include "core/design/design.h"

/* Above this share of steps without a sample, lags are mostly guesses. */
#define TXS_MOSTLY_INTERPOLATED 0.5

/* Whether the typical taxon fell out of sight under an intervention, so that it is no reference. If
 * so, turns the default transform into one of shares. */
bool txs_review_collapse(txs_design *design, const bool *used, txs_prepare_options *options);

/* A format for a name, its value, and the least and most that were seen. */
#define TXS_OUTSIDE_RANGE                                                                          \
    "%s = %g lies outside the range seen in training, %g to %g. The result "                       \
    "there rests on the model's form, not on data."

/* Adds the finding `extrapolated` if a value that is asked for lies outside those seen. */
void txs_review_range(txs_design *design, const char *name, double value, txs_range seen);

/* What the counts of units and the order of the interventions say. */
void txs_review_question(txs_design *design);

/* Chooses the time terms, and sets the standings and whether the design can show a cause. */
bool txs_review_estimability(txs_design *design, txs_control control, GError **error);

/* Refuses a panel on the grid that has nothing to learn from, and says what else it lacks. */
bool txs_review_grid(const txs_study *study, const txs_panel *panel, GPtrArray *notices,
                     GError **error);

/* The share of the steps between first and last visits that have no sample. */
double txs_interpolated_share(const txs_panel *panel, double step);

/* What the numbers of subjects and visits say, whatever the question. */
void txs_review_sampling(const txs_design *design, GPtrArray *findings);
double txs_median_visits(const txs_panel *panel);

/* The members that went without an intervention, and were still sampled once others had got it. */
size_t txs_count_controls(const txs_design *design, size_t intervention);
