/* The samples that stand on the two sides of a question at each visit, the baselines included. */
#pragma once

#include "core/community/unit_contrast.h"

typedef struct {
    double time; /* of the scenarios; at most 0 for a baseline */
    bool baseline;
    bool own_control; /* whether, for want of controls, the other side is the subjects' baselines */
    bool cut;         /* whether a side was over the limit */
    GArray *rows[2];  /* size_t, for TXS_CONTROL and TXS_TREATED; none if either side has none */
} txs_visit;

/* A list of txs_visit: the baselines, and then the reported times. It is empty for an input that
 * varies continuously, which makes no sides. */
GArray *txs_visits_of(const txs_design *design, const txs_evened *evened, const txs_sides *sides);

/* A new list of txs_weight, which sets the mean of each unit's treated rows against its controls'.
 */
GArray *txs_visit_weights(const txs_visit *visit, const txs_design *design);

/* The same from the subjects who are on both sides, as in a crossover; NULL unless most are. */
GArray *txs_visit_weights_within(const txs_visit *visit, const txs_design *design);

/* Whose baselines a row is set against: its member's or, where that carries the series, its unit's.
 */
size_t txs_row_owner(const txs_design *design, size_t row);

/* Whether only the samples of one occasion are set against each other. */
bool txs_compares_by_occasion(const txs_design *design);

/* The design's sides, from the rows with a sample that reaches the even depth. All of a crossover's
 * periods count: a treatment without effect leaves nothing behind, so no test gets too bold. */
bool txs_deep_sides_init(txs_sides *sides, const txs_design *design, const txs_evened *evened,
                         txs_control control, GError **error);
