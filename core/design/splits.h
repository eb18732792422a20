/* Splits of the units into two halves that are alike in who got what, and when. */
#pragma once

#include "core/design/design.h"

typedef struct {
    size_t count;
    bool *first_halves; /* [split][unit] */
} txs_splits;

/* Up to `wanted` distinct splits; none with fewer than two exposed units. */
txs_splits txs_splits_of(const txs_design *design, size_t wanted, uint64_t seed);
void txs_splits_clear(txs_splits *splits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_splits, txs_splits_clear)
