/* The transfer function of one intervention: the terms by which it enters a regression.
 *
 * Each regimen that enough units share has a curve of its own: a dose, a later course, or a course
 * beside another intervention. Any other course takes the nearest of those, in proportion to its
 * dose, and the responses to all courses add. A continuous input enters as its present value and as
 * means of its past that fade at a few speeds. */
#pragma once

#include "core/design/curve.h"
#include "core/design/scope.h"

#define TXS_MOST_MEMORIES 3
/* Pairs of a course and a visit from which knots are placed. */
#define TXS_MOST_SIGHTINGS 500000

typedef struct {
    size_t level;  /* of the dose */
    size_t repeat; /* the number of earlier courses at that level */
    txs_interventions companions;
} txs_regimen;

typedef struct {
    size_t intervention;
    size_t width;
    double rest;
    double scale; /* doses without levels are divided by it */

    bool continuous;
    size_t num_memories;
    double memories[TXS_MOST_MEMORIES];
    double longest; /* the longest series */

    txs_knots doses; /* none, or the levels. The response is linear between them. */
    size_t num_curves;
    txs_curve *curves;
    txs_regimen *regimens; /* [curve] */
    bool repeated;
    /* Those that can be companions: a crossed one while it runs, and any other once it has begun.
     */
    txs_interventions partners;
    txs_interventions crossed;
    /* The intervention that everyone got next, from whose start the response holds still; or -1. */
    gssize successor;
} txs_transfer;

/* All is borrowed. Without a scope, an intervention has one curve, from the subjects with two
 * visits or more. */
typedef struct {
    const txs_dosing *dosings;
    const txs_panel *panel;
    const txs_units *units;
    const txs_scope *scope;
} txs_transfer_source;

txs_transfer txs_transfer_of(txs_transfer_source source, size_t intervention);
void txs_transfer_clear(txs_transfer *transfer);

/* Where a curve's terms begin; for `num_curves`, the width. */
size_t txs_transfer_first_term(const txs_transfer *transfer, size_t curve);

/* The curve of a first course of about this dose. The input is not continuous. */
const txs_curve *txs_transfer_curve(const txs_transfer *transfer, double dose);

/* Adds `weight` times the terms at a time. `courses` has a list per intervention. Returns whether
 * the study's samples show such courses at such a time. */
bool txs_transfer_add(const txs_transfer *transfer, const txs_courses *courses, double time,
                      double weight, double *terms);

/* Marks the terms of the curves that these courses take. */
void txs_transfer_mark(const txs_transfer *transfer, const txs_courses *courses, bool *terms);

/* The median time between a subject's visits. */
double txs_usual_gap(const txs_panel *panel);
