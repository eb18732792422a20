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
    MAX_WIDTH = 1000,
    MAX_PASSES = 6,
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
    txs_sample_key key; /* where a sample has no id; `sample` is then its first column */
    size_t value;
} entry_columns;

static bool holds_numbers(const txs_layout *layout, size_t column)
{
    txs_column_glance glance = txs_layout_glance(layout, column);
    return glance.numbers > glance.words;
}

/* `ruled_out` marks columns, or is NULL. */
static size_t find_value_column(const txs_layout *layout, const bool *ruled_out)
{
    const char *stated = layout->source->options->value_column;
    if (stated != NULL) {
        return txs_find_stated_column(layout, stated);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(value_names); i++) {
        for (size_t c = 0; c < layout->width; c++) {
            if ((ruled_out == NULL || !ruled_out[c]) &&
                txs_name_is(layout->names[c], value_names[i]) &&
                txs_layout_glance(layout, c).words <= txs_layout_glance(layout, c).numbers) {
                return c;
            }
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
    size_t stated = txs_find_stated_column(layout, layout->source->options->sample_column);
    *found = (entry_columns){.sample = stated != NONE ? stated
                                                      : txs_layout_select(layout, names_sample_id),
                             .value = find_value_column(layout, NULL)};
    bool has_taxon = find_taxon(layout, &found->taxon);
    if (found->sample == NONE) {
        found->key = txs_find_sample_key(layout, NONE);
        found->sample = found->key.count > 0 ? found->key.columns[0] : NONE;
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
    /* A samples table may well have a host's species or family, and a number of reads. */
    bool surely_taxa = found->taxon.num_ranks == 0 || found->taxon.num_ranks > 2 ||
                       txs_layout_select(layout, names_taxon_id) != NONE;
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
    GArray *firsts; /* double: each taxon's first value; or NULL */
    bool varies_in_taxon;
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
    if (reader->columns.key.count > 0) {
        id = txs_sample_key_text(&reader->columns.key, row, reader->scratch);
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
    if (reader->firsts != NULL && !reader->varies_in_taxon && index != SIZE_MAX) {
        double value = txs_parse_number(txs_row_cell(row, reader->columns.value), matrix->mark);
        g_array_append_vals(reader->firsts, &value, index == reader->firsts->len);
        reader->varies_in_taxon = value != g_array_index(reader->firsts, double, index);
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

/* What a pass over the whole table shows. */
typedef struct {
    bool *varies;      /* [column] within some sample */
    bool *differs;     /* [column] between the samples' first rows */
    bool values_vary;  /* both within samples and within taxa, as far as the table can show */
    GPtrArray *unused; /* the names of the columns that were skipped */
} findings;

static void findings_clear(findings *found)
{
    g_free(found->varies);
    g_free(found->differs);
    g_ptr_array_unref(found->unused);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(findings, findings_clear)

static bool refuse_change(const txs_matrix *matrix, const txs_layout *layout, entry_columns columns,
                          txs_place place, GError **error)
{
    place.field = columns.key.count > 0 ? "columns.subject" : NULL;
    txs_add_fault(
        error, place, "changes_within_sample",
        "%s, row %zu, column %s: this differs from the first row of the same sample. Make "
        "them agree, or give each sample an id of its own.",
        matrix->name, place.row, txs_excerpt_of(place.column).text);
    if (columns.key.count > 0 && columns.key.subject_parts == 1) {
        txs_recommend(txs_last_fault(*error), place.field,
                      txs_list_value_with((const char *const[]){place.column, NULL},
                                          layout->names[columns.sample]));
    }
    return false;
}

/* The other columns are the samples' metadata, but for those that differ within a sample. */
static bool read_pass(txs_matrix *matrix, const txs_layout *layout, entry_columns columns,
                      findings *found, txs_control control, GError **error)
{
    g_autofree bool *watched = g_new(bool, layout->width);
    for (size_t c = 0; c < layout->width; c++) {
        watched[c] = c != columns.taxon.id && (c != columns.sample || columns.key.count > 0);
    }
    txs_matrix_restart(matrix, TXS_ROWS);
    txs_matrix_restart(matrix, TXS_COLUMNS);
    txs_sheet *sheet = matrix->samples = txs_sheet_start(layout, watched, error);
    txs_sheet_add_id_column(sheet, columns.key.count == 0 ? layout->names[columns.sample] : "");
    g_autofree size_t *varies = g_new0(size_t, sheet->num_columns);
    g_autoptr(GArray) firsts = g_array_new(FALSE, FALSE, sizeof(double));
    entry_reader reader = {
        .matrix = matrix, .columns = columns, .varies = varies, .firsts = firsts, .error = error};
    if (!read_rows(&reader, layout, control)) {
        return false;
    }
    g_ptr_array_set_size(found->unused, 0);
    for (size_t c = sheet->num_columns; c-- > 1;) {
        const txs_column *column = &sheet->columns[c];
        const char *name = column->name;
        bool other =
            !txs_is_taxon_column(&columns.taxon, column->place) && column->place != columns.value;
        if (other && varies[c] > 0 && layout->source->options->holds_metadata &&
            (txs_names_subject(name) || txs_names_time(name) ||
             txs_is_stated_metadata(layout, name))) {
            txs_place place = {.file = matrix->name, .row = varies[c], .column = name};
            return refuse_change(matrix, layout, columns, place, error);
        }
        g_autoptr(GPtrArray) levels = other ? NULL : txs_column_levels(column, NULL, 0);
        found->varies[column->place] = varies[c] > 0;
        found->differs[column->place] = levels != NULL && levels->len > 1;
        if (other && varies[c] > 0 && column->named) {
            g_ptr_array_add(found->unused, (char *)name);
        }
        if (!other || varies[c] > 0) {
            txs_sheet_remove_column(sheet, c);
        }
    }
    found->values_vary =
        (found->varies[columns.value] || matrix->num_entries <= sheet->num_rows) &&
        (reader.varies_in_taxon || matrix->num_entries <= matrix->ids[TXS_ROWS]->len);
    txs_sheet_finish(sheet, layout->source);
    return true;
}

/* A rank that goes with the sample, and not with the taxon, is the host's. */
static bool release_host_ranks(const txs_matrix *matrix, txs_taxon_columns *taxon,
                               const findings *found)
{
    size_t before = taxon->num_ranks;
    for (size_t r = 0; r < G_N_ELEMENTS(taxon->ranks); r++) {
        size_t c = taxon->ranks[r];
        if (c != NONE && c != taxon->id && !found->varies[c] && found->differs[c] &&
            matrix->num_entries >= 2 * (size_t)matrix->ids[TXS_COLUMNS]->len &&
            (taxon->id != NONE || taxon->num_ranks > 1)) {
            taxon->ranks[r] = NONE;
            taxon->num_ranks--;
        }
    }
    return taxon->num_ranks < before;
}

/* A sample's read count, or a taxon's, is no abundance. Takes the next column with a usual name
 * or, if only others are left, asks. */
static bool replace_values(const txs_layout *layout, entry_columns *columns, const findings *found,
                           bool *ruled_out, GError **error)
{
    ruled_out[columns->value] = true;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t c = 0; c < layout->width; c++) {
        ruled_out[c] |= !found->varies[c] || txs_is_taxon_column(&columns->taxon, c) ||
                        *layout->names[c] == '\0' || !holds_numbers(layout, c);
        if (!ruled_out[c]) {
            g_ptr_array_add(names, (char *)layout->names[c]);
        }
    }
    size_t next = find_value_column(layout, ruled_out);
    if (next == NONE && names->len > 0) {
        const char *name = layout->names[columns->value];
        txs_add_fault(error, (txs_place){"columns.abundance", layout->source->name, 0, name},
                      "ambiguous_column",
                      "In %s, the column %s is the same throughout each %s, so it seems to hold no "
                      "abundances. Which column does?",
                      layout->source->name, txs_excerpt_of(name).text,
                      found->varies[columns->value] ? "taxon" : "sample");
        g_ptr_array_add(names, (char *)name);
        txs_offer_names(*error, names);
        return false;
    }
    columns->value = next != NONE ? next : columns->value;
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
    g_auto(findings) found = {.varies = g_new0(bool, layout->width),
                              .differs = g_new0(bool, layout->width),
                              .unused = g_ptr_array_new()};
    g_autofree bool *ruled_out = g_new0(bool, layout->width);
    /* The first rows may mislead. The table is read again while the whole of it shows otherwise. */
    bool again = true;
    for (size_t pass = 0, value = NONE; again && pass < MAX_PASSES; pass++) {
        if (value != columns.value) {
            value = columns.value;
            matrix->votes = (txs_mark_votes){0};
            matrix->mark = guess_mark(layout, value, true);
        }
        if (!read_pass(matrix, layout, columns, &found, txs_control_part(control, pass == 0),
                       error) ||
            (!found.values_vary && pass + 2 < MAX_PASSES &&
             file->source->options->value_column == NULL &&
             !replace_values(layout, &columns, &found, ruled_out, error))) {
            return false;
        }
        txs_mark mark = txs_source_mark(file->source, matrix->votes, true);
        again = release_host_ranks(matrix, &columns.taxon, &found) || value != columns.value ||
                mark != matrix->mark;
        matrix->mark = mark;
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
    txs_note_names(notices, matrix->name, "columns_ignored", found.unused,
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
    if (layout->first_rows->len == 0) {
        *kind = NULL;
        return true;
    }
    entry_columns columns = {.sample = NONE, .value = find_value_column(layout, NULL)};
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
                      "the abundances. Choose it, or take the file out of the archive.",
                      file->source->name);
        txs_offer_names(*error, names);
        return false;
    }
    matrix->mark = guess_mark(layout, columns.value, false);
    entry_reader reader = {.matrix = matrix, .columns = columns, .sample = column, .error = error};
    return read_rows(&reader, layout, control);
}
