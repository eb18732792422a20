/* Kraken's reports, alone or as combine_kreports.py merges them. A row has a percentage, the reads
 * in a clade, those assigned to the clade itself and, last, its rank code, tax id and name. The
 * rows walk the tree depth first. Those of the main ranks become stacked lineages. */
#include "core/import/formats/formats.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    CLADE_READS = 1,
    OWN_READS = 2,
    FIRST_SAMPLE = 3, /* in a merged report, where each has those two columns */
    LAST_COLUMNS = 3,
    LEAST_COLUMNS = 6,
    NUM_RANKS = sizeof TXS_RANK_LETTERS - 1,
};

/* A clade that the walk is inside. */
typedef struct {
    int rank;
    size_t start;  /* of its name in the lineage */
    double closes; /* once so many reads have been assigned */
} open_clade;

typedef struct {
    txs_matrix *matrix;
    txs_place place;
    size_t sample;      /* the matrix's column, for a report of one sample */
    size_t width;       /* of the header of a merged report; else 0 */
    GPtrArray *samples; /* as the comments above that header name them */
    GString *lineage;
    open_clade path[NUM_RANKS];
    size_t depth;
    double assigned;
    bool failed;
    GError **error;
} report_reader;

static bool is_count(const char *cell)
{
    const char *end = cell + strspn(cell, "0123456789");
    return end > cell && (*end == '\0' || strcmp(end, ".0") == 0);
}

/* Without the empty cells at its end. */
static txs_row trimmed(const txs_row *row)
{
    txs_row shorter = *row;
    while (shorter.count > 0 && *shorter.cells[shorter.count - 1] == '\0') {
        shorter.count--;
    }
    return shorter;
}

static bool is_report_row(const txs_row *whole)
{
    txs_row row = trimmed(whole);
    if (row.count < LEAST_COLUMNS) {
        return false;
    }
    const char *code = row.cells[row.count - LAST_COLUMNS];
    return *code != '\0' && strchr("URDKPCOFGS-", *code) != NULL &&
           code[1 + strspn(code + 1, "0123456789")] == '\0' && g_ascii_isdigit(*row.cells[0]) &&
           is_count(row.cells[CLADE_READS]) && is_count(row.cells[OWN_READS]) &&
           is_count(row.cells[row.count - 2]);
}

/* The header only numbers the samples. A comment gives each a name, by default S1 and so on, and
 * its file. */
static void read_comment(report_reader *reader, const txs_row *row)
{
    txs_matrix *matrix = reader->matrix;
    if (reader->sample != SIZE_MAX || reader->width > 0) {
        return;
    }
    if (row->count == 2) {
        g_autofree char *numbered = g_strdup_printf("#S%u", reader->samples->len + 1);
        const char *name = strcmp(row->cells[0], numbered) == 0 ? row->cells[1] : row->cells[0] + 1;
        g_ptr_array_add(reader->samples, (char *)txs_keep_text(matrix->store, name));
    }
    if (strcmp(row->cells[0], "#perc") != 0) {
        return;
    }
    reader->width = row->count;
    bool listed = FIRST_SAMPLE + 2 * reader->samples->len + LAST_COLUMNS == row->count;
    for (size_t c = FIRST_SAMPLE; c + LAST_COLUMNS + 1 < row->count; c += 2) {
        const char *header = row->cells[c];
        g_autofree char *name = g_strndup(
            header, strlen(header) - (g_str_has_suffix(header, "_all") ? strlen("_all") : 0));
        txs_matrix_add_id(matrix, TXS_COLUMNS,
                          listed ? reader->samples->pdata[(c - FIRST_SAMPLE) / 2] : name);
    }
}

/* Leaves the clades whose reads are all assigned, or that cannot hold this rank. Returns the row's
 * id, or NULL if it has none of the main ranks. */
