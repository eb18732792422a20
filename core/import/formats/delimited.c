#include "core/import/formats/delimited.h"

#include <csv.h>
#include <string.h>

enum {
    SAMPLED_LINES = 30,
    SAMPLED_BYTES = 1 << 18, /* enough, once there are a few lines */
    CHUNK_BYTES = 1 << 16,
    SHORT_CELL = 8,
};

/* In order of preference. */
enum {
    TAB,
    SEMICOLON,
    COMMA,
    BAR,
    SPACE,
    NUM_SEPARATORS
};
static const char separators[] = "\t;,| ";

typedef struct {
    size_t counts[NUM_SEPARATORS][SAMPLED_LINES];
    size_t num_lines;
    bool comma_between_words;     /* as opposed to decimal commas */
    bool semicolon_before_number; /* as opposed to those in a lineage */
} census;

static void count_line(census *found, const char *line, size_t length)
{
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_isalnum(line[i])) {
            continue;
        }
        bool starts_cell = i == 0 || line[i - 1] == '"' || strchr(separators, line[i - 1]) != NULL;
        if (line[i] == '"') {
            quoted = !quoted && starts_cell;
        }
        const char *kind = quoted ? NULL : strchr(separators, line[i]);
        if (kind != NULL && !(line[i] == ' ' && starts_cell && i > 0 && line[i - 1] != '"')) {
            found->counts[kind - separators][found->num_lines]++;
            found->semicolon_before_number |=
                line[i] == ';' && i + 1 < length && g_ascii_isdigit(line[i + 1]);
            found->comma_between_words |=
                line[i] == ',' && (i == 0 || i + 1 == length || !g_ascii_isdigit(line[i - 1]) ||
                                   !g_ascii_isdigit(line[i + 1]));
        }
    }
    found->num_lines++;
}

static void take_census(census *found, const char *text, size_t size)
{
    for (size_t start = 0, counted = 0; start < size && found->num_lines < SAMPLED_LINES &&
                                        (counted < SAMPLED_BYTES || found->num_lines < 6);) {
        size_t length = 0;
        while (start + length < size && text[start + length] != '\n' &&
               text[start + length] != '\r') {
            length++;
        }
        const char *line = text + start;
        start += length + 1;
        txs_trim(&line, &length);
        bool comment = length > 1 && line[0] == '#' && (line[1] == ' ' || line[1] == '#');
        if (length > 0 && !comment) {
            count_line(found, line, length);
            counted += length;
        }
    }
}

/* The most lines that agree on a count; one line may be one short, as a header can be. */
static size_t agreement(const size_t *counts, size_t num_lines)
{
    size_t best = 0;
    for (size_t i = 0; i < num_lines; i++) {
        size_t same = 0;
        bool one_short = false;
        for (size_t k = 0; counts[i] > 0 && k < num_lines; k++) {
            one_short |= same == 0 && counts[k] > 0 && counts[k] + 1 == counts[i];
            same += counts[k] == counts[i];
        }
        best = MAX(best, same + one_short);
    }
    return best;
}

static bool in_most_lines(const census *found, int kind)
{
    size_t present = 0;
    for (size_t i = 0; i < found->num_lines; i++) {
        present += found->counts[kind][i] > 0;
    }
    return present > 0 && 2 * present >= found->num_lines;
}

char txs_find_separator(GBytes *text)
{
    census found = {0};
    const size_t most_bytes = (size_t)64 << 20; /* A line may be a whole file. */
    take_census(&found, g_bytes_get_data(text, NULL), MIN(g_bytes_get_size(text), most_bytes));
    if (in_most_lines(&found, TAB)) {
        return '\t';
    }
    size_t scores[NUM_SEPARATORS];
    int best = TAB;
    for (int kind = TAB; kind < NUM_SEPARATORS; kind++) {
        scores[kind] = agreement(found.counts[kind], found.num_lines);
        /* Bars and spaces are common inside cells, so they win only over marks that may be too. */
        bool established = in_most_lines(&found, best) &&
                           (best == COMMA ? found.comma_between_words
                                          : best == SEMICOLON && found.semicolon_before_number);
        if (scores[kind] > scores[best] && (kind <= COMMA || !established)) {
            best = kind;
        }
    }
    return separators[best];
}

typedef struct {
    const char *file;
    char separator;
    txs_row_handler handler;
    void *context;
    GError **error;
    bool stopped;
    bool failed;
    bool after_return;
    size_t number;
    size_t width; /* of the row before */
    /* The line ends and separators inside those cells of the row that span lines. */
    size_t quoted_lines;
    size_t quoted_separators;
    /* The cells of the row, each ended by a zero byte. */
    char *text;
    size_t length;
    size_t text_capacity;
    const char **cells;
    size_t count;
    size_t cell_capacity;
} scanner;

static void fail_quote(scanner *scan)
{
    scan->stopped = scan->failed = true;
    txs_add_fault(
        scan->error, (txs_place){.file = scan->file, .row = scan->number}, "open_quote",
        "%s, row %zu: a quotation mark opens a cell and is not closed at its end. Close it, "
        "or replace it if it is a ditto mark.",
        scan->file, scan->number);
}

static void fail_limit(scanner *scan, size_t limit, const char *things)
{
    scan->stopped = scan->failed = true;
    txs_fail_limit(scan->error, scan->file, limit, things);
}

