/* One taxon's regression: its change in each interval, on all that could explain it but a link.
 *
 * The terms are a level per subject, its own abundance, the doses and the community's factors. Rows
 * are weighted by their noise. */
#pragma once

#include "core/network/background.h"
#include "core/network/projection.h"

typedef struct {
    const txs_background *background; /* borrowed */
    size_t taxon;
    double *weights; /* [interval]: one over the noise's standard deviation */
    double *felt;    /* [interval]: the weight, times how far a steady push moves the taxon */
    double *levels;  /* [interval]: each subject's level as a unit vector */
    size_t rank;
    size_t num_own_axes; /* the first ones, which need nothing of an interval but its start */
    double *axes;        /* [axis][interval], orthonormal: they span the terms but the levels */
    double df;
    /* Each source's felt abundance, with zeros for the target, and then the change. They are
     * weighted, and free of the terms but those of txs_target_guard. */
    double *columns;
    double column_df;
    txs_projection guard; /* takes out all the terms, after txs_target_guard */
} txs_target;

txs_target txs_target_of(const txs_background *background, size_t taxon);
void txs_target_clear(txs_target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_target, txs_target_clear)

/* Adds the terms that subjects share: days, batches and response curves. Returns what they all
 * leave of the weighted change, in a new array. */
double *txs_target_guard(txs_target *target);

/* Samples which sources act on the target, and writes each one's chance and mean strength.
 * `withheld` is a part of the sources' columns that must not be used, or NULL. */
void txs_target_sample(const txs_target *target, const double *withheld, size_t sweeps,
                       double *chances, double *strengths);

/* Writes the errors of a forecast from each interval's start, by sources of these strengths. */
void txs_target_innovations(const txs_target *target, const double *strengths, double *innovations);
