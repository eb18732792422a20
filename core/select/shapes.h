/* The bank of response shapes by which a taxon is tested for any response at all. Each is a
 * weighted sum of the effects at the times that the study shows: the best estimate of that shape's
 * height. */
#pragma once

#include "core/model/curves.h"

typedef struct {
    size_t count;
    size_t num_bumps;  /* the last of them, which are short and late */
    double *variances; /* [shape]: of its height under the model, in units of the noise */
    double *contrasts; /* [shape][axis] */
    double *weights;   /* [shape][time of the design] */
    double *values;    /* likewise: the shape itself, whose height is 1 */
} txs_shapes;

/* Those that the design can tell apart. `by_time` holds a selection's contrasts at the design's
 * times, [time][axis], of which those marked `tested` count. */
txs_shapes txs_shapes_of(const txs_curves *curves, const double *by_time, const bool *tested);
void txs_shapes_clear(txs_shapes *shapes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_shapes, txs_shapes_clear)

/* Combines p-values, [test][taxon], into one per taxon. There is a test per shape, or two if it is
 * `doubled` on the own scale. Tests that other taxa pass count more; `taxon_weights` gets by how
 * much each shape does, [taxon][shape]. */
void txs_shapes_combine(const txs_shapes *shapes, const double *p_values, bool doubled,
                        size_t num_taxa, double *combined, double *taxon_weights);
