/* Whether a column of numbers gives the doses of courses, or the readings of a continuous input. */
#pragma once

#include "core/study/study.h"

/* True if it is 0 or one other value, keeps each dose until it goes back to 0, or takes all
 * subjects through the same few steps, as in a ramp or a taper. `readings` is [sample]. */
bool txs_column_holds_doses(const txs_study *study, const double *readings);
