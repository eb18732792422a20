#include "core/import/sheet.h"

#include "core/study/study.h"

#include <math.h>
#include <string.h>

txs_sheet *txs_sheet_new(const char *name, const txs_read_options *options)
{
    txs_sheet *sheet = g_new(txs_sheet, 1);
    *sheet = (txs_sheet){.name = name,
                         .numbers = g_array_new(FALSE, FALSE, sizeof(size_t)),
                         .max_cells = MIN(TXS_MAX_SHEET_CELLS, txs_max_entries(options)),
                         .store = g_string_chunk_new(1 << 16)};
    return sheet;
}

txs_column *txs_sheet_add_column(txs_sheet *sheet, const char *name, size_t place)
{
    g_autofree char *shown =
        *name != '\0' ? g_strdup(name) : g_strdup_printf("column %zu", place + 1);
    sheet->columns = g_renew(txs_column, sheet->columns, sheet->num_columns + 1);
    txs_column *column = &sheet->columns[sheet->num_columns++];
    *column = (txs_column){.sheet = sheet,
                           .name = txs_keep_text(sheet->store, shown),
                           .place = place,
                           .named = *name != '\0',
                           .mark = TXS_MARK_PLAIN,
                           .cells = g_ptr_array_new()};
    for (size_t row = 0; row < sheet->num_rows; row++) {
        g_ptr_array_add(column->cells, "");
    }
    return column;
}

void txs_sheet_make_key(txs_sheet *sheet, size_t index)
{
    txs_column ids = sheet->columns[index];
    g_autoptr(GString) free_name = g_string_new(ids.named ? ids.name : "sample");
    for (size_t c = 0; c < sheet->num_columns;) {
        bool taken = c != index && strcmp(sheet->columns[c].name, free_name->str) == 0;
        g_string_append(free_name, taken ? "_name" : "");
        c = taken ? 0 : c + 1;
    }
    ids.name = txs_keep_text(sheet->store, free_name->str);
    ids.named = true;
    memmove(sheet->columns + 1, sheet->columns, index * sizeof ids);
    sheet->columns[0] = ids;
}

void txs_sheet_add_id_column(txs_sheet *sheet, const char *name)
{
    txs_sheet_add_column(sheet, name, TXS_NO_COLUMN);
    txs_sheet_make_key(sheet, sheet->num_columns - 1);
}

txs_sheet *txs_sheet_start(const txs_layout *layout, const bool *wanted, GError **error)
{
    g_autoptr(txs_sheet) sheet = txs_sheet_new(layout->source->name, layout->source->options);
    for (size_t c = 0; c < layout->width; c++) {
        if (wanted != NULL && !wanted[c]) {
            continue;
        }
        if (sheet->num_columns == TXS_MAX_SHEET_COLUMNS) {
            txs_fail_limit(error, sheet->name, TXS_MAX_SHEET_COLUMNS, "columns of metadata");
            return NULL;
        }
        txs_column *column = txs_sheet_add_column(sheet, layout->names[c], c);
        column->categorical = layout->traits[c].categorical;
        column->zoneless = layout->traits[c].zoneless;
        column->unit = layout->traits[c].unit;
    }
    return g_steal_pointer(&sheet);
}

bool txs_sheet_append(txs_sheet *sheet, const txs_row *row, const char *id, GError **error)
{
    if ((sheet->num_rows + 1) * sheet->num_columns > sheet->max_cells) {
        return txs_fail_limit(error, sheet->name, sheet->max_cells, "cells of metadata");
    }
    for (size_t c = 0; c < sheet->num_columns; c++) {
        size_t place = sheet->columns[c].place;
        g_ptr_array_add(sheet->columns[c].cells,
                        (char *)txs_keep_text(
                            sheet->store, place != TXS_NO_COLUMN ? txs_row_cell(row, place) : id));
    }
    g_array_append_vals(sheet->numbers, &row->number, 1);
    sheet->num_rows++;
    return true;
}

void txs_sheet_remove_column(txs_sheet *sheet, size_t index)
{
    g_ptr_array_unref(sheet->columns[index].cells);
    memmove(&sheet->columns[index], &sheet->columns[index + 1],
            (--sheet->num_columns - index) * sizeof(txs_column));
}

void txs_sheet_remove_last_row(txs_sheet *sheet)
{
    g_array_set_size(sheet->numbers, (guint)--sheet->num_rows);
    for (size_t c = 0; c < sheet->num_columns; c++) {
        g_ptr_array_set_size(sheet->columns[c].cells, (int)sheet->num_rows);
    }
}

static bool same_cells(const txs_column *first, const txs_column *second)
{
    size_t row = 0;
    while (row < first->cells->len && strcmp(txs_cell(first, row), txs_cell(second, row)) == 0) {
        row++;
    }
    return row == first->cells->len;
}

static bool is_blank(const txs_column *column)
{
    size_t row = 0;
    while (row < column->cells->len && *txs_cell(column, row) == '\0') {
        row++;
    }
    return row == column->cells->len;
}

