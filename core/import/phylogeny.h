/* A tree as its file has it. Node 0 is the root, and each parent comes before its children. */
#pragma once

#include "core/import/upload.h"

typedef struct {
    const char *name;  /* borrowed from the upload */
    GArray *parents;   /* uint32_t */
    GArray *lengths;   /* double; NaN where there is none */
    GPtrArray *tips;   /* their labels, in the order of the file */
    GArray *tip_nodes; /* uint32_t */
    size_t max_nodes;
    GStringChunk *store;
} txs_phylogeny;

txs_phylogeny *txs_phylogeny_new(const char *name, const txs_read_options *options);
void txs_phylogeny_free(txs_phylogeny *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_phylogeny, txs_phylogeny_free)

/* Adds a node, which is then the last. False past the limit. */
bool txs_phylogeny_add(txs_phylogeny *tree, uint32_t parent, double length, GError **error);

/* Says that the last node is a tip. The label is copied. */
void txs_phylogeny_name_tip(txs_phylogeny *tree, const char *label);
