#include "core/import/layout.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    HEAD_ROWS = 40,
    HEAD_CELLS = 50000, /* enough, once there are a few rows */
    FEW_ROWS = 8,
    MAX_COMMENTS = 10000,
};

static const char id_headers[] = "sampleid otuid featureid cladename perc";

static size_t count_filled(const txs_row *row)
{
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        filled += row->cells[i][0] != '\0';
    }
    return filled;
}

static size_t used_length(const txs_row *row)
{
    size_t length = row->count;
    while (length > 0 && row->cells[length - 1][0] == '\0') {
        length--;
    }
    return length;
}

static size_t count_numbers(const txs_row *row)
{
    size_t numbers = 0;
    for (size_t i = 0; i < row->count; i++) {
        numbers += !isnan(txs_parse_number(row->cells[i], TXS_MARK_POINT)) ||
                   !isnan(txs_parse_number(row->cells[i], TXS_MARK_COMMA));
    }
    return numbers;
}

static bool is_marked(const txs_row *row)
{
    return row->cells[0][0] == '#';
}

typedef struct {
    txs_layout *layout;
    GArray *rows;
    size_t unmarked;
    size_t cells;
    bool too_wide;
} head;

static bool collect_row(void *context, const txs_row *row)
{
    head *top = context;
    top->too_wide = row->count > txs_max_side(top->layout->source->options) + 1;
    if (top->too_wide) {
        return false;
    }
    if (used_length(row) == 0) {
        return true;
    }
    const char **cells = g_new(const char *, row->count);
    g_ptr_array_add(top->layout->cell_lists, cells);
    for (size_t i = 0; i < row->count; i++) {
        cells[i] = txs_keep_text(top->layout->store, row->cells[i]);
    }
    g_array_append_vals(top->rows, &(txs_row){row->number, row->count, cells}, 1);
    top->unmarked += !is_marked(row);
    top->cells += row->count;
    return top->unmarked < HEAD_ROWS && top->rows->len < MAX_COMMENTS &&
           (top->cells < HEAD_CELLS || top->unmarked < FEW_ROWS) &&
           top->cells < FEW_ROWS * TXS_MAX_SIDE;
}

static const txs_row *row_at(const head *top, size_t index)
{
    return &g_array_index(top->rows, txs_row, index);
}

/* The number of filled cells in a row of data. Titles and footnotes have fewer. */
static size_t usual_filling(const head *top)
{
    g_autofree double *fillings = g_new(double, top->rows->len);
    size_t count = 0;
    for (size_t i = 0; i < top->rows->len; i++) {
        if (!is_marked(row_at(top, i)) || top->unmarked == 0) {
            fillings[count++] = (double)count_filled(row_at(top, i));
        }
    }
    txs_sort(fillings, count);
    return (size_t)fillings[count * 2 / 3];
}

static bool spans_table(const txs_row *row, size_t usual)
{
    size_t filled = count_filled(row);
    bool lacks_corner = filled + 1 == usual && (row->cells[0][0] == '\0' || row->count == filled);
    return filled >= usual || (lacks_corner && (filled >= 2 || row->cells[0][0] == '\0')) ||
           (filled >= 3 && 4 * filled >= 3 * usual);
}

/* Whether a row that starts with # is the header of the row below it, and not a comment. */
static bool is_marked_header(const head *top, size_t index)
{
    const txs_row *row = row_at(top, index);
    size_t below = index + 1;
    if (txs_name_is(row->cells[0], id_headers)) {
        /* MetaPhlAn and sylph write #SampleID above their clade_name. */
        return below == top->rows->len || !txs_name_is(row_at(top, below)->cells[0], "cladename");
    }
    if (below < top->rows->len && g_str_has_prefix(row_at(top, below)->cells[0], "#q2:")) {
        return true;
    }
    if (below >= top->rows->len || is_marked(row_at(top, below)) ||
        used_length(row) < used_length(row_at(top, below))) {
        return false;
    }
    size_t numbers = count_numbers(row_at(top, top->rows->len - 1));
    if (numbers == 0) {
        return row->cells[0][1] != ' ' && row->cells[0][1] != '\0';
    }
    return 2 * count_numbers(row_at(top, below)) > numbers &&
           row->count <= row_at(top, below)->count + 1;
}

static size_t find_header(const head *top)
{
    size_t usual = usual_filling(top);
    for (size_t i = 0; i < top->rows->len; i++) {
        const txs_row *row = row_at(top, i);
        if (spans_table(row, usual) && (!is_marked(row) || is_marked_header(top, i))) {
            return i;
        }
    }
    return 0;
}

