/* The bank of response shapes by which a taxon is tested for any response at all. Each is a
 * weighted sum of the effects at the times that the study shows: the best estimate of that shape's
 * height. */
#pragma once

#include "core/design/design.h"

/* `by_time` holds a selection's contrasts at the design's times, [time][axis]. For each shape that
 * the design can tell from the others, appends its contrast, [axis], and how it weighs the times.
 * The last ones are late bumps, whose number it returns. */
size_t txs_shapes_append(const txs_design *design, const txs_span *axes, const double *by_time,
                         GArray *contrasts, GArray *weights);

/* Combines p-values, [shape][taxon], into one per taxon. Shapes that other taxa show count more. */
void txs_shapes_combine(const double *p_values, size_t num_shapes, size_t num_bumps,
                        size_t num_taxa, double *combined);
