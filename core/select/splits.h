/* Splits of the independent units (subjects, or their cages) into two halves. */
#pragma once

#include "core/study/prepare.h"

/* Pointers are borrowed. */
typedef struct {
    const txs_study *study;
    const txs_prepared *prepared;
    const bool *contrast;       /* [intervention], or NULL for all */
    const txs_covariate *group; /* or NULL */
    const double *sides;        /* [series], as in txs_experiment; or NULL */
    size_t wanted;
    uint64_t seed;
} txs_split_request;

typedef struct {
    size_t num_exposed; /* units */
    size_t num_unexposed;
    /* The units that an effect rests on: the exposed ones, or the smaller of a moderator's groups
     * among them. With fewer than two there are no splits. */
    size_t num_informative;
    size_t count;
    bool *halves;              /* [split][half][series] */
    double first_share;        /* of the informative units, in the first half */
    double degrees_of_freedom; /* of a variance estimated from the halves' differences */
} txs_splits;

txs_splits *txs_splits_new(const txs_split_request *request);
void txs_splits_free(txs_splits *splits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_splits, txs_splits_free)

/* The standard error of a mean over all units, from the mean squared difference of its halves. */
double txs_split_standard_error(double first_share, double mean_squared_difference);

/* Both halves share a drift that is too weak to get time terms, so it is missing from their
 * difference. This is the factor that puts it back; a drift builds up, so it grows with the lag. */
double txs_drift_inflation(double drift, size_t lag);
