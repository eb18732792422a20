/* How a study gave one intervention: each subject's courses, the usual ones, and the visits at
 * which the exposed were sampled. */
#pragma once

#include "core/design/courses.h"
#include "core/design/units.h"
#include "core/design/visits.h"
#include "core/study/grid.h"

#define TXS_MOST_DOSE_LEVELS 12

typedef struct {
    /* A continuous input is a chain of courses, each holding a sample's reading since the sample
     * before. It has no visits, and its usual course is its upper quartile, held. */
    bool continuous;
    double rest; /* the value that means off; NaN for a reading that is never off */
    GArray *list;
    txs_courses *of_subject;
    bool *unknown; /* [subject]: it cannot be told from a control */
    /* [sample]: its time once samples and courses are moved to their planned visits; or NULL. */
    double *times;
    txs_knots pooled; /* the doses that all count as their mean, if any do */

    /* The rest is set by txs_dosing_describe. */
    GArray *usual; /* from time 0: the regimen that most exposed subjects share, or one course */
    /* The times since the start at which enough units were sampled, and for each the samples
     * (GArray of size_t) from about then. A continuous input has one set: its upper quartile. */
    txs_knots visits;
    GPtrArray *samples;
    GArray *baselines; /* the last samples before the start, or the lower half of the readings */
} txs_dosing;

/* One per intervention, with the courses of the subjects who have a `used` sample. */
txs_dosing *txs_dosings_read(const txs_study *study, const bool *used);

/* Where subjects got several doses one after another, it describes the courses of `dose`. */
void txs_dosing_describe(txs_dosing *dosing, const txs_study *study, const txs_units *units,
                         const bool *used, double dose);

/* Read and described. `used` marks the samples that the units were found from. */
txs_dosing *txs_dosings_new(const txs_study *study, const txs_units *units, const bool *used);
/* The same from all of a study's samples, each subject a unit. */
txs_dosing *txs_dosings_recorded(const txs_study *study);
void txs_dosings_free(txs_dosing *dosings, size_t count);

/* Drops the courses of the subjects that are not marked. */
void txs_dosing_keep(txs_dosing *dosing, size_t num_subjects, const bool *kept);

/* The doses that enough units share, if nearly all courses are of those; else none. */
txs_knots txs_dosing_levels(const txs_dosing *dosing, const txs_units *units);

/* Where each subject keeps to one of several such doses, takes them all as their mean. */
void txs_dosing_pool(txs_dosing *dosing, const txs_units *units);

static inline double txs_dosing_time(const txs_dosing *dosing, const txs_study *study,
                                     size_t sample)
{
    return (dosing->times != NULL ? dosing->times : study->sample_times)[sample];
}

static inline double txs_visit_time(const txs_dosing *dosing, const txs_series *series,
                                    size_t visit)
{
    return dosing->times != NULL ? dosing->times[series->samples[visit]] : series->times[visit];
}

/* A new [intervention] of one subject's courses, which it borrows from the dosings. */
txs_courses *txs_subject_courses(const txs_dosing *dosings, size_t count, size_t subject);

/* The visit that a time since the start belongs to, or -1. */
gssize txs_dosing_visit(const txs_dosing *dosing, double since);
