/* The form of the response to one course, as terms that a regression weighs. It is piecewise linear
 * in the time since the course's start while that lasts, and in the time since its end afterwards.
 */
#pragma once

#include "core/design/courses.h"
#include "core/design/visits.h"

/* Courses whose lengths differ by no more than this share of the longer are much alike. */
#define TXS_LENGTH_SLIP 0.25

/* The terms are those of `during`, those of `after`, and then the stretches. */
typedef struct {
    txs_knots during;
    txs_knots after;
    /* Where lengths differ much, two more terms let the after-curve depend on them. */
    bool stretches;
    double usual_length;
    /* What the samples show: times since a start and an end, and the lengths of ended courses. */
    txs_range seen_during;
    txs_range seen_after;
    txs_range lengths;
} txs_curve;

/* Gathers what the samples show of a curve's courses. */
typedef struct {
    txs_curve curve;
    GArray *during; /* txs_sighting */
    GArray *after;
    GArray *lengths;
    txs_range given; /* the lengths of all, followed up or not */
} txs_curve_survey;

txs_curve_survey txs_curve_survey_new(void);

/* Adds one course and its subject's `count` ascending times, which were `real` before they were
 * moved to their visits. The response holds still from `hold`. Only if `sampled` do the times have
 * a say in the knots. */
void txs_curve_survey_add(txs_curve_survey *survey, const txs_course *course, txs_sighting seen,
                          const double *times, const double *real, size_t count, double hold,
                          bool sampled);

/* Frees the survey. */
txs_curve txs_curve_survey_finish(txs_curve_survey *survey);

void txs_curve_clear(txs_curve *curve);
size_t txs_curve_width(const txs_curve *curve);

/* Adds `weight` times the terms at a time after the course's start. Returns whether the study's
 * samples show such a course at such a time. */
bool txs_curve_add(const txs_curve *curve, const txs_course *course, double hold, double time,
                   double weight, double *terms);

/* The time since the start of a usual course that a term stands for. */
double txs_curve_term_time(const txs_curve *curve, size_t term);

/* The nearest length to the course's after which samples were taken; NaN if there is none. */
double txs_curve_nearest_length(const txs_curve *curve, const txs_course *course);
