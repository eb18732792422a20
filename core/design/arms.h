/* Where each subject and sample stands in a figure: its arm, its start, and the visit whose median
 * it goes into. No estimate depends on these. */
#pragma once

#include "core/design/dosing.h"

/* Whether it was given at a few different doses, which are then named. */
bool txs_has_dose_levels(const txs_dosing *dosing);

/* Each subject's arm, in a new list that ends with NULL: what it got, such as "oats, then yogurt"
 * or "drug at 5"; "none"; or "unknown". Order and doses are left out if they make too many arms.
 * Where nothing came in courses, a few subjects each stand alone, and many are "all subjects". */
char **txs_arm_names(const txs_study *study, const txs_dosing *dosings);

/* When each subject first got one of the `asked` interventions, or else the usual time, in a new
 * array. Not finite if that is unknown, as for a continuous input. */
double *txs_arm_starts(const txs_study *study, const txs_dosing *dosings, const bool *asked);

typedef struct {
    const char *group; /* borrowed */
    size_t subject;
    double time;
    size_t row; /* of the caller's values */
} txs_group_sample;

typedef struct {
    const char *group; /* borrowed */
    double time;
    GArray *rows; /* size_t */
} txs_group_visit;

/* The visits (txs_group_visit) that at least three subjects and half of their group came to, by
 * group and time. Days that slipped are pooled, but never across time 0. Sorts the samples. */
GArray *txs_group_visits(GArray *samples);

/* Of the values at `row * stride` that are not NaN. */
double txs_group_median(const txs_group_visit *visit, const double *values, size_t stride);
