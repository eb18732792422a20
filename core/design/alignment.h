/* Moves samples and courses to their planned visits, so that days that slipped change nothing. */
#pragma once

#include "core/design/dosing.h"

/* Sets the dosings' `times`, and moves the starts and ends that lie within a visit to their median
 * day. No sample passes a start or an end. Does nothing if the courses begin on days of their own.
 */
void txs_dosings_align(txs_dosing *dosings, const txs_study *study, const txs_calendar *calendar);
