/* One repeat of a world: a study, the select job, and the scores of its result. Only the job's
 * spec and result are used, so the judge shares no code with the method. */
#pragma once

#include "tests/calibration/worlds.h"

enum {
    NUM_RATES = 3,
    OVERALL = MOST_TIMES, /* the list of taxa, after the lists at each time */
    NUM_LISTS
};
extern const double calibration_rates[NUM_RATES];

typedef struct {
    double false_share;
    double power;
} score;

/* Every member is a double, which is NaN where this repeat has nothing to say. */
typedef struct {
    score selected[NUM_RATES][NUM_LISTS];
    score mirror_selected[NUM_RATES][NUM_LISTS]; /* overall, it is the union of the others */
    /* The estimate less the truth, as a share of the full effect, over the responders. */
    double bias[MOST_TIMES];
    double tested[MOST_TIMES]; /* 1 if the time has any p-value, else 0 */
    double refused;
    double causal;
    /* Of the responders found at the highest rate, the shares said to have recovered, and said to
     * have done so while over half of their peak was left. */
    double recovered;
    double miscalled;
} repeat_scores;

/* `real` is the encoded reference study, for a world that has one. Unless `with_mirrors`, the job
 * makes the fewest splits that it can. A refusal is an error unless the world allows for one. */
bool run_repeat(const calibration_world *world, GBytes *real, uint64_t seed, bool with_mirrors,
                repeat_scores *scores, GError **error);

typedef struct {
    double mean;
    double error;
} average;

/* Over the repeats in which it is known, of the member that `first` points to in the first. */
average average_of(const double *first, size_t repeats);
