/* Each time as the peak of a taxon's headline. The largest of several noisy times is too large, so
 * each time's size is drawn towards the shapes that fit them all. */
#pragma once

#include "core/select/census.h"
#include "core/select/effects.h"
#include "core/select/shapes.h"

/* One taxon at one time. It holds doubles only. */
typedef struct {
    double size; /* net of the reference */
    double se;
    double to_log2;  /* what turns an effect into a log2 fold change, or NaN */
    double bounded;  /* 1 or -1 if it appears or is lost, so that has a bound on one side; else 0 */
    double priority; /* of the time as the peak, before its size counts; 0 if it has no test */
    txs_occurrence occurrence;
    double unadjusted; /* the effect without adjusting for any column; NaN if none was */
} txs_peak_candidate;

/* All is borrowed. The contrasts of the effects are the reported times, and then the shapes. */
typedef struct {
    const txs_curves *curves;
    txs_effects *effects;
    const txs_shapes *shapes;
    const txs_census *census;
    const double *best_p; /* [shape][taxon]: the lesser of its p-values on either scale */
} txs_peak_source;

/* Whether a shape's height on the common scale bears out one of this sign on another. */
bool txs_shape_bears_out(txs_peak_source source, size_t shape, size_t taxon, double height);

/* Raises the p-values of what the samples cannot show, such as a rise of a taxon that is absent. */
void txs_withdraw_implausible(txs_peak_source source);

/* Writes the taxon's candidate at each reported time, `stride` apart. `weights` are the shapes'.
 * Returns whether any time bears it out. */
bool txs_peak_candidates(txs_peak_source source, size_t taxon, const double *weights,
                         txs_peak_candidate *candidates, size_t stride);
