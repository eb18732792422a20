/* Trajectories of chosen subjects under each scenario, from the curves that a selection uses.
 *
 * A subject goes on from its own level and wander at its origin. Its own courses end there, and the
 * scenario's begin. */
#pragma once

#include "core/select/analysis.h"
#include "core/select/claim.h"

/* Quartiles are across subjects; the bounds are for the mean. */
typedef struct {
    double mean;
    double median;
    double q25;
    double q75;
    double lower;
    double upper;
    double reference; /* of a difference: what the shift alone would give */
    double to_log2;   /* what turns a difference, less that, into a log2 fold change; or NaN */
    bool extrapolated;
} txs_summary;

typedef struct {
    size_t num_taxa;          /* those asked for */
    txs_summary *levels;      /* [reported time][scenario][taxon] */
    txs_summary *differences; /* likewise, each against its own reference */
    double *shifts;           /* [scenario][reported time] */
    double start;             /* the origin, if all subjects share it; else NaN */
    txs_claim claim;
} txs_trajectories;

/* Pointers are borrowed. */
typedef struct {
    const txs_analysis *analysis;
    GBytes *const *outputs; /* of its tasks */
    const txs_panel *panel; /* the subjects, off the grid */
    const double *origins;  /* [subject of the study]: a time, or INFINITY for the default */
    const GArray *taxa;     /* places in the recipe (size_t) */
    double confidence;
} txs_counterfactual;

/* Clearing is safe after a failure. */
bool txs_trajectories_init(txs_trajectories *trajectories, const txs_counterfactual *request,
                           txs_control control, GPtrArray *notices, GError **error);
void txs_trajectories_clear(txs_trajectories *trajectories);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_trajectories, txs_trajectories_clear)
