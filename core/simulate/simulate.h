/* Studies with a known truth. For each subject and taxon,
 *
 *   theta[t] = persistence theta[t-1] + sum_p A[p] theta[t-1-p]
 *              + sum_q (B[q] + C[q] z) w[t-delay-q] + noise
 *   log abundance = taxon's mean + subject's baseline + arm's offset + drift[t] + theta[t]
 *
 * and counts are negative binomial. A world holds the parameters, which do not depend on the
 * number of subjects or steps; a study is drawn from a world. */
#pragma once

#include "core/base/control.h"
#include "core/study/prepare.h"

/* The names in a simulated study. Taxa are tax1, tax2, ...; step k lies at time k. */
#define TXS_SIMULATED_INTERVENTION "treatment"
#define TXS_SIMULATED_COVARIATE "host"
#define TXS_SIMULATED_GROUP "cage"

typedef enum {
    TXS_PRESET_DEMO,   /* a trial with a covariate, and effects that start at different lags */
    TXS_PRESET_PAPER,  /* the published simulation: 100 taxa, 20 respond, b = 0.5, alpha = 10 */
    TXS_PRESET_TRIAL,  /* 30 subjects, half treated from step 6 of 12; none respond, no drift */
    TXS_PRESET_UNEVEN, /* the demo with a four-day course, and visits up to 32 days on */
} txs_preset;

typedef enum {
    TXS_HOST_NONE,
    TXS_HOST_NUMERIC,   /* z is standard normal */
    TXS_HOST_TWO_LEVEL, /* z is -1 at level "A" and 1 at level "B"; subjects alternate */
} txs_host_kind;

typedef enum {
    TXS_LINKS_NONE,
    TXS_LINKS_ALL,
    TXS_LINKS_CONTAINED, /* none leads from a responding taxon to one that does not respond */
} txs_links;

typedef enum {
    TXS_DOSE_ON_OFF,
    TXS_DOSE_PER_SUBJECT, /* uniform on [0, 2], held through the course */
    TXS_DOSE_PER_STEP,    /* the same, drawn again at each step of the course */
} txs_dose;

/* Indexed by their enums; they end with NULL. */
extern const char *const txs_preset_names[];
extern const char *const txs_host_kind_names[];
extern const char *const txs_links_names[];
extern const char *const txs_dose_names[];

typedef struct {
    /* The design. */
    size_t taxa;
    size_t subjects;
    size_t controls; /* the first subjects, who are never treated */
    size_t steps;
    size_t burn_in;     /* steps simulated before step 0 */
    size_t first_start; /* the first exposed step is uniform on first_start to last_start */
    size_t last_start;
    size_t min_length; /* of the course; with max_length 0 it lasts to the end */
    size_t max_length;
    txs_dose dose;
    /* Whether the only visits are step 0, the step before first_start, and 1, 2, 4, ... after it.
     */
    bool doubling_gaps;
    double missed;     /* the chance of losing a sample, other than a subject's first */
    size_t cage_size;  /* consecutive subjects who share a cage and a course; 1 for no cages */
    double cage_share; /* the share of the variance of noise and baselines that a cage shares */

    /* The response. */
    size_t responders;  /* the first taxa */
    double effect;      /* b: entries of B are uniform on [b, 2b], of either sign */
    size_t effect_lags; /* the number of matrices B and C, drawn independently */
    size_t min_delay;   /* the responders take the delays min_delay to max_delay in turn */
    size_t max_delay;
    bool upward;        /* whether all entries of B are positive */
    double threshold;   /* if positive, taxa see 1 for a dose above it, and 0 otherwise */
    double response_sd; /* a subject's response of a taxon is multiplied by N(1, sd) */
    txs_host_kind host;
    double host_share;  /* the share of the responders, the first ones, with a row of C */
    double host_effect; /* b for C */

    /* The community. */
    double persistence;
    txs_links links;
    size_t link_lags;     /* the number of matrices A */
    double link_strength; /* the spectral norm of each */
    double noise_sd;
    double alpha;       /* noise correlates as (1 + tree distance)^-alpha; 0 for independence */
    double noise_df;    /* above 2, noise is Student's t, of the same variance; 0 for normal */
    double taxon_sd;    /* of the taxa's means */
    double subject_sd;  /* of the personal baselines */
    double not_carried; /* the chance that a subject lacks a taxon throughout */
    double arm_sd;      /* of the offset of the treated arm, there from the start */
    double drift_sd;    /* of a step of each taxon's random walk, which all subjects share */

    /* The sequencing. */
    double min_depth; /* a sample's expected total is uniform on min_depth to max_depth */
    /* If 0, counts are not compositional: their mean is the abundance times a gamma baseline with
     * mean 10. */
    double max_depth;
    double treated_depth; /* multiplies the depth of exposed samples */
    double min_size;      /* a taxon's negative binomial size is uniform on min_size to max_size */
    double max_size;
    double detection_limit; /* the count that a denoiser reports half of the time; 0 keeps all */
    bool loads;             /* whether total loads are measured, with 10% error */
} txs_simulation;

txs_simulation txs_simulation_preset(txs_preset preset);

/* Adds a fault, named after the member, for each pair of settings that contradict each other. */
bool txs_simulation_check(const txs_simulation *settings, GError **error);

typedef struct {
    txs_simulation settings;
    uint64_t seed;
    double *means;       /* [taxon] */
    double *sizes;       /* [taxon] */
    double *arm_offsets; /* [taxon] */
    double *drift;       /* [step][taxon] */
    size_t num_links;    /* the matrices A; 0 without links */
    double *links;       /* [p][to][from] */
    size_t num_input_lags;
    double *inputs;      /* [q][taxon]: B, with the delays applied */
    double *host_inputs; /* [q][taxon]: C, likewise */
} txs_world;

/* The settings must pass txs_simulation_check. */
txs_world *txs_world_new(const txs_simulation *settings, uint64_t seed);
void txs_world_free(txs_world *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_world, txs_world_free)

/* Draws the world's study. Fails only when cancelled. */
txs_study *txs_world_study(const txs_world *world, txs_control control, GError **error);

/* The doses of a treatment from lag 0 on, set against no treatment. */
typedef struct {
    size_t horizon;
    const double *doses; /* [lag], or NULL for 1 throughout */
} txs_lagged_doses;

/* The true effect on the log abundance at z = 0, links included: [lag][taxon], which the caller
 * frees. It is exactly 0 where a taxon is not affected. */
double *txs_world_effects(const txs_world *world, txs_lagged_doses treatment);

/* What each unit of z adds to that effect, in the same form. */
double *txs_world_host_effects(const txs_world *world, txs_lagged_doses treatment);

/* The true mean effect on a model's scale, [lag][recipe's taxon], by Monte Carlo: `subjects` new
 * subjects are each simulated with and without the treatment, from step first_start on. They all
 * have the covariate `z`, or their own if it is NaN. */
double *txs_world_scaled_effects(const txs_world *world, const txs_recipe *recipe,
                                 txs_lagged_doses treatment, double z, size_t subjects,
                                 GError **error);

/* The index in the world of the simulated taxon with this id. */
size_t txs_simulated_taxon(const char *id);
