/* A table of metadata, held as text. A column is typed by whoever uses it. */
#pragma once

#include "core/import/layout.h"

typedef struct txs_sheet txs_sheet;

typedef struct {
    const txs_sheet *sheet;
    const char *name; /* "column 3" where the header has none */
    size_t place;     /* in the file's rows, or TXS_NO_COLUMN for a column that was made */
    bool named;
    bool repeated; /* whether another column has the same name, and other cells */
    bool categorical;
    bool zoneless; /* as in txs_column_traits */
    const char *unit;
    txs_mark mark;
    GPtrArray *cells;
} txs_column;

struct txs_sheet {
    const char *name;
    size_t num_rows;
    size_t num_columns;
    txs_column *columns;
    GArray *numbers; /* size_t: each row's place in the file */
    size_t max_cells;
    GStringChunk *store;
};

txs_sheet *txs_sheet_from_layout(const txs_layout *layout, txs_control control, GError **error);
void txs_sheet_free(txs_sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_sheet, txs_sheet_free)

/* For building one. */

txs_sheet *txs_sheet_new(const char *name, const txs_read_options *options);

/* Adds a column, empty in the rows so far. Pointers to the other columns become invalid. */
txs_column *txs_sheet_add_column(txs_sheet *sheet, const char *name, size_t place);

/* Puts a column for the samples' ids first, under a name that no other has. */
void txs_sheet_add_id_column(txs_sheet *sheet, const char *name);

/* Moves a column to the front, as that of the samples' ids, and names it if the header does not. */
void txs_sheet_make_key(txs_sheet *sheet, size_t index);

/* The columns that `wanted` marks, or all if it is NULL; no rows yet. NULL past the limit. */
txs_sheet *txs_sheet_start(const txs_layout *layout, const bool *wanted, GError **error);

/* Adds a row. The columns without a place take `id`. False past the limit of cells. */
bool txs_sheet_append(txs_sheet *sheet, const txs_row *row, const char *id, GError **error);

/* Drops the columns that say nothing, and finds the decimal marks. */
void txs_sheet_finish(txs_sheet *sheet, const txs_source *source);

void txs_sheet_remove_column(txs_sheet *sheet, size_t index);
void txs_sheet_remove_last_row(txs_sheet *sheet);

/* For reading one. */

/* The column of this name, else the only one that differs in case and punctuation; or NULL.
 * `sheet` may be NULL. */
const txs_column *txs_sheet_find(const txs_sheet *sheet, const char *name);

/* The same, with a fault for `field` if there is no such column, or there are two. */
const txs_column *txs_sheet_require(const txs_sheet *sheet, const char *name, const char *field,
                                    GError **error);

/* The columns (const txs_column *) whose names pass the test, in the order of those names. */
GPtrArray *txs_sheet_select(const txs_sheet *sheet, bool (*test)(const char *name));

/* Adds a fault that asks for `field`, and offers the candidates or, if there are none, all
 * columns. `what` is such as "time". Returns false. */
bool txs_sheet_ask(const txs_sheet *sheet, const GPtrArray *candidates, const char *field,
                   const char *what, GError **error);

/* Offers all columns for the field of the last fault. */
void txs_sheet_offer_columns(const txs_sheet *sheet, GError *error);

static inline const char *txs_cell(const txs_column *column, size_t row)
{
    return column->cells->pdata[row];
}

/* NaN if the cell is not a number. */
double txs_cell_number(const txs_column *column, size_t row);

/* Whether two cells are the same text or the same number. */
bool txs_cells_agree(const txs_column *column, size_t row, const txs_column *other,
                     size_t other_row);

txs_place txs_cell_place(const txs_column *column, size_t row);

/* Adds a fault whose sentence starts with the cell's file, row and column. Returns false. */
bool txs_cell_fault(GError **error, const txs_column *column, size_t row, const char *field,
                    const char *code, const char *format, ...) G_GNUC_PRINTF(6, 7);

/* The distinct cells that are not missing, sorted and borrowed. NULL `rows` means all. */
GPtrArray *txs_column_levels(const txs_column *column, const size_t *rows, size_t count);

/* Whether most of those levels, or of the column's, are numbers. */
bool txs_levels_hold_numbers(const GPtrArray *levels);
bool txs_column_holds_numbers(const txs_column *column);

/* Adds a fault, with both rows, for each id that the column repeats. */
bool txs_column_check_unique(const txs_column *column, const char *what, GError **error);
