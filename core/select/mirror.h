/* The published rule, and the corrections for many tests that confirm it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

double txs_mirror_statistic(double first, double second);

/* The smallest t among the |M| with #{M < -t} / max(1, #{M > t}) <= q. */
double txs_mirror_threshold(const double *mirrors, size_t count, double q);

/* From one lag's mirrors, [split][taxon], writes each taxon's inclusion rate and whether it
 * survives the aggregation over splits. */
void txs_mirror_select(const double *mirrors, size_t num_splits, size_t num_taxa, double q,
                       double *inclusion, bool *selected);

/* The largest p-value that Benjamini-Hochberg accepts at q, or -1. The bar for the k-th smallest is
 * multiplied by k / (k + caution). */
double txs_benjamini_hochberg(const double *p_values, size_t count, double q, double caution);

/* Simes' p-value for the claim that all of several hypotheses are null. Reorders its input. */
double txs_simes(double *p_values, size_t count);
