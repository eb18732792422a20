/* Abundances with a row per taxon or per sample, in text or a workbook. Classic BIOM, DADA2,
 * mothur, MetaPhlAn, Bracken, HUMAnN, EMU and taxpasta differ only in what stands beside the
 * numbers. */
#include "core/base/diagnostic.h"
#include "core/import/formats/formats.h"
#include "core/import/formats/mixed.h"
#include "core/import/formats/taxa.h"
#include "core/import/text/lineage.h"

#include <math.h>
#include <string.h>

#define NONE TXS_NO_COLUMN

typedef struct {
    txs_matrix *matrix;
    const txs_layout *layout;
    txs_taxon_columns taxon; /* its id is the row's, whether that is a taxon or a sample */
    txs_mixed_columns mixed;
    size_t level_column;   /* mothur's label, or Bracken's rank */
    size_t count_column;   /* mothur's numOtus */
    GArray *value_columns; /* size_t */

    /* What a pass assumes, as it does the matrix's mark. If the whole file shows otherwise, it is
     * read again. */
    const char *level;

    GHashTable *levels;
    const char *finest_level;
    double finest_count;
    size_t widest;
    GPtrArray *tax_ids; /* [row], or empty */
    GString *scratch;
    bool failed;
    GError **error;
} table_reader;

