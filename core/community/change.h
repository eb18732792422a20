/* The test of a change that is spread over many taxa: a permutation test on the units' changes from
 * baseline, with the taxa on a log scale. It does not depend on the distance
 * that was chosen, which a few abundant taxa may rule. */
#pragma once

#include "core/community/arrangements.h"
#include "core/community/visits.h"

typedef struct {
    GArray *contrasts; /* txs_unit_contrast: one for each time that can be tested */
    bool
        within; /* whether some set a subject's periods against each other, and not its baselines */
    bool cut;   /* whether a side was over the limit */
    txs_references references;
    size_t num_samples;
    size_t num_taxa;
    txs_entries *logs; /* [sample of the study] */
} txs_change_test;

/* Clearing a zeroed one is safe, and so it is after a failure. */
bool txs_change_test_init(txs_change_test *test, const txs_design *design, const txs_evened *evened,
                          const txs_sides *sides, const GArray *visits, size_t permutations,
                          txs_control control, GError **error);
void txs_change_test_clear(txs_change_test *test);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_change_test, txs_change_test_clear)

/* The number of statistics that each contrast has: one for each arrangement of each reference. */
size_t txs_change_test_width(const txs_change_test *test);

bool txs_change_test_run(const txs_change_test *test, size_t contrast, double *statistics,
                         txs_control control, GError **error);

/* From all contrasts' statistics. NaN if there are none. */
double txs_change_test_p(const txs_change_test *test, const double *const *statistics);
