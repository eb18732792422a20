/* Who is sampled and treated when in a simulated trial, and what else goes on in it. */
#pragma once

#include "core/base/random.h"
#include "core/simulate/trial.h"

typedef struct {
    size_t count;
    const double *values; /* or NULL, for even steps */
    double first;
    double step;
} numbers;

#define LIST(...)                                                                                  \
    {                                                                                              \
        .count = sizeof((double[]){__VA_ARGS__}) / sizeof(double), .values = (const double[])      \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define EVERY(gap, from, to)                                                                       \
    {                                                                                              \
        .count = ((to) - (from)) / (gap) + 1, .first = (from), .step = (gap)                       \
    }

/* Starts again from the first past the end. */
double number_at(numbers list, size_t index);

typedef enum {
    ARMS,       /* each treated subject draws one of the starts and lengths */
    CROSSOVER,  /* subjects take the two starts in turn */
    COHORT,     /* ten visits and a course on days of one's own, within a year */
    INFANTS,    /* routine visits, and extra ones around a course at the child's own age */
    CONTINUOUS, /* an input that wanders between 0 and 2 */
} plan_kind;

typedef struct {
    plan_kind kind;
    size_t subjects;
    size_t treated; /* the first ones */
    numbers visits;
    numbers starts;
    numbers lengths;       /* the first is the one asked about */
    numbers doses;         /* taken in turn, with a median of 1; none for 1 */
    numbers second_after;  /* from start to start of a second course, taken in turn; or none */
    bool active_control;   /* whether the second intervention is given where the first is not */
    int slip;              /* the most days by which a visit well after the start may move */
    double treated_late;   /* the days by which those visits come later in the treated */
    double missed;         /* the chance of missing a visit other than the first */
    double controls_until; /* if not 0, the last day on which controls come, ... */
    size_t staying;        /* ... but for so many */
} trial_plan;

// NOLINTBEGIN(bugprone-macro-parentheses): an initialiser in braces takes none
#define ARMS_OF(count, given, days, start, end)                                                    \
    .subjects = (count), .treated = (given), .visits = days, .starts = LIST(start),                \
    .lengths = LIST((end) - (start))
// NOLINTEND(bugprone-macro-parentheses)

typedef enum {
    NOBODY_LEAVES,
    TREATED_LEAVE_MORE,
    ILL_LEAVE,
    ILL_CONTROLS_LEAVE,
} leaving_rule;

/* Sizes are standard deviations across taxa, on the log scale. Illness is a wander of each
 * subject's own, which moves three taxa in ten. */
typedef struct {
    double arm_gap;  /* between the arms, from the start */
    double maturing; /* the change from birth to adulthood, steepest in the first months */
    bool aligned;    /* whether time counts from each subject's course */
    bool indicated;  /* whether the course starts at the first visit that finds a subject ill */
    leaving_rule leaving;
    double unresponsive; /* the chance of not responding; the others make up for it */
    double cages;        /* what four cage mates share at a visit */
    double batch;        /* between two batches, the second of which has most exposed samples */
    bool hosts;          /* whether subjects are of the hosts A and B in turn, ... */
    double interaction;  /* ... whose responses differ by this share of the effect, ... */
    double hosts_drift;  /* ... and who drift so far apart over the study, treated or not */
    size_t blocks;       /* that differ throughout, and take so many subjects ... */
    size_t block_run;    /* ... each in turn */
    double volatility;   /* further noise at each visit of the treated, ... */
    double swings;       /* ... or the same along one direction, ... */
    bool made_volatile;  /* ... and whether that begins only with their course */
} trial_strains;

/* Enrols the plan's subjects in the trial, and draws its study. */
txs_study *run_trial(txs_trial *trial, const trial_plan *plan, const trial_strains *strains);

/* The share of the full effect that the plan's own question has, at a time since its start. */
double planned_response(const trial_plan *plan, txs_response response, double time);