static void table_reader_clear(table_reader *reader)
{
    g_free(reader->mixed.metadata);
    g_array_unref(reader->value_columns);
    g_hash_table_unref(reader->levels);
    g_ptr_array_unref(reader->tax_ids);
    g_string_free(reader->scratch, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_reader, table_reader_clear)

/* Words only. "12 reads" and "#DIV/0!" are failed numbers. */
static bool holds_words(const txs_layout *layout, size_t column)
{
    bool found = false;
    for (size_t row = 0; row < layout->first_rows->len; row++) {
        const char *cell = txs_layout_cell(layout, row, column);
        if (*cell != '\0' && strchr("0123456789#<=+", *cell) != NULL) {
            return false;
        }
        if (!txs_is_missing(cell) && (*cell != '-' && *cell != '.' && *cell != ',')) {
            found = true;
        }
    }
    return found && txs_layout_glance(layout, column).numbers == 0;
}

static bool could_be_ids(const txs_layout *layout, size_t column)
{
    if (txs_layout_glance(layout, column).words * 2 <= layout->first_rows->len) {
        return false;
    }
    return layout->first_rows->len < 2 ||
           strcmp(txs_layout_cell(layout, 0, column), txs_layout_cell(layout, 1, column)) != 0;
}

static bool describes_taxon(const txs_layout *layout, size_t column)
{
    const char *name = layout->names[column];
    return txs_names_lineage(name) ||
           (txs_rank_letter(name) != '\0' && txs_layout_glance(layout, column).numbers == 0);
}

static bool is_unused(const txs_layout *layout, size_t column)
{
    txs_column_glance glance = layout->names[column][0] == '\0' ? txs_layout_glance(layout, column)
                                                                : (txs_column_glance){.words = 1};
    return glance.numbers + glance.words == 0;
}

/* Whether a column of numbers holds abundances rather than numbered ids: its cells are not whole
 * and distinct, or it is named as its neighbour is. */
static bool holds_abundances(const txs_layout *layout, size_t column)
{
    const char *name = layout->names[column];
    if (*name == '\0' || column + 1 >= layout->width ||
        txs_layout_glance(layout, column).words > 0) {
        return false;
    }
    bool whole = true;
    for (size_t row = 0; row < layout->first_rows->len; row++) {
        whole &= strpbrk(txs_layout_cell(layout, row, column), ".,") == NULL;
    }
    return !whole || txs_layout_repeats(layout, column) ||
           (strpbrk(name, "0123456789") != NULL &&
            strpbrk(layout->names[column + 1], "0123456789") != NULL);
}

static size_t find_id_column(const table_reader *reader)
{
    const txs_layout *layout = reader->layout;
    size_t first = 0;
    while (first + 1 < layout->width && is_unused(layout, first)) {
        first++;
    }
    if (reader->count_column != NONE && txs_layout_column(layout, "group") != NONE) {
        return txs_layout_column(layout, "group");
    }
    if ((layout->names[first][0] == '\0' && could_be_ids(layout, first)) ||
        first == reader->taxon.tax_id) {
        return first;
    }
    if (reader->taxon.tax_id != NONE && txs_layout_column(layout, "rank") != NONE &&
        !txs_layout_repeats(layout, reader->taxon.tax_id)) {
        return reader->taxon.tax_id; /* taxpasta's names may be empty, or shared */
    }
    for (size_t c = first; c < layout->width; c++) {
        const char *name = layout->names[c];
        if ((txs_names_taxon(name) || txs_names_sample(name)) && !txs_name_is(name, "name") &&
            (reader->taxon.num_ranks == 0 || !txs_name_is(name, "clade"))) {
            return c;
        }
    }
    for (size_t c = first; c < layout->width && !describes_taxon(layout, first); c++) {
        if (could_be_ids(layout, c) && !describes_taxon(layout, c) && c != reader->taxon.rank &&
            !txs_names_annotation(layout->names[c])) {
            return c;
        }
    }
    for (size_t c = first; c < layout->width && holds_abundances(layout, first); c++) {
        if (describes_taxon(layout, c) || c == reader->taxon.tax_id) {
            return c;
        }
    }
    return first;
}

static bool is_bracken(const table_reader *reader)
{
    return strcmp(reader->matrix->format, "bracken") == 0;
}

/* EMU lists the ranks from the narrowest up to the superkingdom, and leaves its zeros empty. */
static bool is_emu(const txs_layout *layout, const txs_taxon_columns *taxon)
{
    size_t top = txs_layout_column(layout, "superkingdom");
    size_t below = 0;
    for (size_t r = 0; top != NONE && r < G_N_ELEMENTS(taxon->ranks); r++) {
        below += taxon->ranks[r] < top;
    }
    return below > 0 && below + 1 == taxon->num_ranks;
}

/* Rows that have a subject and a time are samples, so a Family beside those is the host's. */
static bool has_samples_in_rows(const txs_layout *layout)
{
    return txs_find_sample_key(layout, NONE).count > 0;
}

static void find_dialect(table_reader *reader)
{
    const txs_layout *layout = reader->layout;
    txs_matrix *matrix = reader->matrix;
    bool counts = false;
    bool fractions = false;
    for (size_t c = 0; c < layout->width; c++) {
        counts |= g_str_has_suffix(layout->names[c], "_num");
        fractions |= g_str_has_suffix(layout->names[c], "_frac");
    }
    txs_taxon_columns *taxon = &reader->taxon;
    *taxon = txs_find_taxon_columns(layout);
    reader->count_column = txs_layout_column(layout, "numotus numasvs numphylotypes numrps");
    taxon->id = find_id_column(reader);
    matrix->format = layout->source->workbook != NULL ? "xlsx" : "text";
    matrix->tax_ids = taxon->tax_id != NONE;
    if (reader->count_column != NONE) {
        matrix->format = "mothur_shared";
        matrix->sample_side = TXS_ROWS;
        reader->level_column = txs_layout_column(layout, "label");
    } else if (counts && fractions) {
        matrix->format = "bracken";
        matrix->sample_side = TXS_COLUMNS;
        reader->level_column = txs_layout_column(layout, "taxonomylvl");
    } else if (layout->marked && txs_name_is(layout->names[0], "otuid")) {
        matrix->format = "biom_text";
    } else if (is_emu(layout, taxon)) {
        matrix->format = "emu";
        matrix->sample_side = TXS_COLUMNS;
        matrix->empty_is_zero = true;
    } else if (taxon->id == taxon->tax_id) {
        matrix->format =
            txs_name_is(layout->names[taxon->id], "taxonomyid") ? "taxpasta" : matrix->format;
        matrix->sample_side = TXS_COLUMNS;
    } else if ((taxon->lineage == NONE && taxon->tax_id == NONE && taxon->num_ranks < 2 &&
                (!txs_names_taxon(layout->names[taxon->id]) ||
                 txs_name_is(layout->names[taxon->id], "id name"))) ||
               has_samples_in_rows(layout)) {
        reader->mixed = txs_find_mixed_columns(layout, taxon->id);
    }
    if (reader->mixed.metadata != NULL) {
        *taxon = txs_no_taxon_columns();
        taxon->id = reader->mixed.id;
        matrix->sample_side = TXS_ROWS;
    }
}

static void add_value_column(table_reader *reader, size_t column)
{
    const char *name = reader->layout->names[column];
    bool suffixed = is_bracken(reader) && g_str_has_suffix(name, "_num");
    g_autofree char *id = g_strndup(name, strlen(name) - (suffixed ? strlen("_num") : 0));
    txs_matrix_add_id(reader->matrix, TXS_COLUMNS, id);
    g_array_append_vals(reader->matrix->numbers[TXS_COLUMNS], &(size_t){column + 1}, 1);
    g_array_append_val(reader->value_columns, column);
}

static void assign_columns(table_reader *reader)
{
    const txs_layout *layout = reader->layout;
    txs_taxon_columns *taxon = &reader->taxon;
    for (size_t c = 0; c < layout->width; c++) {
        const char *name = layout->names[c];
        if (txs_is_taxon_column(taxon, c) ||
            (reader->mixed.metadata != NULL && reader->mixed.metadata[c]) ||
            txs_names_annotation(name) || (*name == '\0' && c < taxon->id) ||
            (taxon->num_ranks > 0 && txs_name_is(name, "clade")) ||
            (is_bracken(reader) && g_str_has_suffix(name, "_frac"))) {
            continue;
        }
        if (holds_words(layout, c)) {
            g_autofree char *place = g_strdup_printf("column %zu", c + 1);
            g_ptr_array_add(reader->matrix->text_columns,
                            (char *)txs_keep_text(reader->matrix->store, *name ? name : place));
        } else {
            add_value_column(reader, c);
        }
    }
    /* With a column per rank and no ids, only the whole lineage tells the taxa apart. */
    if (taxon->num_ranks > 1 && txs_rank_letter(layout->names[taxon->id]) != '\0') {
        taxon->id = NONE;
    }
}

static bool is_wanted_level(table_reader *reader, const txs_row *row, double count)
{
    const char *cell = txs_row_cell(row, reader->level_column);
    char *level = g_hash_table_lookup(reader->levels, cell);
    if (level == NULL) {
        level = g_string_chunk_insert(reader->matrix->store, cell);
        g_hash_table_add(reader->levels, level);
        g_ptr_array_add(reader->matrix->levels, level);
    }
    if (reader->finest_level == NULL || count > reader->finest_count ||
        (count == reader->finest_count && txs_compare_names(level, reader->finest_level) < 0)) {
        reader->finest_level = level;
        reader->finest_count = count;
    }
    reader->level = reader->level != NULL ? reader->level : level;
    return strcmp(level, reader->level) == 0;
}

static bool add_row_id(table_reader *reader, const txs_row *row)
{
    txs_matrix *matrix = reader->matrix;
    if (txs_has_lineages(&reader->taxon)) {
        const char *lineage = txs_taxon_lineage(&reader->taxon, row, reader->scratch);
        g_ptr_array_add(matrix->lineages, (char *)txs_keep_text(matrix->store, lineage));
    }
    const char *id = txs_taxon_id(&reader->taxon, row, reader->scratch);
    if (matrix->samples != NULL && reader->mixed.key.count > 0) {
        id = txs_sample_key_text(&reader->mixed.key, row, reader->scratch);
    }
    txs_matrix_add_id(matrix, TXS_ROWS, id);
    g_array_append_vals(matrix->numbers[TXS_ROWS], &row->number, 1);
    if (reader->taxon.tax_id != NONE && reader->taxon.tax_id != reader->taxon.id) {
        const char *tax_id = txs_row_cell(row, reader->taxon.tax_id);
        g_ptr_array_add(reader->tax_ids, (char *)txs_keep_text(matrix->store, tax_id));
    }
    return matrix->samples == NULL || txs_sheet_append(matrix->samples, row, id, reader->error);
}

/* NCBI gives some names to two taxa, such as the bacterium and the insect Bacillus. */
static void tell_homonyms_apart(table_reader *reader)
{
    GPtrArray *ids = reader->matrix->ids[TXS_ROWS];
    g_autoptr(GHashTable) shared = txs_repeated_names((char **)ids->pdata, reader->tax_ids->len);
    for (guint i = 0; i < reader->tax_ids->len; i++) {
        if (g_hash_table_contains(shared, ids->pdata[i])) {
            g_string_printf(reader->scratch, "%s (%s)", (char *)ids->pdata[i],
                            (char *)reader->tax_ids->pdata[i]);
            ids->pdata[i] = g_string_chunk_insert(reader->matrix->store, reader->scratch->str);
        }
    }
}

static void skip_row(table_reader *reader, const txs_row *row)
{
    txs_loss *loss = txs_matrix_loss(reader->matrix, "other levels");
    for (guint c = 0; c < reader->value_columns->len; c++) {
        const char *cell = txs_row_cell(row, g_array_index(reader->value_columns, size_t, c));
        double value = *cell != '\0' ? txs_parse_number(cell, reader->matrix->mark) : 0;
        loss->total += isnan(value) ? 0 : value;
    }
}

static bool add_row(table_reader *reader, const txs_row *row)
{
    txs_matrix *matrix = reader->matrix;
    double declared = txs_parse_number(txs_row_cell(row, reader->count_column), TXS_MARK_POINT);
    if (reader->level_column != NONE && !is_wanted_level(reader, row, fmax(declared, 0))) {
        skip_row(reader, row);
        return true;
    }
    uint32_t index = matrix->ids[TXS_ROWS]->len;
    if (!add_row_id(reader, row)) {
        return false;
    }
    const size_t *columns = (const size_t *)(void *)reader->value_columns->data;
    size_t count = reader->value_columns->len;
    /* At a coarser label, mothur's rows end early. */
    while (count > 0 && (double)count > declared &&
           *txs_row_cell(row, columns[count - 1]) == '\0') {
        count = MIN(count - 1, (size_t)fmax(declared, (double)row->count));
    }
    if (index > 0 && count != reader->widest) {
        return txs_add_fault(reader->error,
                             (txs_place){.file = reader->matrix->name, .row = row->number},
                             "row_too_short",
                             "%s, row %zu has %zu OTUs, and the rows before it "
                             "have %zu.",
                             reader->matrix->name, row->number, count, reader->widest);
    }
    if (matrix->empty_is_zero && count > 0 && row->count <= columns[count - 1] &&
        reader->layout->source->workbook == NULL &&
        *(char *)matrix->ids[TXS_COLUMNS]->pdata[count - 1] != '\0') {
        return txs_add_fault(reader->error, (txs_place){.file = matrix->name, .row = row->number},
                             "row_too_short", "%s, row %zu ends early. Was the file cut short?",
                             matrix->name, row->number);
    }
    reader->widest = count;
    for (uint32_t c = 0; c < count; c++) {
        const char *cell = txs_row_cell(row, columns[c]);
        bool idle = cell[0] == '\0' ? *(char *)matrix->ids[TXS_COLUMNS]->pdata[c] == '\0'
                                    : cell[0] == '0' && cell[1] == '\0';
        if (!idle && !txs_matrix_add_cell(matrix, index, c, cell, NULL, reader->error)) {
            return false;
        }
    }
    return true;
}

static bool read_row(void *context, const txs_row *row)
{
    table_reader *reader = context;
    reader->failed = !add_row(reader, row);
    return !reader->failed;
}

static bool read_rows(table_reader *reader, txs_control control)
{
    txs_matrix *matrix = reader->matrix;
    txs_matrix_restart(matrix, TXS_ROWS);
    g_ptr_array_set_size(reader->tax_ids, 0);
    if (reader->mixed.metadata != NULL) {
        matrix->samples = txs_sheet_start(reader->layout, reader->mixed.metadata, reader->error);
        if (matrix->samples == NULL) {
            return false;
        }
        txs_sheet_add_id_column(matrix->samples, reader->mixed.key.count == 0
                                                     ? reader->layout->names[reader->mixed.id]
                                                     : "");
    }
    return txs_layout_scan(reader->layout, read_row, reader, control, reader->error) &&
           !reader->failed;
}

static txs_mark guess_mark(const table_reader *reader)
{
    txs_mark_votes votes = {0};
    for (size_t row = 0; row < reader->layout->first_rows->len; row++) {
        for (guint c = 0; c < reader->value_columns->len && votes.point + votes.comma == 0; c++) {
            txs_mark_vote(&votes, txs_layout_cell(reader->layout, row,
                                                  g_array_index(reader->value_columns, size_t, c)));
        }
    }
    return txs_source_mark(reader->layout->source, votes, true);
}

/* Drops the columns past the end of mothur's rows, and the empty ones that have no name. */
static void drop_idle_columns(table_reader *reader)
{
    txs_matrix *matrix = reader->matrix;
    const GPtrArray *ids = matrix->ids[TXS_COLUMNS];
    g_autofree bool *keep = g_new0(bool, ids->len + 1);
    bool all = true;
    for (guint c = 0; c < ids->len; c++) {
        keep[c] = c < reader->widest && *(char *)ids->pdata[c] != '\0';
        all &= keep[c];
    }
    for (size_t i = 0; !all && i < matrix->num_entries; i++) {
        keep[matrix->entries[i].at[TXS_COLUMNS]] = true;
    }
    txs_matrix_keep(matrix, TXS_COLUMNS, keep, NULL);
}

static void note_choices(const table_reader *reader, GPtrArray *notices)
{
    txs_matrix *matrix = reader->matrix;
    txs_layout_note(reader->layout, notices);
    txs_note_names(notices, matrix->name, "columns_ignored", matrix->text_columns,
                   "Columns of text beside the abundances were skipped");
    const GPtrArray *taxa = matrix->ids[TXS_COLUMNS];
    if (matrix->samples != NULL && taxa->len > 0) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (size_t c = 1; c < matrix->samples->num_columns; c++) {
            g_ptr_array_add(names, (char *)matrix->samples->columns[c].name);
        }
        g_autofree char *lead = g_strdup_printf(
            "The taxa are the columns from %s to %s; if that is wrong, list the columns that are "
            "no taxa. These are metadata",
            txs_excerpt_of(taxa->pdata[0]).text, txs_excerpt_of(taxa->pdata[taxa->len - 1]).text);
        txs_note_names(notices, matrix->name, "metadata_in_abundances", names, lead);
    }
    if (matrix->levels->len > 1) {
        g_autofree char *levels = txs_name_examples(matrix->levels);
        txs_diagnose(notices, TXS_NOTE, (txs_place){.field = "level", .file = matrix->name},
                     "level_chosen",
                     "The file stacks the levels %s. Only %s was read; another can be chosen.",
                     levels, reader->level);
    }
}

