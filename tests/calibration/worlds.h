/* The worlds in which the selection must keep its promises, and the bars that it must clear. */
#pragma once

#include "core/simulate/simulate.h"
#include "tests/calibration/plans.h"

enum {
    NUM_LAGS = 4, /* asked for in a world that names no times */
    MOST_TIMES = 8
};

typedef enum {
    CLAIMS_CAUSE, /* the design supports a cause, so nearly every result must claim one */
    CLAIMS_ANY,   /* it may not, but whatever is claimed is judged */
    MAY_DECLINE,  /* the design misleads: a refusal, or a result that claims no cause, is right */
    MUST_REFUSE,
} expected_claim;

typedef struct {
    const char *set;
    const char *name;

    /* The study is an even series from the simulator in steps, if there are `settings`; ... */
    txs_preset preset;
    const char *settings; /* as members of a JSON object in single quotes */
    /* Changes that study in a way that the simulator has no setting for, or NULL. */
    void (*alter)(txs_study *study, const txs_world *world, gsl_rng *stream);
    /* ... a reference study, with an exposure made up so that it has no effect or, without
     * `make_null`, with the plan's arms and the community's responders planted in it; ... */
    const char *real;
    void (*make_null)(txs_study *study, gsl_rng *stream);
    /* ... or else a trial. */
    trial_plan plan;
    trial_strains strains;
    txs_trial_settings community; /* a member left at 0 takes the default */

    const char *select; /* more members of the select spec, or NULL */
    numbers times;      /* at which a trial is judged, since the start of its course */
    bool unasked;       /* whether the default question must arrive at those times by itself */
    size_t blind_times; /* how many of the last of them may lack a p-value */

    expected_claim claim;
    bool may_refuse;    /* as rarely as it may fail to claim a cause */
    bool compositional; /* so many taxa move that a claim about shares, or a relative one, is due */
    size_t judged_lag;
    double least_lag_power;   /* at the judged lag */
    double least_power;       /* of the overall list */
    double least_noisy_power; /* of the overall list, in a design's twin with realistic noise */
    double most_bias;         /* at any time, as a share of the full effect */
    double least_recovered;   /* the share of the responders found that are shown to be back */
} calibration_world;

#define BARS(power, bias) .least_power = (power), .most_bias = (bias)

/* Each ends with a row without a name. */
extern const calibration_world series_worlds[];
extern const calibration_world trial_worlds[];
extern const calibration_world real_worlds[];
