/* Groups of taxa that nest, as a list of parents: each comes after its children. */
#pragma once

#include "core/base/record.h"

#define TXS_NO_PARENT UINT32_MAX

/* `places` gives each of `count` groups its place among the kept ones, or TXS_NO_PARENT. Returns the
 * nearest kept ancestors of those, in a new [place], and points each other group at its own. */
uint32_t *txs_clades_keep(const uint32_t *parents, size_t count, uint32_t *places, size_t num_kept);

/* A record's field "parents", checked. */
uint32_t *txs_parents_read(txs_reader *reader, size_t count);
