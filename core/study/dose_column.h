/* Telling a column of doses from a continuous input, such as pH. */
#pragma once

#include "core/study/study.h"

/* The value that means "off", if the readings, [sample], are doses that are switched on and off:
 * each lasts until that value, or all subjects go through the same few. NaN for a continuous input.
 * Off is 0 or, in a column without zeros, the value at which most subjects begin. */
double txs_column_rest(const txs_study *study, const double *readings);
