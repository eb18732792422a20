/* A second regression, for taxa that change little between visits and are measured with error.
 *
 * One interval's change is then mostly that error, which the next interval takes back. The link
 * shows in how a source's abundance adds up over many visits. This regression has no terms for days
 * or subjects, so it only informs a link's chance, and never its test. */
#pragma once

#include "core/network/intervals.h"

/* The prior chance that a source is in it. */
double txs_slow_prior(const txs_intervals *intervals);

/* Writes each source's posterior chance to act on the target, with the sign of the link. */
void txs_slow_sample(const txs_intervals *intervals, size_t target, size_t sweeps, double *chances);

/* Makes series of changes uncorrelated and of variance 1, in place. Each change has noise of its
 * own, of variance `own`, and the errors of its two visits, of which there are `count` + 1. */
void txs_whiten_changes(const double *own, const double *errors, size_t count, double *series,
                        size_t num_series, size_t stride);
