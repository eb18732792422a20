/* What the subjects got, in which order, and within which blocks. */
#pragma once

#include "core/design/dosing.h"
#include "core/import/limits.h"

/* A set of interventions, with a bit for each. */
typedef uint32_t txs_interventions;
#define TXS_INTERVENTION(index) ((txs_interventions)1 << (index))

/* What one subject got, and what it may have got after its last sample without a record of it. */
typedef struct {
    txs_interventions got;
    txs_interventions pending;
} txs_subject_regimen;

/* A new [subject], from the `used` samples. */
txs_subject_regimen *txs_regimens_of(const txs_study *study, const txs_dosing *dosings,
                                     const bool *used);

/* Whether some subjects got an intervention before one of the `others`, and some after it. */
bool txs_is_crossed(const txs_study *study, const txs_dosing *dosings, size_t intervention,
                    txs_interventions others);

/* Writes how long after the earliest of the `leading` ones each of the interventions `together`
 * usually began, among those who got them all. It is 0 for any other, and in a crossover. */
void txs_usual_delays(const txs_study *study, const txs_dosing *dosings, txs_interventions together,
                      txs_interventions leading, double *delays);

/* The same for interventions that went to separate arms, each on one day, while all were followed:
 * the delays after the earliest. It writes nothing unless that is so. */
void txs_parallel_delays(const txs_study *study, const txs_dosing *dosings, txs_interventions arms,
                         double *delays);

/* Whether the groups are a few large blocks, within which the arms are compared. Too few to be the
 * units, they get terms of their own. */
bool txs_groups_are_blocks(const txs_study *study, const txs_dosing *dosings,
                           const txs_units *groups, const txs_calendar *calendar, const bool *used);
