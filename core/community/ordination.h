/* Principal coordinates of Bray-Curtis distances. A few hundred landmark samples define the axes,
 * and any sample is placed by its distances to them (de Silva and Tenenbaum 2004), so time and
 * memory grow with the samples, not with their pairs. */
#pragma once

#include "core/study/transform.h"

#define TXS_NUM_AXES 2
#define TXS_MOST_LANDMARKS 300

typedef struct {
    size_t count;
    float *shares;                  /* [column][landmark] */
    double *mean_squares;           /* [landmark]: of its distances to the landmarks */
    double *weights;                /* [axis][landmark] */
    double explained[TXS_NUM_AXES]; /* shares of the positive eigenvalues */
} txs_ordination;

/* `samples` is a list of size_t. Clearing a zeroed one is safe. */
txs_ordination txs_ordination_of(txs_sample_reader *reader, size_t num_columns,
                                 const GArray *samples, txs_control control, GError **error);
void txs_ordination_clear(txs_ordination *ordination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_ordination, txs_ordination_clear)

/* Places the sample that the reader has loaded. */
void txs_ordination_place(const txs_ordination *ordination, const txs_sample_reader *reader,
                          double axes[TXS_NUM_AXES]);
