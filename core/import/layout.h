/* Where the table lies in a file: its header, below any titles and comments, and its rows. */
#pragma once

#include "core/import/source.h"

typedef struct {
    const txs_source *source; /* borrowed */
    size_t width;
    const char **names;        /* [width]; "" where the header has none */
    txs_column_traits *traits; /* [width], as R or a QIIME 2 types row declares */
    bool marked;               /* whether the header starts with # */
    bool typed;                /* whether there is a QIIME 2 types row */
    GArray *first_rows;        /* txs_row: some of the data, for guesses */
    bool hash_comments; /* whether every row that starts with # is a comment, as in QIIME 2 */
    txs_row header;
    size_t body_index; /* where the data start, among the rows that hold anything */
    size_t max_rows;
    GPtrArray *disabled; /* the first cell of each full row that the last scan took for a comment */
    GPtrArray *titles;   /* the first cell of each row above the header, but for comments */
    GStringChunk *store;
    GPtrArray *cell_lists;
} txs_layout;

txs_layout *txs_layout_find(const txs_source *source, txs_control control, GError **error);
void txs_layout_free(txs_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_layout, txs_layout_free)

/* Takes the header for the first row of data, and leaves the columns without names. */
void txs_layout_drop_header(txs_layout *layout);

/* The first column whose name passes the test, or is among the folded `names`; else TXS_NO_COLUMN.
 */
size_t txs_layout_select(const txs_layout *layout, bool (*test)(const char *name));
size_t txs_layout_column(const txs_layout *layout, const char *names);

static inline const char *txs_layout_cell(const txs_layout *layout, size_t row, size_t column)
{
    return txs_row_cell(&g_array_index(layout->first_rows, txs_row, row), column);
}

/* Whether two of the first rows have the same in a column. */
bool txs_layout_repeats(const txs_layout *layout, size_t column);

/* Hands over the data rows; they may be shorter than the header. Longer ones are faults. */
bool txs_layout_scan(const txs_layout *layout, txs_row_handler handler, void *context,
                     txs_control control, GError **error);

/* Accounts for the titles and rows that were skipped, and for the choice of a sheet. */
void txs_layout_note(const txs_layout *layout, GPtrArray *notices);

/* How many of a column's first cells are numbers, and how many are other text. */
typedef struct {
    size_t numbers;
    size_t words;
} txs_column_glance;
txs_column_glance txs_layout_glance(const txs_layout *layout, size_t column);
