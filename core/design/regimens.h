/* What the subjects got, and the arms that this makes. */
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

/* Interventions that were given together. The untreated are an arm with none. */
typedef struct {
    txs_interventions given;
    txs_interventions levelled;          /* those of them that other arms got at other doses */
    double doses[TXS_MAX_INTERVENTIONS]; /* of those given; NaN for one that varies freely */
} txs_study_arm;

typedef struct {
    GArray *list;       /* txs_study_arm: the simplest first, and doses ascending */
    size_t num_split;   /* subjects whose combination too few share, so that its parts count */
    size_t num_outside; /* subjects in no arm */
} txs_study_arms;

/* The arms that enough units share. Each period of a crossover is an arm, and so is a continuous
 * input. What all arms got is left out of them, unless it is `kept`. `group` may be NULL. */
txs_study_arms txs_study_arms_of(const txs_study *study, const txs_covariate *group,
                                 const bool *used, txs_interventions kept);
void txs_study_arms_clear(txs_study_arms *arms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_study_arms, txs_study_arms_clear)

/* "Inulin 10 + Exercise", or "untreated". The caller frees it. */
char *txs_study_arm_name(const txs_study *study, const txs_study_arm *arm);
