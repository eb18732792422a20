/* The phylogeny of a study's taxa, as arrays in postorder: every node comes after all that lie
 * below it, and the root is last. So one pass from 0 sums anything up the tree.
 *
 * Every tip is a taxon of the study, but a taxon may lack a tip. A node may have any number of
 * children, and only the root may have just one. Lengths are finite, and may be zero. */
#pragma once

#include "core/base/record.h"

/* The parent of the root, and the taxon of a node that is no tip. */
#define TXS_TREE_NONE UINT32_MAX

typedef struct {
    size_t num_nodes;
    uint32_t *parents; /* [node], greater than the node */
    double *lengths;   /* [node] of the branch above it; 0 at the root */
    uint32_t *taxa;    /* [node] */
} txs_tree;

/* The part of a larger tree that joins its taxa to its root, with the same distances. In `whole`,
 * each parent comes before its children, and each taxon stands at one tip at most. Children are put
 * in the order of their first taxa. NULL if no tip is a taxon. */
txs_tree *txs_tree_prune(const txs_tree *whole);
void txs_tree_free(txs_tree *tree);

/* For each of the study's taxa, whether it has a tip. The caller frees it. */
bool *txs_tree_find_tips(const txs_tree *tree, size_t num_taxa);

/* As fields of the study's record. Reading gives NULL if there is none, and checks every index. */
void txs_tree_put(GVariantDict *record, const txs_tree *tree);
txs_tree *txs_tree_read(txs_reader *reader, size_t num_taxa);