/* Drops the columns without a name or a cell, and the exact copies of another. */
static void drop_spare_columns(txs_sheet *sheet)
{
    g_autoptr(GHashTable) seen = txs_name_table_new();
    size_t kept = 0;
    for (size_t c = 0; c < sheet->num_columns; c++) {
        txs_column column = sheet->columns[c];
        txs_column *twin = g_hash_table_lookup(seen, column.name);
        if ((!column.named && is_blank(&column)) || (twin != NULL && same_cells(twin, &column))) {
            g_ptr_array_unref(column.cells);
            continue;
        }
        if (twin != NULL) {
            twin->repeated = column.repeated = true;
        }
        sheet->columns[kept] = column;
        g_hash_table_insert(seen, (char *)column.name, &sheet->columns[kept++]);
    }
    sheet->num_columns = kept;
}

/* A column that does not show its decimal mark takes the file's. */
static void find_marks(txs_sheet *sheet, const txs_source *source)
{
    g_autofree txs_mark_votes *votes = g_new0(txs_mark_votes, sheet->num_columns);
    txs_mark_votes all = {0};
    for (size_t c = 0; c < sheet->num_columns; c++) {
        for (size_t row = 0; row < sheet->num_rows; row++) {
            txs_mark_vote(&votes[c], txs_cell(&sheet->columns[c], row));
        }
        all.point += votes[c].point;
        all.comma += votes[c].comma;
    }
    for (size_t c = 0; c < sheet->num_columns; c++) {
        if (votes[c].point + votes[c].comma == 0 && (all.point == 0 || all.comma == 0)) {
            votes[c].point = all.point;
            votes[c].comma = all.comma;
        }
        sheet->columns[c].mark = txs_source_mark(source, votes[c], false);
    }
}

void txs_sheet_finish(txs_sheet *sheet, const txs_source *source)
{
    drop_spare_columns(sheet);
    find_marks(sheet, source);
}

typedef struct {
    txs_sheet *sheet;
    GError **error;
    bool full;
} sheet_builder;

static bool add_row(void *context, const txs_row *row)
{
    sheet_builder *builder = context;
    builder->full = !txs_sheet_append(builder->sheet, row, "", builder->error);
    return !builder->full;
}

txs_sheet *txs_sheet_from_layout(const txs_layout *layout, txs_control control, GError **error)
{
    g_autoptr(txs_sheet) sheet = txs_sheet_start(layout, NULL, error);
    sheet_builder builder = {sheet, error, false};
    if (sheet == NULL || !txs_layout_scan(layout, add_row, &builder, control, error) ||
        builder.full) {
        return NULL;
    }
    txs_sheet_finish(sheet, layout->source);
    return g_steal_pointer(&sheet);
}

void txs_sheet_free(txs_sheet *sheet)
{
    for (size_t c = 0; c < sheet->num_columns; c++) {
        g_ptr_array_unref(sheet->columns[c].cells);
    }
    g_free(sheet->columns);
    g_array_unref(sheet->numbers);
    g_string_chunk_free(sheet->store);
    g_free(sheet);
}

const txs_column *txs_sheet_find(const txs_sheet *sheet, const char *name)
{
    g_autofree char *composed = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    g_autofree char *wanted = txs_fold_name(composed != NULL ? composed : name);
    const txs_column *similar = NULL;
    size_t num_similar = 0;
    for (size_t c = 0; sheet != NULL && c < sheet->num_columns; c++) {
        if (strcmp(sheet->columns[c].name, name) == 0) {
            return &sheet->columns[c];
        }
        g_autofree char *folded = txs_fold_name(sheet->columns[c].name);
        if (*wanted != '\0' && strcmp(folded, wanted) == 0) {
            similar = &sheet->columns[c];
            num_similar++;
        }
    }
    return num_similar == 1 ? similar : NULL;
}

static GPtrArray *names_of(const txs_sheet *sheet, const GPtrArray *columns)
{
    GPtrArray *names = g_ptr_array_new();
    bool all = columns == NULL || columns->len == 0;
    for (size_t c = 0; c < (all ? sheet->num_columns : columns->len); c++) {
        const txs_column *column = all ? &sheet->columns[c] : columns->pdata[c];
        g_ptr_array_add(names, (char *)column->name);
    }
    return names;
}

const txs_column *txs_sheet_require(const txs_sheet *sheet, const char *name, const char *field,
                                    GError **error)
{
    const txs_column *column = txs_sheet_find(sheet, name);
    txs_place place = {.field = field, .file = sheet->name, .column = name};
    if (column == NULL) {
        g_autoptr(GPtrArray) names = names_of(sheet, NULL);
        g_autofree char *examples = txs_name_examples(names);
        txs_add_fault(error, place, "unknown_column", "%s has no column %s. It has: %s.",
                      sheet->name, txs_excerpt_of(name).text, examples);
        txs_offer_names(*error, names);
    } else if (column->repeated) {
        txs_add_fault(error, place, "repeated_column",
                      "%s has two different columns named %s. Rename one.", sheet->name,
                      txs_excerpt_of(name).text);
    }
    return column != NULL && !column->repeated ? column : NULL;
}

