/* Tables with a row per value. In a long table a column names each row's sample, as from phyloseq's
 * psmelt, taxpasta or sylph. A profile is the same for one sample, without that column. */
#include "core/base/diagnostic.h"
#include "core/import/formats/formats.h"
#include "core/import/formats/mixed.h"
#include "core/import/formats/taxa.h"

#include <math.h>
#include <string.h>

#define NONE TXS_NO_COLUMN

enum {
    MAX_WIDTH = 1000
};

/* Where a table has several, counts come first: they also tell the depth. */
static const char *const value_names[] = {
    "newestreads estimatedcounts",
    "count counts readcount readcounts nreads numreads",
    "abundance",
    "relativeabundance taxonomicabundance relabundance relabund relab",
    "proportion fraction percent percentage",
    "reads",
    "value freq frequency n",
};

typedef struct {
    txs_taxon_columns taxon;
    size_t sample;
    size_t time; /* where a sample has no id, `sample` is its subject and this its time */
    size_t value;
} entry_columns;

static bool holds_numbers(const txs_layout *layout, size_t column)
{
    txs_column_glance glance = txs_layout_glance(layout, column);
    return glance.numbers > glance.words;
}

static size_t find_value_column(const txs_layout *layout)
{
    const char *stated = layout->source->options->value_column;
    if (stated != NULL) {
        g_autofree char *folded = txs_fold_name(stated);
        return txs_layout_column(layout, folded);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(value_names); i++) {
        size_t column = txs_layout_column(layout, value_names[i]);
        if (column != NONE &&
            txs_layout_glance(layout, column).words <= txs_layout_glance(layout, column).numbers) {
            return column;
        }
    }
    return NONE;
}

static bool names_taxon_id(const char *name)
{
    return (txs_names_taxon(name) && !txs_name_is(name, "id name clade")) ||
           txs_name_is(name, "genomefile pathway genefamily");
}

static bool names_sample_id(const char *name)
{
    return (txs_names_sample(name) && !txs_name_is(name, "id")) || txs_name_is(name, "samplefile");
}

/* False if no column is named as a taxon's. */
static bool find_taxon(const txs_layout *layout, txs_taxon_columns *taxon)
{
    *taxon = txs_find_taxon_columns(layout);
    const size_t choices[] = {txs_layout_select(layout, names_taxon_id), taxon->tax_id,
                              txs_layout_column(layout, "taxon taxonname"), taxon->lineage};
    for (size_t i = 0; i < G_N_ELEMENTS(choices) && taxon->id == NONE; i++) {
        taxon->id = choices[i];
    }
    for (size_t r = 0; r < G_N_ELEMENTS(taxon->ranks) && taxon->id == NONE && taxon->num_ranks == 1;
         r++) {
        taxon->id = taxon->ranks[r];
    }
    if (taxon->id == NONE && taxon->num_ranks == 0) {
        taxon->id = txs_layout_column(layout, "name");
    }
    return taxon->id != NONE || taxon->num_ranks > 0;
}

/* The one column that has no role yet and holds numbers, or words; else NONE. */
static size_t only_other(const txs_layout *layout, const entry_columns *columns, bool numbers)
{
    size_t found = NONE;
    for (size_t c = 0; c < layout->width; c++) {
        if (!txs_is_taxon_column(&columns->taxon, c) && c != columns->sample &&
            c != columns->value && !txs_names_annotation(layout->names[c]) &&
            holds_numbers(layout, c) == numbers) {
            if (found != NONE) {
                return NONE;
            }
            found = c;
        }
    }
    return found;
}

static bool find_long_columns(const txs_layout *layout, entry_columns *found)
{
    if (layout->width < 3 || layout->width > MAX_WIDTH) {
        return false;
    }
    *found = (entry_columns){.sample = txs_layout_select(layout, names_sample_id),
                             .time = NONE,
                             .value = find_value_column(layout)};
    bool has_taxon = find_taxon(layout, &found->taxon);
    size_t subject = txs_layout_select(layout, txs_names_subject);
    if (found->sample == NONE && subject != NONE && txs_find_time_column(layout) != NONE) {
        found->sample = subject;
        found->time = txs_find_time_column(layout);
    }
    int named = has_taxon + (found->sample != NONE) + (found->value != NONE);
    if (layout->width == 3 && named == 2) {
        /* The third has another name. A wide table of one taxon or sample repeats no id. */
        size_t *unnamed = !has_taxon              ? &found->taxon.id
                          : found->sample == NONE ? &found->sample
                                                  : &found->value;
        *unnamed = only_other(layout, found, unnamed == &found->value);
        return *unnamed != NONE &&
               txs_layout_repeats(layout, found->sample) +
                       txs_layout_repeats(layout, found->taxon.id) >
                   0 &&
               !txs_names_subject(layout->names[*unnamed]) &&
               !txs_names_time(layout->names[*unnamed]);
    }
    /* A samples table may well have a host's species and a number of reads. */
    bool surely_taxa =
        found->taxon.num_ranks != 1 || txs_layout_select(layout, names_taxon_id) != NONE;
    return named == 3 &&
           (surely_taxa || layout->width == 3 || txs_layout_repeats(layout, found->sample) ||
            !txs_name_is(layout->names[found->value], "reads nreads numreads readcount n"));
}

