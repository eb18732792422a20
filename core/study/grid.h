/* The time grid: which step each sample falls on, and the interventions at every step. */
#pragma once

#include "core/study/panel.h"

#define TXS_MAX_STEPS_PER_SUBJECT 100000
#define TXS_DROPPED_STEP G_MINLONG

/* The step nearest to a time; the later one on a tie. */
double txs_nearest_step(double time, double step);

/* index * step as a user would type it: 3 * 0.1 is 0.3, not a hair past a course's start there. */
double txs_step_time(long index, double step);

/* The largest dose of a list of courses, which may be NULL, that a sample at `to` reflects and one
 * at `from` does not, or still does. */
double txs_dose_between(const GArray *courses, double from, double to, double rest);

/* The same, with a rest of 0, for many spans whose `from` and `to` both ascend. Its time grows with
 * the spans plus the courses. */
void txs_doses_between(const GArray *courses, const double *from, const double *to, size_t count,
                       double *doses, size_t stride);

/* An index of a study by subject. It borrows the study. */
typedef struct txs_timeline txs_timeline;

txs_timeline *txs_timeline_new(const txs_study *study);
void txs_timeline_free(txs_timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_timeline, txs_timeline_free)

/* The subject's samples are *first to *end - 1. */
void txs_timeline_samples(const txs_timeline *timeline, size_t subject, size_t *first, size_t *end);

/* The value at which a schedule or a column of doses is off; NaN for a continuous input. */
double txs_timeline_rest(const txs_timeline *timeline, size_t intervention);

/* The value of an intervention when a sample was taken, with missing readings filled in. */
double txs_timeline_value(const txs_timeline *timeline, size_t intervention, size_t sample);

/* The default step for the samples marked in `used`. */
double txs_timeline_choose_step(const txs_timeline *timeline, const bool *used);

/* Writes the step of each of a subject's used samples into steps[sample], and TXS_DROPPED_STEP for
 * the rest. Samples across a switch of an intervention never share a step: the earlier ones move
 * one step back or, if that is not enough, are dropped. */
bool txs_timeline_place(const txs_timeline *timeline, size_t subject, const bool *used, double step,
                        long *steps, GError **error);

/* Sets the exposure of a series whose visits are set. `interventions` index the study's. */
void txs_timeline_expose(const txs_timeline *timeline, const size_t *interventions, size_t count,
                         double step, txs_series *series);

/* At least the memory of all subjects' exposures on a grid of this step; 0 for no step. */
double txs_grid_bytes(const txs_study *study, double step);