static const char *walk_to(report_reader *reader, const txs_row *row, double reads)
{
    const char *letters = TXS_RANK_LETTERS;
    const char *code = row->cells[row->count - LAST_COLUMNS];
    const char *letter = strchr(letters, g_ascii_tolower(*code));
    bool main_rank = letter != NULL && code[1] == '\0';
    /* G1 lies below a genus, and R1 below the root. */
    int rank = letter != NULL ? (int)(letter - letters) + !main_rank : *code == '-' ? NUM_RANKS : 0;
    while (reader->depth > 0 && (reader->path[reader->depth - 1].rank >= rank ||
                                 reader->path[reader->depth - 1].closes <= reader->assigned)) {
        g_string_truncate(reader->lineage, reader->path[--reader->depth].start);
    }
    if (!main_rank) {
        return *code == 'U' ? "unclassified" : NULL;
    }
    reader->path[reader->depth++] =
        (open_clade){rank, reader->lineage->len, reader->assigned + reads};
    txs_lineage_append(reader->lineage, *letter, row->cells[row->count - 1]);
    return reader->lineage->str;
}

static bool add_row(report_reader *reader, const txs_row *row)
{
    txs_matrix *matrix = reader->matrix;
    reader->place.row = row->number;
    double reads = txs_parse_number(txs_row_cell(row, CLADE_READS), TXS_MARK_PLAIN);
    /* The script leaves out the samples that have no unclassified reads, and so shortens that row.
     */
    bool uneven = reader->sample == SIZE_MAX && row->count != reader->width;
    if (!is_report_row(row) || isnan(reads) ||
        (uneven && *row->cells[row->count - LAST_COLUMNS] != 'U')) {
        return txs_add_fault(reader->error, reader->place, "damaged_file",
                             "%s, row %zu is not a row of a Kraken report. Was the file cut short?",
                             reader->place.file, row->number);
    }
    if (reads == 0) {
        return true;
    }
    const char *id = walk_to(reader, row, reads);
    reader->assigned += txs_parse_number(row->cells[OWN_READS], TXS_MARK_PLAIN);
    if (id == NULL || uneven) {
        txs_matrix_loss(matrix, uneven ? "unassigned reads" : "sums of other taxa")->total += reads;
        return true;
    }
    size_t index = txs_matrix_find_id(matrix, TXS_ROWS, id, reader->error);
    if (index == SIZE_MAX || reader->sample != SIZE_MAX) {
        return index != SIZE_MAX &&
               txs_matrix_add(matrix, index, reader->sample, reads, reader->error);
    }
    for (size_t c = 0; c < matrix->ids[TXS_COLUMNS]->len; c++) {
        if (!txs_matrix_add_cell(matrix, index, c, row->cells[FIRST_SAMPLE + 2 * c], &reader->place,
                                 reader->error)) {
            return false;
        }
    }
    return true;
}

static bool read_row(void *context, const txs_row *whole)
{
    report_reader *reader = context;
    txs_row row = trimmed(whole);
    if (row.count > 0 && row.cells[0][0] == '#') {
        read_comment(reader, &row);
    } else if (row.count > 0) {
        reader->failed = !add_row(reader, &row);
    }
    return !reader->failed;
}

bool txs_read_kraken_profile(txs_matrix *matrix, const txs_file *file, size_t column,
                             txs_control control, GError **error)
{
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    g_autoptr(GString) lineage = g_string_new(NULL);
    report_reader reader = {
        .matrix = matrix,
        .place = {.file = txs_keep_text(matrix->store, file->source->name), .column = "reads"},
        .sample = column,
        .samples = samples,
        .lineage = lineage,
        .error = error};
    matrix->sample_side = TXS_COLUMNS;
    matrix->clades = true;
    return txs_source_scan(file->source, read_row, &reader, control, error) && !reader.failed;
}

static bool read_report(txs_matrix *matrix, const txs_file *file, txs_control control,
                        GPtrArray *notices G_GNUC_UNUSED, GError **error)
{
    if (!file->layout->marked) {
        return txs_add_fault(error, (txs_place){.file = matrix->name}, "one_sample",
                             "%s is the Kraken report of one sample. Put the reports of all "
                             "samples in one zip archive.",
                             matrix->name);
    }
    return txs_read_kraken_profile(matrix, file, SIZE_MAX, control, error);
}

static bool is_report(const txs_file *file)
{
    const txs_layout *layout = file->layout;
    return strcmp(layout->header.cells[0], "#perc") == 0 ||
           (is_report_row(&layout->header) &&
            is_report_row(&g_array_index(layout->first_rows, txs_row, 0)));
}

const txs_format txs_format_kraken = {"kraken", TXS_SEES_TABLE, is_report, read_report};
