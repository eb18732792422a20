/* The plain rival of a network: a ridge regression of each taxon's growth on all abundances and the
 * doses, with a penalty that is cross-validated over subjects. */
#pragma once

#include "core/network/intervals.h"

/* A new [target][source]. Abundances are those at an interval's start, or the mean of both ends. */
double *ridge_coefficients(const txs_intervals *intervals, bool at_midpoints);
