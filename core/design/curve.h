/* The form of the response to one intervention, as terms that a regression weighs.
 *
 * The response to a course is piecewise linear in the time since its start while it lasts, and in
 * the time since its end afterwards. Courses add. Doses scale it, unless each has a copy of the
 * terms. A continuous input enters as its present value and as means of its past that fade at a few
 * speeds. */
#pragma once

#include "core/design/dosing.h"

#define TXS_MOST_MEMORIES 3
/* Pairs of a course and a visit from which knots are placed. */
#define TXS_MOST_SIGHTINGS 500000

typedef struct {
    double least;
    double most;
} txs_range;

typedef struct {
    size_t width;
    double rest;
    double scale; /* doses are divided by it */
    bool continuous;
    size_t num_memories;
    double memories[TXS_MOST_MEMORIES];
    txs_knots during;
    txs_knots after;
    /* None, or those with terms of their own. The response is linear between them, and in
     * proportion to the dose beyond. */
    txs_knots doses;
    /* Where lengths differ much, two more terms let the after-curve depend on them. */
    bool stretches;
    double usual_length;
    /* What the samples show: times since a start and an end, and the lengths of ended courses. */
    txs_range seen_during;
    txs_range seen_after;
    txs_range lengths;
    bool repeated;
    bool separate_repeats; /* whether the courses after the first have terms of their own */
    /* The intervention that everyone got next, from whose start the response holds still; or -1. */
    gssize successor;
    /* If paired, the second half of the terms takes the first's place beside the partner. */
    bool paired;
    size_t partner;
} txs_curve;

/* `dosings` has one per intervention of the panel. Clearing a zeroed one is safe. */
txs_curve txs_curve_of(const txs_dosing *dosings, size_t intervention, const txs_panel *panel,
                       const txs_units *units);
void txs_curve_clear(txs_curve *curve);

txs_curve txs_curve_copy(const txs_curve *curve);

/* Gives the doses terms of their own, if the panel's subjects got several that differ enough. */
void txs_curve_separate_doses(txs_curve *curve, const txs_dosing *dosing, const txs_panel *panel);

/* Pairs it with a later intervention that some subjects got at the same time, and others alone. */
void txs_curve_find_partner(txs_curve *curve, const txs_dosing *dosings, size_t intervention,
                            const txs_panel *panel);

/* Whether a subject on this dose shows the response to the one asked. */
bool txs_curve_pools(const txs_curve *curve, double dose, double asked);

/* What `width` is set to, after any change of the form. */
size_t txs_curve_width(const txs_curve *curve);

/* Adds `weight` times the terms at a time. `hold` is the successor's start, or INFINITY. Returns
 * whether the study's samples show such courses at such a time. */
bool txs_curve_add(const txs_curve *curve, txs_courses courses, double hold, double time,
                   double weight, double *terms);

/* The nearest length to the course's after which samples were taken; NaN if there is none. */
double txs_curve_nearest_length(const txs_curve *curve, const txs_course *course);

/* The median time between a subject's visits. */
double txs_usual_gap(const txs_panel *panel);