typedef struct {
    txs_matrix *matrix;
    entry_columns columns;
    size_t sample; /* of the last row, or of the whole profile */
    txs_place place;
    size_t *
        varies; /* [column of the matrix's samples]: a row where it differs within a sample, or 0 */
    GString *scratch;
    bool failed;
    GError **error;
} entry_reader;

static bool is_same_text(const char *cell, const char *kept)
{
    if (strcmp(cell, kept) == 0 || g_str_is_ascii(cell)) {
        return strcmp(cell, kept) == 0;
    }
    g_autoptr(GStringChunk) store = g_string_chunk_new(64);
    return strcmp(txs_keep_text(store, cell), kept) == 0;
}

static bool find_sample(entry_reader *reader, const txs_row *row)
{
    txs_matrix *matrix = reader->matrix;
    const char *id = txs_row_cell(row, reader->columns.sample);
    if (reader->columns.time != NONE) {
        g_string_append_c(g_string_assign(reader->scratch, id), '_');
        id = g_string_append(reader->scratch, txs_row_cell(row, reader->columns.time))->str;
    }
    const GPtrArray *ids = matrix->ids[TXS_COLUMNS];
    if (reader->sample >= ids->len || strcmp(ids->pdata[reader->sample], id) != 0) {
        reader->sample = txs_matrix_find_id(matrix, TXS_COLUMNS, id, reader->error);
    }
    txs_sheet *sheet = matrix->samples;
    if (reader->sample >= sheet->num_rows) {
        return reader->sample != SIZE_MAX && txs_sheet_append(sheet, row, id, reader->error);
    }
    for (size_t c = 1; c < sheet->num_columns; c++) {
        const txs_column *column = &sheet->columns[c];
        if (reader->varies[c] == 0 &&
            !is_same_text(txs_row_cell(row, column->place), txs_cell(column, reader->sample))) {
            reader->varies[c] = row->number;
        }
    }
    return true;
}

static bool add_entry(entry_reader *reader, const txs_row *row)
{
    txs_matrix *matrix = reader->matrix;
    const txs_taxon_columns *taxon = &reader->columns.taxon;
    size_t second = reader->columns.sample == 0 ? taxon->id : reader->columns.sample;
    if (reader->columns.sample != NONE && *txs_row_cell(row, second) == '\0' &&
        txs_names_total(row->cells[0])) {
        double total = txs_parse_number(txs_row_cell(row, reader->columns.value), matrix->mark);
        txs_matrix_loss(matrix, "totals")->total += isnan(total) ? 0 : total;
        return true;
    }
    if (reader->columns.sample != NONE && !find_sample(reader, row)) {
        return false;
    }
    size_t index = txs_matrix_find_id(matrix, TXS_ROWS, txs_taxon_id(taxon, row, reader->scratch),
                                      reader->error);
    if (index == matrix->lineages->len) {
        g_ptr_array_add(
            matrix->lineages,
            (char *)txs_keep_text(matrix->store, txs_taxon_lineage(taxon, row, reader->scratch)));
        g_array_append_vals(matrix->numbers[TXS_ROWS], &row->number, 1);
    }
    reader->place.row = row->number;
    return index != SIZE_MAX && txs_matrix_add_cell(matrix, index, reader->sample,
                                                    txs_row_cell(row, reader->columns.value),
                                                    &reader->place, reader->error);
}

static bool read_row(void *context, const txs_row *row)
{
    entry_reader *reader = context;
    reader->failed = !add_entry(reader, row);
    return !reader->failed;
}

static bool read_rows(entry_reader *reader, const txs_layout *layout, txs_control control)
{
    txs_matrix *matrix = reader->matrix;
    g_autoptr(GString) scratch = g_string_new(NULL);
    reader->scratch = scratch;
    reader->place =
        (txs_place){.file = txs_keep_text(matrix->store, layout->source->name),
                    .column = txs_keep_text(matrix->store, layout->names[reader->columns.value])};
    matrix->sample_side = TXS_COLUMNS;
    matrix->tax_ids = reader->columns.taxon.tax_id != NONE;
    return txs_layout_scan(layout, read_row, reader, control, reader->error) && !reader->failed;
}

