/* The cells of a worksheet. Empty ones are left out of the XML, so each is placed by its name. */
#include "core/import/formats/workbook.h"
#include "core/import/formats/xml.h"
#include "core/import/text/dates.h"

#include <math.h>
#include <string.h>

enum {
    LAST_SERIAL_DAY = 2958465, /* the end of the year 9999 */
    /* The day that serial 0 stands for in the 1904 system, counted from the year 1. */
    EPOCH_1904 = 695056,
    MAX_ROW_NUMBER = 1 << 30,
};

/* Cells of one column that were merged. Only the first holds the text that all of them show. */
typedef struct {
    size_t column; /* from 1, as the rows are */
    size_t first_row;
    size_t last_row;
    const char *text;
} merge;

typedef struct {
    txs_workbook *workbook;
    txs_budget budget; /* shared strings and left-out cells inflate a sheet too */
    txs_row_handler handler;
    void *context;
    GError **error;
    bool failed;
    size_t number;
    GPtrArray *cells;
    GStringChunk *store;
    GString *text;
    size_t next_column;
    char type[16];
    txs_cell_style style;
    bool has_formula;
    GArray *merges; /* by first row */
    guint next_merge;
    GArray *open_merges;
    GStringChunk *merged_texts;
} sheet_reader;

static size_t read_index(const char *text)
{
    guint64 index = 0;
    return g_ascii_string_to_unsigned(text, 10, 0, MAX_ROW_NUMBER, &index, NULL) ? index : SIZE_MAX;
}

/* Steps over the letters of a name such as B12. */
static size_t read_column(const char **name)
{
    size_t column = 0;
    for (; g_ascii_isalpha(**name) && column <= TXS_MAX_SHEET_COLUMNS; ++*name) {
        column = column * 26 + (size_t)(g_ascii_toupper(**name) - 'A' + 1);
    }
    return column;
}

/* Cells that are merged across columns are titles, and stay as they are. */
static void on_merge(txs_xml *xml, const char *name, const char **attributes)
{
    const char *range = strcmp(name, "mergeCell") == 0 ? txs_xml_attribute(attributes, "ref") : "";
    const char *colon = strchr(range, ':');
    if (colon == NULL) {
        return;
    }
    const char *last = colon + 1;
    merge found = {.column = read_column(&range)};
    bool upright = read_column(&last) == found.column;
    found.first_row = g_ascii_strtoull(range, NULL, 10);
    found.last_row = read_index(last);
    g_array_append_vals(xml->context, &found,
                        upright && found.column > 0 && found.last_row != SIZE_MAX);
}

static int compare_merges(const void *left, const void *right)
{
    size_t first = ((const merge *)left)->first_row;
    size_t second = ((const merge *)right)->first_row;
    return (first > second) - (first < second);
}

static bool fill_merged_cells(sheet_reader *reader)
{
    GPtrArray *cells = reader->cells;
    size_t bytes = 0;
    for (guint k = reader->open_merges->len; k-- > 0;) {
        const merge *open = &g_array_index(reader->open_merges, merge, k);
        if (open->last_row < reader->number) {
            g_array_remove_index_fast(reader->open_merges, k);
            continue;
        }
        for (; cells->len < open->column; bytes += sizeof(char *)) {
            g_ptr_array_add(cells, "");
        }
        cells->pdata[open->column - 1] = (char *)open->text;
        bytes += strlen(open->text);
    }
    for (; reader->next_merge < reader->merges->len; reader->next_merge++) {
        merge next = g_array_index(reader->merges, merge, reader->next_merge);
        if (next.first_row > reader->number) {
            break;
        }
        if (next.first_row == reader->number && next.column <= cells->len &&
            *(char *)cells->pdata[next.column - 1] != '\0') {
            next.text =
                g_string_chunk_insert_const(reader->merged_texts, cells->pdata[next.column - 1]);
            g_array_append_val(reader->open_merges, next);
        }
    }
    return txs_budget_spend(&reader->budget, bytes, reader->error);
}

static void start_cell(sheet_reader *reader, const char **attributes)
{
    const char *name = txs_xml_attribute(attributes, "r");
    size_t column = read_column(&name);
    reader->next_column = column > 0 ? column : reader->next_column + 1;
    g_strlcpy(reader->type, txs_xml_attribute(attributes, "t"), sizeof reader->type);
    const char *styled = txs_xml_attribute(attributes, "s");
    size_t style = *styled != '\0' ? read_index(styled) : 0;
    const GArray *styles = reader->workbook->styles;
    reader->style =
        style < styles->len ? g_array_index(styles, txs_cell_style, style) : TXS_SHOWS_NUMBER;
    reader->has_formula = false;
}

static void on_start(txs_xml *xml, const char *name, const char **attributes)
{
    sheet_reader *reader = xml->context;
    if (strcmp(name, "c") == 0) {
        start_cell(reader, attributes);
        xml->text = g_string_truncate(reader->text, 0);
    } else if (strcmp(name, "f") == 0) {
        reader->has_formula = true;
    } else if (strcmp(name, "row") == 0) {
        size_t number = read_index(txs_xml_attribute(attributes, "r"));
        reader->number = number != SIZE_MAX ? number : reader->number + 1;
        reader->next_column = 0;
    }
}

