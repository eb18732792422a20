/* Where the table lies in a file: its header, below any titles and comments, and its rows. */
#pragma once

#include "core/import/source.h"

typedef struct {
    const txs_source *source; /* borrowed */
    size_t width;
    const char **names;  /* [width]; "" where the header has none */
    bool *categorical;   /* [width], as a QIIME 2 types row declares */
    bool marked;         /* whether the header starts with # */
    bool typed;          /* whether there is a QIIME 2 types row */
    GArray *first_rows;  /* txs_row: some of the data, for guesses */
    size_t header_index; /* among the rows that hold anything */
    size_t header_number;
    GPtrArray *titles; /* the first cell of each row above the header, but for comments */
    GStringChunk *store;
    GPtrArray *cell_lists;
} txs_layout;

txs_layout *txs_layout_find(const txs_source *source, txs_control control, GError **error);
void txs_layout_free(txs_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_layout, txs_layout_free)

/* Hands over the data rows; they may be shorter than the header. Longer ones are faults. */
bool txs_layout_scan(const txs_layout *layout, txs_row_handler handler, void *context,
                     txs_control control, GError **error);

/* Accounts for the titles that were skipped, and for the choice of a sheet. */
void txs_layout_note(const txs_layout *layout, GPtrArray *notices);

/* How many of a column's first cells are numbers, and how many are other text. */
typedef struct {
    size_t numbers;
    size_t words;
} txs_column_glance;
txs_column_glance txs_layout_glance(const txs_layout *layout, size_t column);
