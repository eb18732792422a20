/* The worlds in which the selection must keep its false discovery rate. */
#pragma once

#include "core/base/random.h"
#include "core/simulate/simulate.h"

typedef struct {
    const char *set; /* "method", "grid" or "stress" */
    const char *name;
    txs_preset preset;
    const char *settings; /* the simulator's, as members of a JSON object in single quotes */
    double least_power;   /* at the judged lag and q = 0.2 */
    size_t judged_lag;
    const char *select; /* more members of the select spec, or NULL */
    /* Changes the simulated study in a way that the simulator has no setting for, or NULL. */
    void (*alter)(txs_study *study, const txs_world *world, gsl_rng *stream);
    /* In place of a simulation: a reference study, given a made-up intervention. */
    const char *placebo_of;
} calibration_world;

/* Ends with a row without a name. */
extern const calibration_world calibration_worlds[];

/* Adds the intervention TXS_SIMULATED_INTERVENTION: four steps from a random time in each subject.
 */
void add_placebo(txs_study *study, gsl_rng *stream);
