/* Choosing a design's form. All is judged from the terms, with no look at the abundances. */
#pragma once

#include "core/design/design.h"

/* The time from the start of one period to that of the next, if the courses begin in two or more
 * bunches; else INFINITY. */
double txs_period_length(const txs_design *design);

/* The period that a time since a course's start lies in; 0 up to the next one's start. */
size_t txs_period_of(double period, const txs_curve *curve, double since);

/* For a design that lacks only this. Clearing is safe after a failure. */
bool txs_form_init(txs_form *form, const txs_design *design, double period, txs_control control,
                   GError **error);
void txs_form_clear(txs_form *form);
