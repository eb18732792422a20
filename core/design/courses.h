/* The courses of one intervention that one subject got, or that one scenario gives. */
#pragma once

#include "core/study/study.h"

/* A borrowed list, by ascending start. A start of -INFINITY is one before any sample. */
typedef struct {
    const txs_course *items;
    size_t count;
} txs_courses;

GArray *txs_course_list_new(void);

/* Sorts a list by subject and start, and joins courses of one dose that follow without a break. */
void txs_course_list_tidy(GArray *list);

/* A new list: the `past` courses, ended at `origin`, and then the `next`, counted from there. */
GArray *txs_course_list_splice(txs_courses past, double origin, txs_courses next);

txs_courses txs_courses_in(const GArray *list);

/* The same for each of several lists, in a new array. */
txs_courses *txs_courses_in_each(const GPtrArray *lists);

/* The number that have begun by `time`: a sample from the time of a start is a baseline. */
size_t txs_courses_begun(txs_courses courses, double time);

/* INFINITY if there are none. */
double txs_courses_first_start(txs_courses courses);

/* The dose that a sample from `time` is under. */
double txs_courses_dose(txs_courses courses, double time);

/* Whether any of them runs at the same time as `other`. */
bool txs_courses_overlap(txs_courses courses, const txs_course *other);

/* The dose that lies furthest from `rest`, which it is if there are no courses. */
double txs_courses_peak(txs_courses courses, double rest);

bool txs_courses_equal(txs_courses left, txs_courses right);

/* Whether two spans of time differ by no more than `share` of the longer. */
bool txs_spans_agree(double left, double right, double share);

/* The lower median, which is one of the values and may be infinite. Reorders the GArray. */
double txs_middle_value(GArray *values);
