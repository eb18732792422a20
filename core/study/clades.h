/* Groups of taxa that nest, as a list of parents: each comes after its children. */
#pragma once

#include "core/base/record.h"

#define TXS_NO_PARENT UINT32_MAX

/* `places` gives each of `count` groups its place among the kept ones, or TXS_NO_PARENT. Returns
 * the nearest kept ancestors of those, in a new [place], and points each other group at its own. */
uint32_t *txs_clades_keep(const uint32_t *parents, size_t count, uint32_t *places, size_t num_kept);

/* The next group to hold whatever `group` holds. `parents` may be NULL, for groups that do not
 * nest. */
static inline uint32_t txs_clade_above(const uint32_t *parents, uint32_t group)
{
    return parents != NULL ? parents[group] : TXS_NO_PARENT;
}

/* A record's field "parents", checked. */
uint32_t *txs_parents_read(txs_reader *reader, size_t count);
