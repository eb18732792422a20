/* The bank of response shapes by which a taxon is tested for any response at all. Each is a
 * weighted sum of the effects at the times that the study shows: the best estimate of that shape's
 * height. */
#pragma once

#include "core/design/design.h"

/* `contrasts` holds a selection's effects at the design's times, [time][axis]. Returns a new
 * [shape][time] of weights, for the shapes that the design can tell apart. */
double *txs_shapes_weights(const txs_design *design, const double *contrasts, size_t rank,
                           size_t *count);

/* Combines p-values, [shape][taxon], into one per taxon. Shapes that other taxa show count more. */
void txs_shapes_combine(const double *p_values, size_t num_shapes, size_t num_taxa,
                        double *combined);
