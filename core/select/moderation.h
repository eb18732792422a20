/* Empirical Bayes for standard errors (Smyth 2004). With few subjects each taxon's own error is a
 * rough guess; as far as the taxa's errors are alike, the others improve it. */
#pragma once

#include <stddef.h>

/* Moves the positive `errors` towards their common value. Returns their new degrees of freedom. */
double txs_moderate_errors(double *errors, size_t count, double degrees_of_freedom);
