/* A planned study, and one repeat of it: a simulated trial, a selection, and what that found. */
#pragma once

#include "core/assess/pilot.h"
#include "core/model/learner.h"

#define TXS_MOST_PLANNED_VISITS 200

typedef enum {
    TXS_PARALLEL,
    TXS_CROSSOVER,
    TXS_SINGLE_ARM,
} txs_trial_design;

/* Indexed by txs_trial_design; ends with NULL. */
extern const char *const txs_trial_design_names[];

/* Of a taxon's natural log abundance. Each taxon has between 2/3 and 4/3 of the deviations. */
typedef struct {
    double noise_sd;
    double subject_sd;
    double not_carried;
    double detection_limit; /* in reads */
} txs_variation;

/* Under it, a simulated study measures as the median human study does: see docs/guide/planning.md.
 */
extern const txs_variation txs_human_variation;

/* How the variation within a subject is made up, and how deeply taxa are read, without a pilot. */
#define TXS_USUAL_WANDER 0.3
#define TXS_USUAL_MEMORY 10.0
#define TXS_USUAL_READS_PER_TAXON 200.0

/* Sets a trial's levels, noise and sequencing, for its number of taxa. */
void txs_variation_apply(txs_trial_settings *settings, txs_variation variation);

typedef struct {
    txs_trial_design layout;
    double control_share; /* in a crossover, the share that is treated in the second period */
    size_t cage_size;
    double cage_share;
    size_t num_visits;
    double visits[TXS_MOST_PLANNED_VISITS]; /* ascending */
    txs_planned_course courses[2];          /* the second is a crossover's */
    double missed;

    size_t responders;
    double log_folds[2]; /* the least and the greatest change at the end of a course */
    int direction;       /* 1 if all rise, -1 if all fall, 0 for either */
    double half_time;    /* 0 for at once */
    double recovery_half_time;
    double response_sd;

    size_t taxa;
    size_t candidates;      /* responders are drawn from so many of the commonest taxa */
    const txs_pilot *pilot; /* borrowed, or NULL for the variation below */
    txs_variation variation;
    double drift_sd; /* over one unit of time */

    txs_model_options model;
    size_t horizon; /* the visits after the start that are tested; 0 for all */
    size_t splits;
    bool randomised;
    double fdr;
} txs_planned_study;

typedef struct {
    size_t subjects;
    size_t second_arm; /* the controls, or those whom a crossover treats second */
} txs_arm_sizes;

/* At least so many subjects, in whole cages and with a cage in each arm. */
txs_arm_sizes txs_planned_arms(const txs_planned_study *planned, size_t subjects);

txs_trial *txs_planned_trial(const txs_planned_study *planned, txs_arm_sizes arms, uint64_t seed);

typedef struct {
    double power; /* the share of the responders that were selected, in the right direction */
    double false_share;
    double selected;
} txs_yield;

bool txs_power_repeat(const txs_planned_study *planned, txs_arm_sizes arms, uint64_t seed,
                      txs_control control, txs_yield *found, GError **error);
