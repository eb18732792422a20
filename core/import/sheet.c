#include "core/import/sheet.h"

#include "core/study/study.h"

#include <math.h>
#include <string.h>

typedef struct {
    txs_sheet *sheet;
    size_t max_cells;
    bool full;
} sheet_builder;

static bool add_row(void *context, const txs_row *row)
{
    sheet_builder *builder = context;
    txs_sheet *sheet = builder->sheet;
    builder->full = (sheet->num_rows + 1) * sheet->num_columns > builder->max_cells;
    if (builder->full) {
        return false;
    }
    for (size_t c = 0; c < sheet->num_columns; c++) {
        g_ptr_array_add(sheet->columns[c].cells,
                        (char *)txs_keep_text(sheet->store, txs_row_cell(row, c)));
    }
    g_array_append_vals(sheet->numbers, &row->number, 1);
    sheet->num_rows++;
    return true;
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

txs_sheet *txs_sheet_from_layout(const txs_layout *layout, txs_control control, GError **error)
{
    const txs_source *source = layout->source;
    if (layout->width > TXS_MAX_SHEET_COLUMNS) {
        txs_fail_limit(error, source->name, TXS_MAX_SHEET_COLUMNS, "columns of metadata");
        return NULL;
    }
    g_autoptr(txs_sheet) sheet = g_new(txs_sheet, 1);
    *sheet = (txs_sheet){.name = source->name,
                         .num_columns = layout->width,
                         .columns = g_new(txs_column, layout->width),
                         .numbers = g_array_new(FALSE, FALSE, sizeof(size_t)),
                         .store = g_string_chunk_new(1 << 16)};
    for (size_t c = 0; c < layout->width; c++) {
        bool named = layout->names[c][0] != '\0';
        g_autofree char *name =
            named ? g_strdup(layout->names[c]) : g_strdup_printf("column %zu", c + 1);
        sheet->columns[c] = (txs_column){.sheet = sheet,
                                         .name = g_string_chunk_insert(sheet->store, name),
                                         .named = named,
                                         .categorical = layout->categorical[c],
                                         .cells = g_ptr_array_new()};
    }
    sheet_builder builder = {sheet, MIN(TXS_MAX_SHEET_CELLS, txs_max_entries(source->options)),
                             false};
    if (!txs_layout_scan(layout, add_row, &builder, control, error)) {
        return NULL;
    }
    if (builder.full) {
        txs_fail_limit(error, source->name, builder.max_cells, "cells of metadata");
        return NULL;
    }
    drop_spare_columns(sheet);
    find_marks(sheet, source);
    return g_steal_pointer(&sheet);
}

txs_sheet *txs_sheet_read(const txs_upload *upload, const txs_read_options *options,
                          txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_source) source = txs_source_open(upload, options, control, error);
    if (source == NULL) {
        return NULL;
    }
    if (!txs_source_has_rows(source)) {
        txs_add_fault(error, (txs_place){.field = upload->field, .file = upload->name},
                      "wrong_file",
                      "%s is a BIOM or JSON file, but %s must be a table in CSV, TSV or .xlsx. "
                      "Were two files swapped?",
                      upload->name, upload->field);
        return NULL;
    }
    g_autoptr(txs_layout) layout = txs_layout_find(source, control, error);
    if (layout == NULL) {
        return NULL;
    }
    txs_layout_note(layout, notices);
    return txs_sheet_from_layout(layout, control, error);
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
    txs_add_fault(error, place, code, "In %s, %s the %s. Set %s to one of: %s.", sheet->name,
                  several ? "it is not clear which column holds" : "no column has a usual name for",
                  what, field, examples);
    txs_offer_names(*error, names);
    return false;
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

GPtrArray *txs_column_levels(const txs_column *column, const size_t *rows, size_t count)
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
    txs_sort_names(levels);
    return levels;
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
