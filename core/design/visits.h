/* A study's visits, found from the times of its samples. A planned visit is a window of time in
 * which each subject came once, however the days slipped. */
#pragma once

#include "core/design/knots.h"

#include <stdbool.h>

/* A visit needs this many units to be asked about. */
#define TXS_FEWEST_EXPOSED_UNITS 3

/* A sample, at its time in the study or since some event. Lists are GArrays, and get sorted. */
typedef struct {
    double time;
    size_t owner; /* the subject, or the course that the time is counted from */
    size_t unit;
    size_t sample;
} txs_sighting;

GArray *txs_sightings_new(void);

/* For times in the study: the middles of all windows, and of those that most of the subjects kept.
 * Both are empty if the subjects have days of their own. */
void txs_visits_common(GArray *sightings, size_t num_subjects, txs_knots *windows, txs_knots *kept);

/* For positive times since an event, which came `offset` after the course's start: where the
 * response curve bends. */
txs_knots txs_visits_knots(GArray *sightings, double offset);

/* For positive times since a course's start: those to report. */
txs_knots txs_visits_times(GArray *sightings);
