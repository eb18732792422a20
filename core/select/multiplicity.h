/* Corrections for many tests. */
#pragma once

#include <stddef.h>

/* Writes Benjamini and Hochberg's adjusted p-values. One that is NaN was no test, and stays NaN. */
void txs_q_values(const double *p_values, size_t count, double *q_values);

/* Simes' p-value for the claim that all of several hypotheses are null. */
double txs_simes(const double *p_values, size_t count);

/* Liu and Xie's Cauchy combination, which holds for tests that depend on each other. */
double txs_cauchy_combination(const double *p_values, const double *weights, size_t count);