static int compare_columns(const void *left, const void *right)
{
    return txs_compare_names((*(txs_column *const *)left)->name,
                             (*(txs_column *const *)right)->name);
}

GPtrArray *txs_sheet_select(const txs_sheet *sheet, bool (*test)(const char *name))
{
    GPtrArray *columns = g_ptr_array_new();
    for (size_t c = 0; c < sheet->num_columns; c++) {
        if (test(sheet->columns[c].name)) {
            g_ptr_array_add(columns, &sheet->columns[c]);
        }
    }
    g_ptr_array_sort(columns, compare_columns);
    return columns;
}

bool txs_sheet_ask(const txs_sheet *sheet, const GPtrArray *candidates, const char *field,
                   const char *what, GError **error)
{
    g_autoptr(GPtrArray) names = names_of(sheet, candidates);
    g_autofree char *examples = txs_name_examples(names);
    bool several = candidates != NULL && candidates->len > 0;
    const char *code = several ? "ambiguous_column" : "missing_column";
    txs_place place = {.field = field, .file = sheet->name};
    if (!g_str_has_prefix(field, "columns.")) {
        return txs_add_fault(error, place, code,
                             "%s needs exactly one column named %s. It has: %s.", sheet->name, what,
                             examples);
    }
    txs_add_fault(error, place, code, "In %s, %s the %s. Choose one of: %s.", sheet->name,
                  several ? "it is not clear which column holds" : "no column has a usual name for",
                  what, examples);
    txs_offer_names(*error, names);
    return false;
}

void txs_sheet_offer_columns(const txs_sheet *sheet, GError *error)
{
    g_autoptr(GPtrArray) names = names_of(sheet, NULL);
    txs_offer_names(error, names);
}

double txs_cell_number(const txs_column *column, size_t row)
{
    return txs_parse_number(txs_cell(column, row), column->mark);
}

bool txs_cells_agree(const txs_column *column, size_t row, const txs_column *other,
                     size_t other_row)
{
    return strcmp(txs_cell(column, row), txs_cell(other, other_row)) == 0 ||
           txs_cell_number(column, row) == txs_cell_number(other, other_row);
}

txs_place txs_cell_place(const txs_column *column, size_t row)
{
    return (txs_place){.file = column->sheet->name,
                       .row = g_array_index(column->sheet->numbers, size_t, row),
                       .column = column->name};
}

bool txs_cell_fault(GError **error, const txs_column *column, size_t row, const char *field,
                    const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    txs_place place = txs_cell_place(column, row);
    place.field = field;
    return txs_add_fault(error, place, code, "%s, row %zu, column %s: %s", place.file, place.row,
                         txs_excerpt_of(place.column).text, message);
}

static GPtrArray *distinct_cells(const txs_column *column, const size_t *rows, size_t count)
{
    g_autoptr(GHashTable) seen = txs_name_table_new();
    GPtrArray *levels = g_ptr_array_new();
    for (size_t i = 0; i < (rows != NULL ? count : column->cells->len); i++) {
        size_t row = rows != NULL ? rows[i] : i;
        char *cell = row != SIZE_MAX ? column->cells->pdata[row] : "";
        if (!txs_is_missing(cell) && g_hash_table_add(seen, cell)) {
            g_ptr_array_add(levels, cell);
        }
    }
    return levels;
}

GPtrArray *txs_column_levels(const txs_column *column, const size_t *rows, size_t count)
{
    GPtrArray *levels = distinct_cells(column, rows, count);
    txs_sort_names(levels);
    return levels;
}

bool txs_levels_hold_numbers(const GPtrArray *levels)
{
    guint numbers = 0;
    for (guint k = 0; k < levels->len; k++) {
        numbers += !isnan(txs_parse_number(levels->pdata[k], TXS_MARK_UNKNOWN)) ||
                   txs_is_ambiguous_number(levels->pdata[k]);
    }
    return 2 * numbers > levels->len;
}

bool txs_column_holds_numbers(const txs_column *column)
{
    g_autoptr(GPtrArray) levels = distinct_cells(column, NULL, 0);
    return txs_levels_hold_numbers(levels);
}

bool txs_column_check_unique(const txs_column *column, const char *what, GError **error)
{
    g_autoptr(GHashTable) first_rows = txs_name_table_new();
    bool unique = true;
    for (size_t row = 0; row < column->cells->len; row++) {
        char *id = column->cells->pdata[row];
        size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(first_rows, id));
        size_t number = txs_cell_place(column, row).row;
        if (first > 0) {
            unique =
                txs_cell_fault(error, column, row, NULL, "duplicate_id",
                               "the %s %s is in both row %zu and row %zu. Remove or rename one.",
                               what, txs_excerpt_of(id).text, first, number);
        } else if (!txs_is_missing(id)) {
            g_hash_table_insert(first_rows, id, GSIZE_TO_POINTER(number));
        }
    }
    return unique;
}