static const char *date_text(sheet_reader *reader, double serial)
{
    double epoch = reader->workbook->from_1904 ? EPOCH_1904 : TXS_SERIAL_EPOCH;
    g_autofree char *text = txs_format_moment((epoch + serial) * TXS_SECONDS_PER_DAY);
    return g_string_chunk_insert(reader->store, text);
}

/* Workbooks store 0.1 as 0.10000000000000001; an id needs the spelling that was typed. */
static const char *number_text(sheet_reader *reader, const char *stored)
{
    if (reader->style == TXS_SHOWS_NUMBER && strpbrk(stored, ".eE") == NULL) {
        return stored;
    }
    double value = txs_parse_number(stored, TXS_MARK_PLAIN);
    if (reader->style == TXS_SHOWS_DURATION && fabs(value) <= LAST_SERIAL_DAY) {
        long long seconds = llround(fabs(value) * TXS_SECONDS_PER_DAY);
        g_string_printf(reader->text, "%s%lld:%02lld:%02lld", value < 0 ? "-" : "", seconds / 3600,
                        seconds / 60 % 60, seconds % 60);
        return g_string_chunk_insert(reader->store, reader->text->str);
    }
    if (reader->style == TXS_SHOWS_DATE && value >= 0 && value <= LAST_SERIAL_DAY) {
        return date_text(reader, value);
    }
    reader->workbook->stores_fractions |= value != floor(value);
    char typed[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(typed, sizeof typed, "%.15g", value);
    return g_ascii_strtod(typed, NULL) == value ? g_string_chunk_insert(reader->store, typed)
                                                : stored;
}

/* NULL if the cell points outside the shared strings. */
static const char *cell_text(sheet_reader *reader)
{
    const char *text = txs_xml_keep(reader->store, reader->text);
    if (*text == '\0') {
        bool uncomputed = reader->has_formula && strcmp(reader->type, "str") != 0;
        return uncomputed ? "=a formula saved without its value" : "";
    }
    if (strcmp(reader->type, "s") == 0) {
        const GPtrArray *strings = reader->workbook->strings;
        size_t index = read_index(text);
        return index < strings->len ? strings->pdata[index] : NULL;
    }
    if (strcmp(reader->type, "b") == 0) {
        return strcmp(text, "0") == 0 ? "FALSE" : "TRUE";
    }
    bool numeric = reader->type[0] == '\0' || strcmp(reader->type, "n") == 0;
    return numeric ? number_text(reader, text) : text;
}

static bool end_cell(sheet_reader *reader)
{
    const char *text = cell_text(reader);
    if (text == NULL || reader->next_column <= reader->cells->len ||
        reader->next_column > TXS_MAX_SHEET_COLUMNS) {
        return txs_fail_damaged(reader->error, reader->budget.file, "a cell is out of place");
    }
    if (*text == '\0') {
        return true;
    }
    size_t bytes = strlen(text) + (reader->next_column - reader->cells->len) * sizeof(char *);
    while (reader->cells->len + 1 < reader->next_column) {
        g_ptr_array_add(reader->cells, "");
    }
    g_ptr_array_add(reader->cells, (char *)text);
    return txs_budget_spend(&reader->budget, bytes, reader->error);
}

static void on_end(txs_xml *xml, const char *name)
{
    sheet_reader *reader = xml->context;
    if (strcmp(name, "c") == 0) {
        xml->text = NULL;
        xml->stopped = reader->failed = !end_cell(reader);
    } else if (strcmp(name, "row") == 0 && reader->cells->len > 0) {
        reader->failed = !fill_merged_cells(reader);
        txs_row row = {reader->number, reader->cells->len,
                       (const char *const *)reader->cells->pdata};
        xml->stopped = reader->failed || !reader->handler(reader->context, &row);
        g_ptr_array_set_size(reader->cells, 0);
        g_string_chunk_clear(reader->store);
    }
}

bool txs_workbook_scan(txs_workbook *workbook, txs_row_handler handler, void *context,
                       txs_control control, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_autoptr(GStringChunk) store = g_string_chunk_new(1 << 12);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(merge));
    g_autoptr(GArray) open_merges = g_array_new(FALSE, FALSE, sizeof(merge));
    g_autoptr(GStringChunk) merged_texts = g_string_chunk_new(1 << 10);
    size_t size = 0;
    const char *content = g_bytes_get_data(workbook->xml, &size);
    /* They are listed after the cells, so a sheet that has any is read twice. */
    if (size > 0 && memmem(content, size, "mergeCell", strlen("mergeCell")) != NULL &&
        !txs_xml_parse(&(txs_xml){.start = on_merge, .context = merges}, workbook->xml,
                       workbook->budget.file, txs_control_part(control, 0), error)) {
        return false;
    }
    g_array_sort(merges, compare_merges);
    sheet_reader reader = {
        .merges = merges,
        .open_merges = open_merges,
        .merged_texts = merged_texts,
        .workbook = workbook,
        .budget = {.file = workbook->budget.file, .limit = workbook->budget.limit},
        .handler = handler,
        .context = context,
        .error = error,
        .cells = cells,
        .store = store,
        .text = text};
    txs_xml xml = {.start = on_start, .end = on_end, .context = &reader};
    return txs_xml_parse(&xml, workbook->xml, reader.budget.file, control, error) && !reader.failed;
}
