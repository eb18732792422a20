/* Trials with host measurements, and what is true in them. */
#pragma once

#include "api/base/json.h"
#include "tests/calibration/plans.h"

/* A trial has each kind of measurement twice: the intervention moves only the second. */
typedef enum {
    NORMAL_VALUES, /* the first is twice as noisy under treatment */
    SKEWED_VALUES,
    COUNTS,
    SCORES,
    RARE_EVENTS,
    WITH_GAPS,
    WITH_OUTLIERS,
    LAST_VISIT_ONLY,
    NUM_KINDS,
} measurement_kind;

typedef enum {
    WITH_SAMPLES,
    ON_OWN_DAYS, /* a day after each sample but the first, and again between the samples */
    ONCE,
} measuring_plan;

typedef struct {
    const char *name;
    trial_plan plan;
    trial_strains strains;
    measuring_plan measuring;
    bool blocks;        /* of eight subjects from both arms, which drift apart */
    double gain_spread; /* of the log of each response's size, by subject and measurement */
    bool vast;          /* whether half of the taxa respond, and the measurements thrice as much */
    bool slow;          /* whether the taxa wander as slowly as the measurements */
    double least_dose;  /* from which any dose has the full effect; 0 for proportion */
    double depth_share; /* that treated samples keep; all measurements then go with the depth */
    /* What a moved measurement shares with one common taxon, on the taxon's log scale. */
    double link;
    bool dominant; /* whether the first of those taxa has most of the reads */
    /* Or else a reference study, with each subject's measurements given to another. */
    const char *real;
    const char *question;    /* more members of its spec, or NULL */
    double least_power;      /* among the moved measurements */
    double least_link_power; /* among the linked pairs */
} host_world;

/* Ends with a row without a name. */
extern const host_world host_worlds[];

/* Measurement k is in column k. If there are links, the taxon of column NUM_KINDS + k is links[k].
 */
txs_study *draw_host_study(const host_world *world, uint64_t seed, size_t links[NUM_KINDS]);

/* Imports a reference study with its host.csv, and sets its question as a new spec. NULL without
 * TAXASHIFT_REFERENCE. */
txs_study *reference_host_study(const char *name, json_t **spec);

/* Each row takes the values that another subject had at the nearest time. */
void shuffle_measurements(txs_study *study, uint64_t seed);
