/* A table with a row per sample, that holds its metadata beside its abundances. */
#pragma once

#include "core/import/formats/sample_key.h"

typedef struct {
    bool *metadata; /* [column]; the caller frees it. NULL if the table is not of this kind. */
    size_t id;
    txs_sample_key key; /* in place of `id`, where a sample has none */
} txs_mixed_columns;

/* `id` is the column that would hold the ids of any other table. */
txs_mixed_columns txs_find_mixed_columns(const txs_layout *layout, size_t id);

/* Whether the request names this column. */
bool txs_is_stated_metadata(const txs_layout *layout, const char *name);