static bool make_room(scanner *scan, size_t length)
{
    if (scan->count > TXS_MAX_SIDE) {
        fail_limit(scan, TXS_MAX_SIDE, "columns");
        return false;
    }
    if (scan->count == scan->cell_capacity) {
        scan->cell_capacity = MIN(2 * scan->count + 64, TXS_MAX_SIDE + 1);
        scan->cells = g_renew(const char *, scan->cells, scan->cell_capacity);
    }
    if (scan->length + length >= scan->text_capacity) {
        scan->text_capacity = 2 * (scan->length + length) + 256;
        char *larger = g_malloc(scan->text_capacity);
        for (size_t i = 0; i < scan->count; i++) {
            scan->cells[i] = larger + (scan->cells[i] - scan->text);
        }
        if (scan->length > 0) {
            memcpy(larger, scan->text, scan->length);
        }
        g_free(scan->text);
        scan->text = larger;
    }
    return true;
}

static bool ends_cell(char byte, char separator)
{
    return byte == separator || byte == '\n' || byte == '\r';
}

/* A stray quote runs on to the next one, over other cells and rows. Whether this cell is plainly
 * such a stretch: between two ditto marks, or up to the middle of a later quoted cell. */
static bool swallowed_cells(scanner *scan, const char *cell, size_t length)
{
    size_t quotes = 0;
    size_t lines = 0;
    size_t dividers = 0;
    for (size_t i = 0; i < length; i++) {
        quotes += cell[i] == '"';
        dividers += cell[i] == scan->separator;
        lines += cell[i] == '\n' || (cell[i] == '\r' && (i + 1 == length || cell[i + 1] != '\n'));
    }
    scan->quoted_lines += lines;
    scan->quoted_separators += lines > 0 ? dividers : 0;
    bool between_marks = scan->separator != ' ' && dividers > 0 &&
                         ends_cell(cell[0], scan->separator) &&
                         ends_cell(cell[length - 1], scan->separator);
    return between_marks || (quotes % 2 == 1 && dividers > 0 && lines > 0);
}

/* Whether the lines of this row would each be a whole row, if its quotes were text. */
static bool swallowed_rows(const scanner *scan)
{
    return scan->quoted_separators > 0 && scan->width > 1 && scan->separator != ' ' &&
           (scan->quoted_separators + scan->count - 1 ==
                (scan->quoted_lines + 1) * (scan->width - 1) ||
            (scan->separator == '\t' && scan->quoted_separators + 1 >= scan->width));
}

/* True of nearly all abundances, which then need no closer look. */
static bool is_short_and_bare(const char *cell, size_t length)
{
    return length > 0 && length <= SHORT_CELL && g_ascii_isdigit(cell[0]) &&
           g_ascii_isdigit(cell[length - 1]);
}

static void on_cell(void *data, size_t length, void *context)
{
    scanner *scan = context;
    const char *cell = data;
    if (scan->stopped) {
        return;
    }
    if (!is_short_and_bare(cell, length)) {
        if (length > 0 && memchr(cell, scan->separator, length) != NULL &&
            swallowed_cells(scan, cell, length)) {
            fail_quote(scan);
            return;
        }
        txs_trim(&cell, &length);
        if (length == 0 && scan->separator == ' ') {
            return;
        }
        if (length > TXS_MAX_CELL_BYTES) {
            fail_limit(scan, TXS_MAX_CELL_BYTES, "bytes in one cell");
            return;
        }
    }
    if ((scan->count == scan->cell_capacity || scan->length + length >= scan->text_capacity) &&
        !make_room(scan, length)) {
        return;
    }
    char *out = scan->text + scan->length;
    if (length == 1) {
        *out = *cell;
    } else if (length > 0) {
        memcpy(out, cell, length);
    }
    out[length] = '\0';
    scan->cells[scan->count++] = out;
    scan->length += length + 1;
}

static void on_row(int terminator, void *context)
{
    scanner *scan = context;
    bool ends_pair = terminator == '\n' && scan->after_return && scan->count == 0;
    scan->after_return = terminator == '\r';
    if (scan->stopped || ends_pair) {
        return;
    }
    if (swallowed_rows(scan)) {
        fail_quote(scan);
    } else if (scan->count > 0) {
        scan->width = scan->count;
        txs_row row = {scan->number, scan->count, scan->cells};
        scan->stopped = !scan->handler(scan->context, &row);
    }
    scan->number++;
    scan->count = scan->length = scan->quoted_lines = scan->quoted_separators = 0;
}

bool txs_delimited_scan(GBytes *text, char separator, const char *file, txs_row_handler handler,
                        void *context, txs_control control, GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    scanner scan = {.file = file,
                    .separator = separator,
                    .handler = handler,
                    .context = context,
                    .error = error,
                    .number = 1};
    /* Lax, because a quote in the middle of a cell is ordinary text. */
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, CHUNK_BYTES);
    for (size_t start = 0; start < size && !scan.stopped; start += CHUNK_BYTES) {
        size_t length = MIN(size - start, CHUNK_BYTES);
        bool parsed = csv_parse(&parser, data + start, length, on_cell, on_row, &scan) == length;
        bool runs_on = !parsed || csv_get_buffer_size(&parser) > 2 * TXS_MAX_CELL_BYTES;
        if (runs_on && !scan.stopped && parser.quoted) {
            fail_quote(&scan);
        } else if (runs_on && !scan.stopped) {
            fail_limit(&scan, TXS_MAX_CELL_BYTES, "bytes in one cell");
        } else if (!txs_control_check(control, error)) {
            scan.stopped = scan.failed = true;
        }
        txs_control_advance(control, (double)length / (double)size);
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (!scan.stopped && csv_fini(&parser, on_cell, on_row, &scan) != 0) {
        fail_quote(&scan);
    }
    csv_free(&parser);
    g_free(scan.text);
    g_free(scan.cells);
    return !scan.failed;
}
