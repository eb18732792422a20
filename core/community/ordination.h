/* Principal coordinates. A few hundred landmark samples define the axes, and any sample is placed
 * by its distances to them (de Silva and Tenenbaum 2004), so time and memory grow with the samples,
 * not with their pairs. */
#pragma once

#include "core/community/distances.h"

#define TXS_NUM_AXES 2
#define TXS_MOST_LANDMARKS 300

typedef struct {
    size_t num_landmarks;
    double explained[TXS_NUM_AXES]; /* shares of the positive eigenvalues */
    double *axes;                   /* [sample of the study][axis] */
    /* [sample of the study]: its mean squared distance to the landmarks; NaN unless it is deep. */
    double *remoteness;
} txs_ordination;

/* Clearing a zeroed one is safe, and so it is after a failure. */
bool txs_ordination_init(txs_ordination *ordination, txs_space space, txs_control control,
                         GError **error);
void txs_ordination_clear(txs_ordination *ordination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_ordination, txs_ordination_clear)
