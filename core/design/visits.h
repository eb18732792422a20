/* A study's visits, found from the times of its samples. A planned visit is a window of time in
 * which each subject came once, however the days slipped. */
#pragma once

#include "core/design/knots.h"
#include "core/design/units.h"

/* A sample, at its time in the study or since some event. Lists are GArrays, and get sorted. */
typedef struct {
    double time;
    size_t owner; /* the subject, or the course that the time is counted from */
    size_t unit;
    size_t sample;
    bool alone; /* whether it is its subject's only sample */
} txs_sighting;

GArray *txs_sightings_new(void);

/* Whether the sample's subject has no other. */
bool txs_sample_is_alone(const txs_study *study, size_t sample);

/* The planned visits in the study's own time. There are none if subjects have days of their own. */
typedef struct {
    txs_knots middles; /* each visit's median day */
    txs_range *days;   /* [visit]: its first and last */
    size_t *sizes;     /* [visit]: its samples */
} txs_calendar;

txs_calendar txs_calendar_of(GArray *sightings);
txs_calendar txs_calendar_copy(const txs_calendar *calendar);
void txs_calendar_clear(txs_calendar *calendar);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_calendar, txs_calendar_clear)

/* The visit whose days include a time, or -1. */
gssize txs_calendar_find(const txs_calendar *calendar, double time);

/* The calendar of the `used` samples. */
txs_calendar txs_study_calendar(const txs_study *study, const bool *used);

/* For positive times since an event, which came `offset` after the course's start: where the
 * response curve bends. */
txs_knots txs_visits_knots(GArray *sightings, double offset);

/* For positive times since a course's start: those to report. */
txs_knots txs_visits_times(GArray *sightings);
