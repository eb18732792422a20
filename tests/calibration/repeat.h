/* One repeat of a world: a study, a selection by the code of the select job, and its scores. */
#pragma once

#include "api/analysis/selection.h"
#include "tests/calibration/worlds.h"

enum {
    NUM_RATES = 3,
    NUM_LAGS = 4,
    OVERALL = NUM_LAGS, /* the list of taxa, after the lists per lag */
    NUM_LISTS
};
extern const double calibration_rates[NUM_RATES];

typedef enum {
    OUR_RULE,
    MIRROR_RULE, /* its overall list is the union of those per lag */
    T_TEST,      /* exposed against unexposed samples; it has only an overall list */
    NUM_RULES,
} rule;

typedef struct {
    double false_share;
    double power; /* NaN if no taxon is affected */
} score;

typedef struct {
    score of[NUM_RATES][NUM_RULES][NUM_LISTS];
} repeat_scores;

/* `placebo` is the encoded reference study, for a world that has one. */
bool run_repeat(const calibration_world *world, GBytes *placebo, uint64_t seed,
                repeat_scores *scores, GError **error);

/* A JSON object from members written in single quotes. */
json_t *parse_members(const char *members);

/* The simulator's world for a preset and members that change it. */
txs_world *make_world(txs_preset preset, const char *members, uint64_t seed);