/* R leaves the row names without a field in the header. */
static bool is_one_short(const head *top, size_t header)
{
    const txs_row *names = row_at(top, header);
    size_t longer = 0;
    size_t rows = 0;
    bool reaches = false;
    for (size_t i = header + 1; i < top->rows->len; i++) {
        const txs_row *row = row_at(top, i);
        rows += !is_marked(row);
        longer += !is_marked(row) && row->count == names->count + 1;
        reaches |= !is_marked(row) && used_length(row) > used_length(names);
    }
    return top->layout->source->workbook == NULL && reaches && 4 * longer > 3 * rows;
}

static bool is_remark(const txs_layout *layout, const txs_row *row)
{
    return is_marked(row) &&
           (row->cells[0][1] == ' ' || g_ascii_strncasecmp(row->cells[0], "#q2:", 4) == 0 ||
            used_length(row) > layout->width || 2 * count_filled(row) <= layout->width ||
            txs_name_is(row->cells[0], id_headers));
}

/* Outside QIIME 2's files, a full row whose id only happens to start with #, such as #12, is data.
 */
static bool is_comment(const txs_layout *layout, const txs_row *row)
{
    return layout->source->r_file == NULL &&
           (is_remark(layout, row) || (layout->hash_comments && is_marked(row)));
}

static void read_header(txs_layout *layout, const head *top, size_t index)
{
    const txs_source *source = layout->source;
    const txs_row *header = row_at(top, index);
    size_t shift = is_one_short(top, index);
    layout->header = *header;
    layout->body_index = index + 1;
    layout->marked = is_marked(header);
    layout->width = header->count + shift;
    for (size_t i = index; layout->source->workbook && i < top->rows->len; i++) {
        layout->width = MAX(layout->width, row_at(top, i)->count);
    }
    layout->names = g_new(const char *, layout->width);
    layout->traits = g_new0(txs_column_traits, layout->width);
    for (size_t c = 0; c < layout->width; c++) {
        layout->names[c] = c < shift ? "" : txs_row_cell(header, c - shift);
        if (source->r_file != NULL) {
            layout->traits[c] = txs_r_table_traits(source->r_table, c, source->options->time_zone);
        }
    }
    layout->names[shift] += layout->marked ? strspn(layout->names[shift], "# ") : 0;
    layout->hash_comments = layout->source->separator == '\t' &&
                            2 * top->unmarked > top->rows->len &&
                            (txs_name_is(layout->names[0], id_headers) ||
                             txs_name_is(layout->names[0], "id samplename"));
}

txs_layout *txs_layout_find(const txs_source *source, txs_control control, GError **error)
{
    g_autoptr(txs_layout) layout = g_new(txs_layout, 1);
    *layout = (txs_layout){.source = source,
                           .first_rows = g_array_new(FALSE, FALSE, sizeof(txs_row)),
                           .max_rows = txs_max_side(source->options),
                           .disabled = g_ptr_array_new(),
                           .titles = g_ptr_array_new(),
                           .store = g_string_chunk_new(1 << 14),
                           .cell_lists = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(txs_row));
    head top = {.layout = layout, .rows = rows};
    if (!txs_source_scan(source, collect_row, &top, txs_control_part(control, 0), error)) {
        return NULL;
    }
    if (top.too_wide) {
        txs_fail_limit(error, source->name, txs_max_side(source->options), "columns");
        return NULL;
    }
    if (rows->len > 0) {
        read_header(layout, &top, source->r_file != NULL ? 0 : find_header(&top));
    }
    for (size_t i = 0; i < rows->len; i++) {
        const txs_row *row = row_at(&top, i);
        if (i + 1 < layout->body_index && !is_marked(row)) {
            g_ptr_array_add(layout->titles, (char *)row->cells[0]);
        } else if (i >= layout->body_index && !is_comment(layout, row)) {
            g_array_append_vals(layout->first_rows, row, 1);
        } else if (g_ascii_strncasecmp(row->cells[0], "#q2:types", strlen("#q2:types")) == 0) {
            layout->typed = true;
            for (size_t c = 0; c < layout->width; c++) {
                layout->traits[c].categorical = txs_name_is(txs_row_cell(row, c), "categorical");
            }
        }
    }
    if (!source->may_be_empty && (layout->first_rows->len == 0 || layout->width < 2)) {
        txs_add_fault(error, (txs_place){.file = source->name}, "no_table", "%s %s", source->name,
                      rows->len == 0      ? "is empty."
                      : layout->width < 2 ? "has only one column. Separate its cells with commas, "
                                            "semicolons or tabs."
                                          : "has a header but no rows below it.");
        return NULL;
    }
    return g_steal_pointer(&layout);
}

