/* A table with a row per sample, that holds its metadata beside its abundances. */
#pragma once

#include "core/import/layout.h"

typedef struct {
    bool *metadata; /* [column]; the caller frees it. NULL if the table is not of this kind. */
    size_t id;
    size_t time; /* where a sample has no id, `id` is its subject and this its time; else
                    TXS_NO_COLUMN */
} txs_mixed_columns;

/* `id` is the column that would hold the ids of any other table. */
txs_mixed_columns txs_find_mixed_columns(const txs_layout *layout, size_t id);

/* The column with a usual name for a time, or else for a visit; or TXS_NO_COLUMN. */
size_t txs_find_time_column(const txs_layout *layout);

/* Whether the request names this column. */
bool txs_is_stated_metadata(const txs_layout *layout, const char *name);