/* The other columns are the samples' metadata, but for those that differ within a sample. */
static bool read_pass(txs_matrix *matrix, const txs_layout *layout, entry_columns columns,
                      GPtrArray *unused, txs_control control, GError **error)
{
    g_autofree bool *others = g_new(bool, layout->width);
    for (size_t c = 0; c < layout->width; c++) {
        others[c] = !txs_is_taxon_column(&columns.taxon, c) && c != columns.value &&
                    (c != columns.sample || columns.time != NONE);
    }
    txs_matrix_restart(matrix, TXS_ROWS);
    txs_matrix_restart(matrix, TXS_COLUMNS);
    txs_sheet *sheet = matrix->samples = txs_sheet_start(layout, others, error);
    txs_sheet_add_id_column(sheet, columns.time == NONE ? layout->names[columns.sample] : "");
    g_autofree size_t *varies = g_new0(size_t, sheet->num_columns);
    entry_reader reader = {.matrix = matrix, .columns = columns, .varies = varies, .error = error};
    if (!read_rows(&reader, layout, control)) {
        return false;
    }
    g_ptr_array_set_size(unused, 0);
    for (size_t c = sheet->num_columns; c-- > 1;) {
        const char *name = sheet->columns[c].name;
        if (varies[c] > 0 && layout->source->options->holds_metadata &&
            (txs_names_subject(name) || txs_names_time(name) ||
             txs_is_stated_metadata(layout, name))) {
            return txs_add_fault(
                error, (txs_place){.file = matrix->name, .row = varies[c], .column = name},
                "changes_within_sample",
                "%s, row %zu, column %s: this differs from the first row of the same sample. Make "
                "them agree, or give each sample an id of its own.",
                matrix->name, varies[c], txs_excerpt_of(name).text);
        }
        if (varies[c] > 0) {
            if (sheet->columns[c].named) {
                g_ptr_array_add(unused, (char *)sheet->columns[c].name);
            }
            txs_sheet_remove_column(sheet, c);
        }
    }
    txs_sheet_finish(sheet, layout->source);
    return true;
}

static txs_mark guess_mark(const txs_layout *layout, size_t column, bool may_be_counts)
{
    txs_mark_votes votes = {0};
    for (size_t row = 0; row < layout->first_rows->len; row++) {
        txs_mark_vote(&votes, txs_layout_cell(layout, row, column));
    }
    return txs_source_mark(layout->source, votes, may_be_counts);
}

static bool read_long_table(txs_matrix *matrix, const txs_file *file, txs_control control,
                            GPtrArray *notices, GError **error)
{
    txs_layout *layout = file->layout;
    entry_columns columns;
    find_long_columns(layout, &columns);
    layout->max_rows = TXS_MAX_LONG_ROWS;
    matrix->mark = guess_mark(layout, columns.value, true);
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    if (!read_pass(matrix, layout, columns, unused, control, error)) {
        return false;
    }
    txs_mark mark = txs_source_mark(file->source, matrix->votes, true);
    if (mark != matrix->mark) {
        matrix->mark = mark;
        if (!read_pass(matrix, layout, columns, unused, txs_control_part(control, 0), error)) {
            return false;
        }
    }
    if (columns.taxon.rank != NONE) {
        txs_complete_ranks(matrix);
    }
    txs_layout_note(layout, notices);
    txs_note_file(
        notices, matrix->name, "long_table",
        "The table has a row per sample and taxon. Its abundances were read from the column "
        "%s, and a pair without a row counts as zero.",
        txs_excerpt_of(layout->names[columns.value]).text);
    txs_note_names(notices, matrix->name, "columns_ignored", unused,
                   "Other columns that differ within a sample were skipped");
    return true;
}

static bool is_long_table(const txs_file *file)
{
    entry_columns columns;
    return find_long_columns(file->layout, &columns);
}

const txs_format txs_format_long_table = {"long_table", TXS_SEES_TABLE, is_long_table,
                                          read_long_table};

bool txs_read_plain_profile(txs_matrix *matrix, const txs_file *file, size_t column,
                            const char **kind, txs_control control, GError **error)
{
    txs_layout *layout = file->layout;
    if (!layout->marked &&
        !isnan(txs_parse_number(layout->names[layout->width - 1], TXS_MARK_PLAIN))) {
        txs_layout_drop_header(layout);
    }
    entry_columns columns = {.sample = NONE, .time = NONE, .value = find_value_column(layout)};
    if (!find_taxon(layout, &columns.taxon)) {
        columns.taxon.id = 0;
    }
    g_autofree char *values = columns.value != NONE
                                  ? g_strconcat("the column ", layout->names[columns.value], NULL)
                                  : g_strdup("the one column of numbers");
    *kind = txs_keep_text(matrix->store, values);
    if (columns.value == NONE && file->source->options->value_column == NULL) {
        columns.value = only_other(layout, &columns, true);
    }
    if (columns.value == NONE) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (size_t c = 0; c < layout->width; c++) {
            if (holds_numbers(layout, c)) {
                g_ptr_array_add(names, (char *)layout->names[c]);
            }
        }
        txs_add_fault(error, (txs_place){.field = "columns.abundance", .file = matrix->name},
                      "missing_column",
                      "%s should be one sample's profile, but it is not clear which column holds "
                      "the abundances. Set "
                      "columns.abundance, or take the file out of the archive.",
                      file->source->name);
        txs_offer_names(*error, names);
        return false;
    }
    matrix->mark = guess_mark(layout, columns.value, false);
    entry_reader reader = {.matrix = matrix, .columns = columns, .sample = column, .error = error};
    return read_rows(&reader, layout, control);
}
