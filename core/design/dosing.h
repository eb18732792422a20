/* How a study gave one intervention: each subject's courses, the usual ones, and the visits at
 * which the exposed were sampled. */
#pragma once

#include "core/design/courses.h"
#include "core/design/units.h"
#include "core/design/visits.h"
#include "core/study/grid.h"

typedef struct {
    /* A continuous input is a chain of courses, each holding a sample's reading since the sample
     * before. It has no visits, and its usual course is its upper quartile, held. */
    bool continuous;
    GArray *list;
    txs_courses *of_subject;
    bool *unknown; /* [subject]: it cannot be told from a control */
    GArray *usual; /* from time 0: the regimen that most exposed subjects share, or one course */
    /* The times since the start at which enough units were sampled, and for each the samples
     * (GArray of size_t) from about then. The last set holds the last baselines. */
    txs_knots visits;
    GPtrArray *samples;
} txs_dosing;

/* One per intervention. `used` marks the samples that the units were found from. */
txs_dosing *txs_dosings_new(const txs_study *study, const txs_units *units, const bool *used);
/* The same from all of a study's samples, each subject a unit. */
txs_dosing *txs_dosings_recorded(const txs_study *study);
void txs_dosings_free(txs_dosing *dosings, size_t count);

/* The visit that a time since the start belongs to, or -1. */
gssize txs_dosing_visit(const txs_dosing *dosing, double since);