static bool read_table(txs_matrix *matrix, const txs_file *file, txs_control control,
                       GPtrArray *notices, GError **error)
{
    const txs_source *source = file->source;
    const txs_layout *layout = file->layout;
    const char *asked =
        g_strcmp0(source->options->level, TXS_ALL_LEVELS) != 0 ? source->options->level : NULL;
    g_auto(table_reader) reader = {.matrix = matrix,
                                   .layout = layout,
                                   .level_column = NONE,
                                   .value_columns = g_array_new(FALSE, FALSE, sizeof(size_t)),
                                   .level = asked,
                                   .levels = txs_name_table_new(),
                                   .tax_ids = g_ptr_array_new(),
                                   .scratch = g_string_new(NULL),
                                   .error = error};
    find_dialect(&reader);
    assign_columns(&reader);
    matrix->mark = guess_mark(&reader);
    if (!read_rows(&reader, control)) {
        return false;
    }
    txs_mark mark = txs_source_mark(source, matrix->votes, true);
    const char *level = asked != NULL ? asked : reader.finest_level;
    if (mark != matrix->mark || g_strcmp0(level, reader.level) != 0) {
        matrix->mark = mark;
        reader.level = level;
        if (!read_rows(&reader, txs_control_part(control, 0))) {
            return false;
        }
    }
    if (asked != NULL && matrix->levels->len > 0 && matrix->ids[TXS_ROWS]->len == 0) {
        return txs_matrix_refuse_level(matrix, asked, error);
    }
    if (matrix->samples != NULL) {
        txs_sheet_finish(matrix->samples, source);
    }
    if (reader.taxon.rank != NONE) {
        txs_complete_ranks(matrix);
    }
    matrix->corner =
        reader.taxon.id != NONE ? txs_keep_text(matrix->store, layout->names[reader.taxon.id]) : "";
    tell_homonyms_apart(&reader);
    drop_idle_columns(&reader);
    note_choices(&reader, notices);
    return true;
}

static bool is_any_table(const txs_file *file G_GNUC_UNUSED)
{
    return true;
}

const txs_format txs_format_wide_table = {"text", TXS_SEES_TABLE, is_any_table, read_table};
