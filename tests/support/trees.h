/* Trees drawn by lot. */
#pragma once

#include "core/study/tree.h"

/* A tree over the first `tips` taxa. A `rough` one has polytomies and branches of no length. */
txs_tree *txs_test_tree(size_t tips, bool rough, uint64_t seed);
