/* The worlds in which a community's tests must hold their size, or reach a power. */
#pragma once

#include "tests/calibration/worlds.h"
#include "tests/support/drawn.h"

typedef enum {
    RICHNESS,
    SHANNON,
    FROM_BASELINE,
    LOAD,
    FAITH,
    OVERALL,
    CHANGE,
    SEPARATION, /* at the first visit after the start, like the dispersion */
    ANY_VISIT,
    DISPERSION,
    PRESENCE,
    NUM_COLUMNS,
} community_column;

#define COLUMN(name) (1U << (name))

typedef struct {
    calibration_world world; /* its `select` holds more members of the spec */
    /* Or else a design of this kind, drawn by lot for each study. */
    bool drawn;
    txs_drawn_kind kind;
    const char *distance; /* or NULL */
    unsigned differing;   /* the columns whose null hypothesis is false */
    unsigned may_lack;    /* those that the design cannot always test */
    double least_power[NUM_COLUMNS];
} community_world;

/* Ends with a row without a name. */
extern const community_world community_worlds[];

/* It has a tree. */
txs_study *draw_community(const community_world *world, uint64_t seed);
