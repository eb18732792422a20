/* The samples on either side of a comparison, and the plain calculation that its estimate is held
 * against: the change from baseline, less that of the controls at the same visit. */
#pragma once

#include "core/design/design.h"
#include "core/study/outcome.h"

typedef struct {
    size_t row;
    double weight;
} txs_weight;

typedef struct {
    GArray *treated; /* rows (size_t) */
    GArray *controls;
    GArray *weights;   /* txs_weight: of the plain change; none if no samples show it */
    bool well_sampled; /* whether each side that it has holds three units */
} txs_side_pair;

typedef struct {
    size_t count;
    txs_side_pair *at;    /* [reported time] */
    txs_side_pair before; /* those subjects' last baselines, without weights */
} txs_sides;

/* For a scenario and the one that it is against, from the rows at which the outcome has values.
 * Clearing a zeroed one is safe. */
bool txs_sides_init(txs_sides *sides, const txs_design *design, const txs_outcome *outcome,
                    size_t scenario, txs_control control, GError **error);
void txs_sides_clear(txs_sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_sides, txs_sides_clear)

/* Which side of the moderator a member is on: 0, 1, or -1 for neither. A number's sides are those
 * of its mean among the exposed. Returns a new [member]. */
int *txs_moderator_sides(const txs_design *design);
