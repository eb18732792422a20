/* A course shorter or longer than any given has the after-curve of the nearest given one, scaled by
 * how far the response had come. */
#pragma once

#include "core/design/terms.h"

/* Adds `weight` times what that scaling changes to values[taxon]. */
void txs_curves_add_rescaling(const txs_terms *terms, const double *coefficients, size_t taxa,
                              const txs_courses *courses, const double *host, double time,
                              double weight, double *values);
