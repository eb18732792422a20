/* The trees of the R package ape: a matrix of edges between numbered nodes, the tips first. */
#pragma once

#include "core/import/phylogeny.h"
#include "core/import/r/parts.h"

bool txs_read_phylo(txs_phylogeny *tree, const txs_r_part *part, GError **error);
