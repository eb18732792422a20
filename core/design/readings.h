/* Courses from a column of doses, which says only which samples were exposed. */
#pragma once

#include "core/design/courses.h"
#include "core/study/grid.h"

/* A run of exposed samples is a course from the visit before its first to its last. A subject that
 * missed visits gets the commonest course that agrees with its samples. Returns the courses of the
 * subjects marked in `members`, and marks in `unknown` those who were never seen exposed, but have
 * no sample from when the others were. */
GArray *txs_courses_from_readings(const txs_study *study, const txs_timeline *timeline,
                                  size_t intervention, const bool *members, bool *unknown);
