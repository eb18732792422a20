/* Where a subject stands at an origin: its level and wander, and the courses that it has had. */
#pragma once

#include "core/design/design.h"
#include "core/model/noise.h"

typedef struct {
    const txs_series *series; /* borrowed */
    size_t num_taxa;
    double origin;
    double last_visit;
    double memory;
    /* What the visits up to the origin give for the level, and then for the wander at the last of
     * them: as values, [2][taxon], and as the terms that are to be taken from those, [2][term]. */
    double *values;
    double *terms;
    GPtrArray *courses;     /* [intervention], ended at the origin unless they are kept */
    txs_interventions kept; /* the background, which goes on under every scenario */
} txs_origin_state;

/* A new list with one txs_origin_state * per series. `origins` is by subject of the study. INFINITY
 * stands for the start of the subject's first course; without one, for the usual start of the
 * others', or else for the middle visit. */
GPtrArray *txs_origin_states_new(const txs_design *design, txs_noise noise, const txs_panel *panel,
                                 const double *origins);

/* The subject's own courses and then a scenario's, in the study's time: a new list of lists. */
GPtrArray *txs_origin_state_courses(const txs_origin_state *state, const txs_courses *scenario,
                                    size_t count);

/* The subject's values at a time after the origin are what this adds to `values`, plus the terms
 * that it adds to `row` times their coefficients. Returns whether the study shows such courses. */
bool txs_origin_state_write(const txs_origin_state *state, const txs_terms *terms,
                            const txs_courses *courses, const double *host, double time,
                            double *row, double *values);
