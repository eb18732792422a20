/* Newick trees, with quoted labels and comments in square brackets. The labels of inner nodes, such
 * as their support, are passed over. */
#pragma once

#include "core/import/phylogeny.h"

/* Whether decoded text starts and ends as a tree does. */
bool txs_is_newick(GBytes *text);

bool txs_read_newick(txs_phylogeny *tree, GBytes *text, txs_control control, GError **error);
