/* Trials in continuous time, with a known truth. For each participant, visit and taxon,
 *
 *   log abundance = taxon's level + personal level + drift(t) + wander(t) + noise
 *                   + effect * (the sum of the responses to the participant's courses)
 *
 * and reads are Poisson, in proportion to the abundances. Make a trial, enrol its participants,
 * then draw its study. Taxa are named as in simulate.h. */
#pragma once

#include "core/base/control.h"
#include "core/study/study.h"

#define TXS_TRIAL_INTERVENTIONS 2
/* "treatment", then "treatment2". */
extern const char *const txs_trial_intervention_names[TXS_TRIAL_INTERVENTIONS];

typedef enum {
    TXS_RESPONSE_RELAXING, /* nears 1 with the time constant `rise`, and then 0 with `fall` */
    TXS_RESPONSE_ADAPTING, /* is 1 at `rise` after the start, and fades though the course goes on */
    TXS_RESPONSE_LASTING,  /* is 1 from the start on, for ever */
} txs_response_kind;

typedef struct {
    txs_response_kind kind;
    double rise;
    double fall;
    double delay;
    double least_dose; /* if above 0, doses from it on have the full effect, and others none */
} txs_response;

/* Covers the times after `start`, up to and including `end`. */
typedef struct {
    double start;
    double end;
    double dose;
    size_t intervention;
} txs_planned_course;

/* The share of the full effect that a course has at a time. It grows in step with the dose,
 * unless there is a least one. */
double txs_response_at(txs_response response, txs_planned_course course, double time);

#define TXS_PROFILE_QUANTILES 256

/* Taxa as real samples show them. A taxon's personal level, wander and noise add up to a standard
 * normal score, and a sample has the amount at that score's quantile. */
typedef struct {
    double *prevalences; /* [taxon] */
    double *log_amounts; /* [taxon][quantile], ascending; -INFINITY where it is not detected */
    double *within;      /* [taxon]: the share of the score's variance that lies within subjects */
    double *not_carried; /* [taxon]: the share of the subjects that lack it; the rest have those
                            amounts */
    double wander;       /* the share of that which is wander */
    /* A sample's usual smallest amount, or 0 if no taxon is ever missed. An amount that falls to
     * near it may be lost. */
    double smallest;
} txs_profile;

size_t txs_profile_quantile(double score);

typedef struct {
    size_t taxa;
    /* Borrowed, or NULL. It takes the place of the standard deviations of levels, wander and noise,
     * and of the sequencing. Taxa are then ranked by their prevalence. */
    const txs_profile *profile;

    /* The response. Responders are drawn from the taxa ranked first_rank to end_rank - 1 by their
     * level, where the most abundant has rank 0. */
    txs_response response;
    size_t responders[TXS_TRIAL_INTERVENTIONS];
    size_t first_rank;
    size_t end_rank;
    double effect;        /* on the log abundance, at the full response */
    double effect_spread; /* each responder's is `effect` times 1 - spread to 1 + spread */
    int direction;        /* 1 if all rise, -1 if all fall, 0 for either */
    /* Whether the first taxon is given: it is about 1% of the reads while the response is over a
     * half, and absent otherwise. */
    bool probiotic;

    /* The noise. Each taxon's three standard deviations lie between these and twice these. */
    double personal_sd;
    double wander_sd;
    double noise_sd;
    /* Each participant's taxon has its wander and noise multiplied by a log-normal number with this
     * spread. Their variance stays the same, so most series are calmer and a few are erratic. */
    double volatility_sd;
    double level_sd;    /* between taxa */
    bool commoner_half; /* whether the taxa are those above a community's median level */
    double memory;      /* the time in which the wander's correlation falls to 1 / e */
    size_t factors;     /* wanders that move many taxa at once */
    double loading_sd;  /* of a taxon's weight on each factor */
    double drift_sd;    /* over the whole study, of a random walk that all participants share */
    double day_sd;      /* of what the samples of one time share besides */

    /* Participants share a cage in the order of their enrolment, and cage mates need the same
     * visits. A size of 0 or 1 means no cages. */
    size_t cage_size;
    double cage_share; /* of the variance of personal levels, wander and noise */

    /* The sequencing. */
    double missed;          /* the chance that a sample, other than the first, has no reads */
    double not_carried;     /* the chance that a participant lacks a taxon throughout */
    double carriage_spread; /* a taxon's own chance is uniform on not_carried ± this */
    double dropout;         /* the chance that a sample misses a taxon */
    double min_depth;       /* a sample's expected total is uniform on min_depth to max_depth */
    double max_depth;
    double detection_limit; /* the count that a denoiser reports half of the time; 0 keeps all */

    /* Whether the study gives each sample's dose, in place of a schedule. */
    bool as_columns;
} txs_trial_settings;

/* A gut community of 150 taxa, none of which responds, with time in days. */
txs_trial_settings txs_trial_defaults(void);

typedef struct {
    GArray *visits;  /* double; at least one, ascending */
    GArray *courses; /* txs_planned_course, by start */
    double gain;     /* multiplies this participant's response */
    double *offsets; /* [visit][taxon], added to the log abundance; owned, or NULL */
} txs_participant;

typedef struct {
    txs_trial_settings settings;
    uint64_t seed;
    double *levels;                           /* [taxon] */
    double *effects[TXS_TRIAL_INTERVENTIONS]; /* [taxon]; exactly 0 unless it responds */
    GPtrArray *participants;                  /* txs_participant * */
} txs_trial;

/* The ranks must hold the responders, and lie within the taxa. */
txs_trial *txs_trial_new(const txs_trial_settings *settings, uint64_t seed);
void txs_trial_free(txs_trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_trial, txs_trial_free)

/* Adds a participant with a gain of 1, and no visits or courses yet. The trial owns it. */
txs_participant *txs_trial_enrol(txs_trial *trial);

/* Has a subject per participant and a sample per visit, in their order. It has the second
 * intervention only if somebody is given that. */
txs_study *txs_trial_study(const txs_trial *trial);
/* The same, or NULL once it is cancelled. */
txs_study *txs_trial_draw(const txs_trial *trial, txs_control control, GError **error);

/* The same study before any reads are drawn, with room for them. */
txs_study *txs_trial_lay_out(const txs_trial *trial);
