/* A world's study, with what is true in it. */
#pragma once

#include "tests/calibration/worlds.h"

typedef struct {
    txs_study *study;
    size_t num_times;
    /* [time][taxon of the study], exactly 0 where there is no effect; NULL for a real study that
     * has none. */
    double *effects;       /* on the log abundance */
    double *share_effects; /* on the log share, in a compositional world */
    double *full;          /* [taxon] the effect at its fullest */
} known_study;

/* `real` is the encoded reference study, for a world that has one. */
known_study draw_known_study(const calibration_world *world, GBytes *real, uint64_t seed);
void known_study_clear(known_study *known);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(known_study, known_study_clear)

/* A taxon's value of largest size in a table [time][taxon]. */
double peak_of(const known_study *known, const double *table, size_t taxon);

/* The simulator's world for a preset and members that change it. */
txs_world *make_world(txs_preset preset, const char *members, uint64_t seed);
