/* A panel is a prepared study: filtered and transformed, with a series of visits per subject.
 *
 * Learners from lags need it on an even grid, whose step k lies at time k * step; samples that
 * share a step are then one visit. Off the grid, a series has no steps and no exposures. */
#pragma once

#include "core/study/study.h"

typedef enum {
    TXS_INTERPOLATE_LINEAR,
    TXS_INTERPOLATE_CONSTANT,
} txs_interpolation;

/* As far back as a model's intervention lags may reach. */
#define TXS_EARLIER_STEPS 24

/* One subject. */
typedef struct {
    size_t subject; /* its index in the study */
    size_t num_visits;
    long *steps;       /* [visit], ascending */
    double *times;     /* [visit]: the time of its last sample */
    size_t *samples;   /* [visit]: the index of that sample */
    double *abundance; /* [visit][taxon] */
    /* [step - steps[0]][intervention], for num_exposure_steps steps: past the last visit, up to
     * the last reading or scheduled change. */
    double *exposure;
    size_t num_exposure_steps;
    /* The same for the TXS_EARLIER_STEPS steps before the first visit, the latest first: a schedule
     * may have begun by then. May be NULL. */
    double *earlier_exposure;
    double *covariates; /* [column]: centred and scaled, one indicator per level but the first */
} txs_series;

typedef struct {
    bool continuous; /* false if it takes no values but 0 and 1 */
    double rest;     /* its value when a scenario leaves it out: off, or the median */
    double scale;    /* learners divide by this: 1, or twice the standard deviation */
    double min;
    double max;
} txs_input;

typedef struct {
    size_t num_taxa;
    size_t num_interventions;
    size_t num_covariates; /* encoded columns */
    txs_input *inputs;     /* [intervention] */
    double step;           /* 0 off the grid */
    double floor;          /* the scale's zero, or -INFINITY if it has none */
    txs_interpolation interpolation;
    size_t num_series;
    txs_series *series; /* by ascending subject; each has a visit */
} txs_panel;

void txs_series_clear(txs_series *series);
void txs_panel_free(txs_panel *panel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_panel, txs_panel_free)

/* The interventions at any step, borrowed; held at the nearest known value outside the series. */
const double *txs_series_exposure(const txs_panel *panel, const txs_series *series, long step);

/* The number of training targets: every visit but each subject's first. */
size_t txs_panel_num_rows(const txs_panel *panel);

/* The last visit before the first change of an on/off intervention; the middle one if the series
 * has no such change. The panel is on the grid. */
size_t txs_series_default_origin(const txs_panel *panel, const txs_series *series);
