/* The samples that stand on the two sides of a question at each visit, the baselines included. */
#pragma once

#include "core/community/comparison.h"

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

/* The samples of a visit with two sides, as a comparison of each unit's means. */
txs_comparison txs_visit_comparison(const txs_visit *visit, const txs_design *design,
                                    const txs_evened *evened, txs_allowance allowance,
                                    txs_control control, GError **error);

/* Whether only the samples of one occasion are set against each other. */
bool txs_compares_by_occasion(const txs_design *design);

/* The design's sides, from the rows with a sample that reaches the even depth. All of a crossover's
 * periods count: without an effect nothing lingers, so that cannot make a test too bold. */
bool txs_deep_sides_init(txs_sides *sides, const txs_design *design, const txs_evened *evened,
                         txs_control control, GError **error);
