/* A weighted sum of samples, such as the treated's less the controls', split into one part for each
 * independent unit. A permutation test turns units' parts round, which puts them on the other side.
 */
#pragma once

#include "core/community/evened.h"
#include "core/design/sides.h"

typedef struct {
    size_t sample;
    size_t row; /* of the design */
    size_t part;
    double weight;
} txs_sample_weight;

typedef struct {
    size_t unit;
    size_t block;
    /* 1 or -1, as its latest sample counts. That is its arm, or in a crossover its sequence. */
    int8_t side;
} txs_part;

typedef struct {
    GArray *parts;   /* txs_part, by unit */
    GArray *weights; /* txs_sample_weight, by part. A part's larger side sums to 1. */
    /* What the visits, blocks and batches could put in the parts: orthonormal [axis][part]. */
    size_t rank;
    double *nuisance;
    bool testable; /* whether something is left beside that, and rests on more than one unit */
} txs_unit_contrast;

/* What a contrast allows for. Each takes in those before it. */
typedef enum {
    TXS_ALLOW_LAYOUT, /* the visits and blocks */
    TXS_ALLOW_MODEL,  /* all that the model has beside the question */
    TXS_ALLOW_SHARED, /* the response that a moderator's sides share, for weights that compare them
                       */
} txs_nuisance_level;

/* `weights` is a list of txs_weight, which gets sorted. Clearing a zeroed one is safe. */
txs_unit_contrast txs_unit_contrast_of(const txs_design *design, const txs_evened *evened,
                                       GArray *weights, txs_nuisance_level allowance,
                                       txs_control control, GError **error);
void txs_unit_contrast_clear(txs_unit_contrast *contrast);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_unit_contrast, txs_unit_contrast_clear)

/* Takes the nuisance out of `count` series, [series][part]. */
void txs_unit_contrast_adjust(const txs_unit_contrast *contrast, double *series, size_t count);

/* A new [part]: what the nuisance leaves of a difference that all parts show alike. */
double *txs_unit_contrast_signal(const txs_unit_contrast *contrast);

/* A new [part]: the share of its own noise that the nuisance leaves it. */
double *txs_unit_contrast_shares_left(const txs_unit_contrast *contrast);

/* Time and memory grow with the square of the samples that are compared, so a side has a limit. */
#define TXS_MOST_PER_SIDE 1000

/* A new list of the distinct rows (size_t), ascending. Past the limit, subjects are drawn by a lot
 * that is the same at every visit, and *cut is set. */
GArray *txs_rows_within_limit(const txs_design *design, const GArray *rows, bool *cut);
