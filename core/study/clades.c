#include "core/study/clades.h"

uint32_t *txs_clades_keep(const uint32_t *parents, size_t count, uint32_t *places, size_t num_kept)
{
    uint32_t *kept = g_new(uint32_t, num_kept + 1);
    for (size_t g = count; g-- > 0;) {
        uint32_t above = parents[g] != TXS_NO_PARENT ? places[parents[g]] : TXS_NO_PARENT;
        *(places[g] != TXS_NO_PARENT ? &kept[places[g]] : &places[g]) = above;
    }
    return kept;
}

uint32_t *txs_parents_read(txs_reader *reader, size_t count)
{
    uint32_t *parents = txs_reader_indices(reader, "parents", count);
    for (size_t j = 0; j < count && !reader->damaged; j++) {
        reader->damaged = parents[j] != TXS_NO_PARENT && (parents[j] <= j || parents[j] >= count);
    }
    return parents;
}
