/* The worlds in which networks are measured. */
#pragma once

#include "core/base/random.h"
#include "tests/calibration/foreign_links.h"

typedef struct {
    const char *name;
    /* What differs from the simulator's defaults; 0 keeps a default. */
    txs_ecosystem_settings changes;
    bool unlinked;
    foreign_settings foreign; /* or such a community, if it has taxa */
    /* Or a real study, whose taxa are each shuffled between subjects. */
    const char *real;
    bool keeps_loads; /* the reads are shuffled, and each sample's load stays with it */
    double least_power;
    double least_precision;
} link_world;

/* Ends with a world that has no name. */
extern const link_world link_worlds[];

/* One study of a world, with its truth. `real` is the world's real study, if it has one. */
void link_world_draw(const link_world *world, const txs_study *real, uint64_t seed,
                     txs_ecosystem *drawn);
