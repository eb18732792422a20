/* One sum of regression trees per taxon, grown by xgboost's gbtree.
 *
 * The trees are copied out of xgboost into plain arrays. Those are safe to read from any thread,
 * and unlike xgboost's own files they mean the same to every version of it. */
#pragma once

#include "core/model/boosted/sources.h"

typedef struct {
    size_t rounds;
    size_t max_depth;
    size_t bins;
    double eta;
    double min_child_weight;
    double lambda;
} txs_growth;

#define TXS_LEAF UINT32_MAX

/* A taxon's trees follow each other, each in preorder. A row whose feature, as a float, is below
 * a split's value goes on to the next node; any other row skips ahead. */
typedef struct {
    size_t taxa;
    size_t num_trees;   /* per taxon */
    double *means;      /* [taxon]: what its trees add to */
    size_t *roots;      /* [taxon][tree], then the number of nodes */
    uint32_t *features; /* [node], or TXS_LEAF */
    uint32_t *skips;    /* [node]: the distance to the second child */
    double *values;     /* [node]: a split's threshold, or a leaf's output */
} txs_forest;

/* Clearing is safe after a failure. */
bool txs_forest_grow(txs_forest *forest, const txs_rows *rows, const txs_sources *sources,
                     txs_growth growth, txs_control control, GError **error);
void txs_forest_clear(txs_forest *forest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_forest, txs_forest_clear)

/* Adds the output for `count` rows of `width` features to sums[row][taxon]. */
void txs_forest_add(const txs_forest *forest, const double *rows, size_t count, size_t width,
                    double *sums);
