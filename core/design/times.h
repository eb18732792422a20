/* The times at which a design's scenarios are compared. */
#pragma once

#include "core/design/design.h"

/* The times asked and the study's visits before the last of them, or else all of those visits. In a
 * crossover the tests span all periods. */
txs_knots txs_times_tested(const txs_design *design, double period);

/* The indices of those to report, in a new list of size_t, once the design has its form. */
GArray *txs_times_reported(const txs_design *design);

/* Whether the subjects take turns in periods of this length, with no arm that stays untreated. */
bool txs_is_crossover(const txs_design *design, double period);
