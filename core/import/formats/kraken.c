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
    size_t sample;    /* the matrix's column, for a report of one sample */
    size_t width;     /* of the header of a merged report; else 0 */
    GPtrArray *names; /* of its samples, from the comments above that header */
    GPtrArray *files;
    GString *lineage;
    GString *key;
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

/* A comment gives each sample a name and its file. By default the names are S1 and so on, in an
 * order that need not be the user's, so then the files are the ids unless only the names match. */
static void name_samples(const report_reader *reader, const txs_row *header)
{
    txs_matrix *matrix = reader->matrix;
    bool listed = FIRST_SAMPLE + 2 * reader->names->len + LAST_COLUMNS == header->count;
    g_autoptr(GPtrArray) renamed = g_ptr_array_new();
    bool numbered = listed;
    for (guint k = 0; k < reader->names->len; k++) {
        g_autofree char *usual = g_strdup_printf("S%u", k + 1);
        bool by_default = strcmp(reader->names->pdata[k], usual) == 0;
        g_ptr_array_add(renamed, (by_default ? reader->files : reader->names)->pdata[k]);
        numbered = numbered && by_default;
    }
    for (size_t c = FIRST_SAMPLE; c + LAST_COLUMNS + 1 < header->count; c += 2) {
        const char *cell = header->cells[c];
        g_autofree char *name =
            g_strndup(cell, strlen(cell) - (g_str_has_suffix(cell, "_all") ? strlen("_all") : 0));
        const GPtrArray *ids = numbered ? reader->files : reader->names;
        txs_matrix_add_id(matrix, TXS_COLUMNS, listed ? ids->pdata[(c - FIRST_SAMPLE) / 2] : name);
    }
    if (listed) {
        g_ptr_array_extend(matrix->other_ids, numbered ? reader->names : renamed, NULL, NULL);
    }
}

static void read_comment(report_reader *reader, const txs_row *row)
{
    GStringChunk *store = reader->matrix->store;
    if (reader->sample != SIZE_MAX || reader->width > 0) {
        return;
    }
    if (row->count == 2) {
        g_ptr_array_add(reader->names, (char *)txs_keep_text(store, row->cells[0] + 1));
        g_ptr_array_add(reader->files, (char *)txs_keep_text(store, row->cells[1]));
    }
    if (strcmp(row->cells[0], "#perc") == 0) {
        reader->width = row->count;
        name_samples(reader, row);
    }
}

/* Leaves the clades whose reads are all assigned, or that cannot hold this rank. Returns the row's
 * id, or NULL if it has none of the main ranks. */
static const char *walk_to(report_reader *reader, const txs_row *row, double reads)
{
    const char *letters = TXS_RANK_LETTERS;
    const char *code = row->cells[row->count - LAST_COLUMNS];
    /* Since 2025, NCBI has no rank that Kraken knows for the domains, so they are R1 or R2. */
    bool below_root = *code == 'R' && code[1] != '\0';
    bool domain = below_root && txs_is_domain(row->cells[row->count - 1]);
    const char *letter = strchr(letters, below_root ? 'd' : g_ascii_tolower(*code));
    bool main_rank = letter != NULL && (code[1] == '\0' || domain);
    /* G1 lies below a genus. */
    int rank = letter != NULL ? (int)(letter - letters) + !main_rank : *code == '-' ? NUM_RANKS : 0;
    for (; reader->depth > 0; reader->depth--) {
        const open_clade *last = &reader->path[reader->depth - 1];
        /* Bracken's rounding leaves a few reads of a clade unassigned. */
        if (last->rank < rank && last->closes - reader->assigned >= reads / 2) {
            break;
        }
        reader->assigned = fmax(reader->assigned, last->closes);
        g_string_truncate(reader->lineage, last->start);
    }
    if (!main_rank) {
        return *code == 'U' ? "unclassified" : NULL;
    }
    reader->path[reader->depth++] =
        (open_clade){rank, reader->lineage->len, reader->assigned + reads};
    txs_lineage_append(reader->lineage, *letter, row->cells[row->count - 1]);
    return reader->lineage->str;
}

/* One taxon under two lineages would be two taxa, each of which the other samples lack. */
static bool check_lineage(const report_reader *reader, const txs_row *row, size_t index)
{
    txs_matrix *matrix = reader->matrix;
    const GPtrArray *ids = matrix->ids[TXS_ROWS];
    const char *name = row->cells[row->count - 1];
    g_string_printf(reader->key, "%s %s", row->cells[row->count - 2], name);
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(matrix->known_taxa, reader->key->str));
    if (known == 0) {
        g_hash_table_insert(matrix->known_taxa,
                            g_string_chunk_insert(matrix->store, reader->key->str),
                            GSIZE_TO_POINTER(index + 1));
        return true;
    }
    return txs_add_fault(reader->error, reader->place, "mixed_databases",
                         "%s, row %zu has the lineage %s, but an earlier report has %s. The "
                         "reports seem to come from two databases. Classify all samples with one.",
                         reader->place.file, row->number, (char *)ids->pdata[index],
                         (char *)ids->pdata[known - 1]);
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
    size_t fresh = matrix->ids[TXS_ROWS]->len;
    size_t index = txs_matrix_find_id(matrix, TXS_ROWS, id, reader->error);
    if (index == SIZE_MAX || reader->sample != SIZE_MAX) {
        return index != SIZE_MAX && (index != fresh || check_lineage(reader, row, index)) &&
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
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) lineage = g_string_new(NULL);
    report_reader reader = {
        .matrix = matrix,
        .place = {.file = txs_keep_text(matrix->store, file->source->name), .column = "reads"},
        .sample = column,
        .names = names,
        .files = files,
        .key = key,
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
            (layout->first_rows->len == 0 ||
             is_report_row(&g_array_index(layout->first_rows, txs_row, 0))));
}

const txs_format txs_format_kraken = {"kraken", TXS_SEES_TABLE, is_report, read_report};