void txs_layout_free(txs_layout *layout)
{
    g_free(layout->names);
    g_free(layout->traits);
    g_array_unref(layout->first_rows);
    g_ptr_array_unref(layout->disabled);
    g_ptr_array_unref(layout->titles);
    g_string_chunk_free(layout->store);
    g_ptr_array_unref(layout->cell_lists);
    g_free(layout);
}

void txs_layout_drop_header(txs_layout *layout)
{
    g_array_prepend_val(layout->first_rows, layout->header);
    layout->body_index--;
    for (size_t c = 0; c < layout->width; c++) {
        layout->names[c] = "";
    }
}

size_t txs_layout_select(const txs_layout *layout, bool (*test)(const char *name))
{
    for (size_t c = 0; c < layout->width; c++) {
        if (test(layout->names[c])) {
            return c;
        }
    }
    return TXS_NO_COLUMN;
}

size_t txs_layout_column(const txs_layout *layout, const char *names)
{
    for (size_t c = 0; c < layout->width; c++) {
        if (txs_name_is(layout->names[c], names)) {
            return c;
        }
    }
    return TXS_NO_COLUMN;
}

bool txs_layout_repeats(const txs_layout *layout, size_t column)
{
    g_autoptr(GHashTable) seen = txs_name_table_new();
    for (guint row = 0; row < layout->first_rows->len; row++) {
        const char *cell = txs_layout_cell(layout, row, column);
        if (*cell != '\0' && !g_hash_table_add(seen, (char *)cell)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    const txs_layout *layout;
    txs_row_handler handler;
    void *context;
    GError **error;
    size_t index;
    size_t faults;
} body;

static bool pass_row(void *context, const txs_row *row)
{
    body *scan = context;
    const txs_layout *layout = scan->layout;
    const char *file = layout->source->name;
    size_t length = used_length(row);
    if (length == 0 || scan->index++ < layout->body_index) {
        return true;
    }
    if (is_comment(layout, row)) {
        if (!is_remark(layout, row)) {
            g_ptr_array_add(layout->disabled, (char *)txs_keep_text(layout->store, row->cells[0]));
        }
        return true;
    }
    if (scan->index - layout->body_index > layout->max_rows) {
        scan->faults++;
        return txs_fail_limit(scan->error, file, layout->max_rows, "rows");
    }
    if (length > layout->width && layout->source->workbook == NULL) {
        txs_add_fault(scan->error, (txs_place){.file = file, .row = row->number}, "row_too_long",
                      "%s, row %zu has %zu cells, and the header has %zu. Put quotes around any "
                      "cell that holds the separator, or name the extra column.",
                      file, row->number, length, layout->width);
        return ++scan->faults < TXS_MAX_FAULTS / 5;
    }
    return scan->handler(scan->context, row);
}

bool txs_layout_scan(const txs_layout *layout, txs_row_handler handler, void *context,
                     txs_control control, GError **error)
{
    body scan = {.layout = layout, .handler = handler, .context = context, .error = error};
    g_ptr_array_set_size(layout->disabled, 0);
    return txs_source_scan(layout->source, pass_row, &scan, control, error) && scan.faults == 0;
}

void txs_layout_note(const txs_layout *layout, GPtrArray *notices)
{
    const txs_source *source = layout->source;
    txs_note_names(notices, source->name, "rows_skipped", layout->titles,
                   "Rows above the header were skipped");
    txs_note_names(notices, source->name, "rows_commented", layout->disabled,
                   "Rows that start with # are comments, and were skipped");
    for (size_t c = 0; c < layout->width; c++) {
        if (layout->traits[c].unread != NULL) {
            txs_note_file(notices, source->name, "column_unread",
                          "The column %s is an R %s, which is not read. If it is needed, turn it "
                          "into numbers, text or dates.",
                          txs_excerpt_of(layout->names[c]).text,
                          txs_excerpt_of(layout->traits[c].unread).text);
        }
    }
    if (source->workbook != NULL && source->workbook->sheets->len > 1) {
        txs_note_file(notices, source->name, "sheet_chosen", "The sheet %s was read.",
                      source->workbook->sheet);
    }
}

txs_column_glance txs_layout_glance(const txs_layout *layout, size_t column)
{
    txs_column_glance glance = {0};
    for (guint i = 0; i < layout->first_rows->len; i++) {
        const char *cell = txs_row_cell(&g_array_index(layout->first_rows, txs_row, i), column);
        bool number = !isnan(txs_parse_number(cell, TXS_MARK_POINT)) ||
                      !isnan(txs_parse_number(cell, TXS_MARK_COMMA));
        glance.numbers += number;
        glance.words += !number && !txs_is_missing(cell);
    }
    return glance;
}
