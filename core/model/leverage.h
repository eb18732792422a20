/* How much of each unit's own noise a fit takes up. That depends on the unit's rows of the axes
 * alone, so units with the same visits, courses and covariates share one pattern. */
#pragma once

#include "core/design/design.h"

typedef struct {
    size_t unit; /* the first that has it */
    size_t num_units;
    /* The directions among the rows that the fit leans on, and the leverage along each. */
    size_t count;
    double *directions; /* [direction][row] */
    double *leverages;
} txs_unit_pattern;

typedef struct {
    size_t num_patterns;
    txs_unit_pattern *patterns;
    size_t *of_unit; /* [unit]: its pattern */
} txs_leverages;

/* `axes` is [row][axis]. Clearing a zeroed one is safe, and so it is after a failure. */
bool txs_leverages_init(txs_leverages *leverages, const txs_design *design, const double *axes,
                        size_t rank, txs_control control, GError **error);
void txs_leverages_clear(txs_leverages *leverages);
