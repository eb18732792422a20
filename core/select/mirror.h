/* The published rule, which is reported beside the tests. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* 0 if a half has no estimate. */
double txs_mirror_statistic(double first, double second);

/* The smallest t among the |M| with #{M < -t} / max(1, #{M > t}) <= q. */
double txs_mirror_threshold(const double *mirrors, size_t count, double q);

/* From one lag's mirrors, [split][taxon], writes each taxon's inclusion rate and whether it
 * survives the aggregation over splits. */
void txs_mirror_select(const double *mirrors, size_t num_splits, size_t num_taxa, double q,
                       double *inclusion, bool *selected);
