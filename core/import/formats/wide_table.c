/* Abundances in text or a workbook. Classic BIOM, DADA2, mothur, MetaPhlAn and Bracken differ only
 * in the columns that stand beside the numbers. */
#include "core/base/notices.h"
#include "core/import/matrix.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"
#include "core/study/study.h"

#include <math.h>
#include <string.h>

enum {
    MAX_FLAWS = 1000000,
    ENOUGH_VOTES = 1000,
    MAX_COUNT_DIGITS = 15,
};
#define NONE SIZE_MAX

typedef struct {
    txs_matrix *matrix;
    const txs_layout *layout;
    size_t id_column;
    size_t lineage_column;
    size_t level_column; /* mothur's label, or Bracken's rank */
    size_t count_column; /* mothur's numOtus */
    size_t tax_id_column;
    size_t rank_columns[sizeof TXS_RANK_LETTERS - 1];
    bool has_ranks;
    GArray *value_columns; /* size_t */

    /* What a pass assumes. If the whole file shows otherwise, it is read again. */
    txs_mark mark;
    const char *level;

    txs_mark_votes votes;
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
    g_array_unref(reader->value_columns);
    g_hash_table_unref(reader->levels);
    g_ptr_array_unref(reader->tax_ids);
    g_string_free(reader->scratch, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_reader, table_reader_clear)

static const char count_names[] = "numotus numasvs numphylotypes numrps";
static const char tax_id_names[] = "ncbitaxid taxonomyid taxid cladetaxid";

bool txs_names_annotation(const char *name)
{
    return txs_name_is(name, count_names) || txs_name_is(name, tax_id_names) ||
           txs_name_is(name, "label taxonomylvl confidence sequence additionalspecies");
}

static size_t find_column(const txs_layout *layout, const char *names)
{
    for (size_t c = 0; c < layout->width; c++) {
        if (txs_name_is(layout->names[c], names)) {
            return c;
        }
    }
    return NONE;
}

static const char *first_cell(const txs_layout *layout, size_t row, size_t column)
{
    return txs_row_cell(&g_array_index(layout->first_rows, txs_row, row), column);
}

/* Words only. "12 reads" and "#DIV/0!" are failed numbers. */
static bool holds_words(const txs_layout *layout, size_t column)
{
    bool found = false;
    for (size_t row = 0; row < layout->first_rows->len; row++) {
        const char *cell = first_cell(layout, row, column);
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
           strcmp(first_cell(layout, 0, column), first_cell(layout, 1, column)) != 0;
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

static size_t find_id_column(const table_reader *reader)
{
    const txs_layout *layout = reader->layout;
    size_t first = 0;
    while (first + 1 < layout->width && is_unused(layout, first)) {
        first++;
    }
    if (reader->count_column != NONE && find_column(layout, "group") != NONE) {
        return find_column(layout, "group");
    }
    if (layout->names[first][0] == '\0' && could_be_ids(layout, first)) {
        return first;
    }
    for (size_t c = first; c < layout->width; c++) {
        const char *name = layout->names[c];
        if ((txs_names_taxon(name) || txs_names_sample(name)) && !txs_name_is(name, "name")) {
            return c;
        }
    }
    for (size_t c = first; c < layout->width && !describes_taxon(layout, first); c++) {
        if (could_be_ids(layout, c) && !describes_taxon(layout, c) &&
            !txs_names_annotation(layout->names[c])) {
            return c;
        }
    }
    return first;
}

static bool is_bracken(const table_reader *reader)
{
    return strcmp(reader->matrix->format, "bracken") == 0;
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
    reader->count_column = find_column(layout, count_names);
    reader->tax_id_column = find_column(layout, tax_id_names);
    reader->id_column = find_id_column(reader);
    matrix->format = layout->source->workbook != NULL ? "xlsx" : "text";
    if (reader->count_column != NONE) {
        matrix->format = "mothur_shared";
        matrix->sample_side = TXS_ROWS;
        reader->level_column = find_column(layout, "label");
    } else if (counts && fractions) {
        matrix->format = "bracken";
        matrix->sample_side = TXS_COLUMNS;
        reader->level_column = find_column(layout, "taxonomylvl");
    } else if (layout->marked && txs_name_is(layout->names[0], "otuid")) {
        matrix->format = "biom_text";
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
    const char *letters = TXS_RANK_LETTERS;
    for (size_t r = 0; r < G_N_ELEMENTS(reader->rank_columns); r++) {
        reader->rank_columns[r] = NONE;
    }
    for (size_t c = 0; c < layout->width; c++) {
        const char *name = layout->names[c];
        if (txs_names_lineage(name)) {
            reader->lineage_column = c;
        } else if (describes_taxon(layout, c)) {
            reader->rank_columns[strchr(letters, txs_rank_letter(name)) - letters] = c;
            reader->has_ranks = true;
        } else if (c == reader->id_column || txs_names_annotation(name) ||
                   (*name == '\0' && c < reader->id_column) ||
                   (is_bracken(reader) && g_str_has_suffix(name, "_frac"))) {
            continue;
        } else if (holds_words(layout, c)) {
            g_autofree char *place = g_strdup_printf("column %zu", c + 1);
            g_ptr_array_add(reader->matrix->text_columns,
                            (char *)txs_keep_text(reader->matrix->store, *name ? name : place));
        } else {
            add_value_column(reader, c);
        }
    }
    /* With a column per rank and no ids, only the whole lineage tells the taxa apart. */
    size_t next = reader->id_column + 1;
    if (next < layout->width && txs_rank_letter(layout->names[reader->id_column]) != '\0' &&
        txs_rank_letter(layout->names[next]) != '\0' && reader->has_ranks) {
        reader->id_column = NONE;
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

static void add_row_id(table_reader *reader, const txs_row *row)
{
    txs_matrix *matrix = reader->matrix;
    const char *id = txs_row_cell(row, reader->id_column);
    GString *lineage = g_string_assign(reader->scratch, txs_row_cell(row, reader->lineage_column));
    bool from_ranks = lineage->len == 0 && reader->has_ranks;
    for (size_t r = 0; from_ranks && r < G_N_ELEMENTS(reader->rank_columns); r++) {
        if (reader->rank_columns[r] != NONE) {
            txs_lineage_append(lineage, TXS_RANK_LETTERS[r],
                               txs_row_cell(row, reader->rank_columns[r]));
        }
    }
    if (is_bracken(reader) && lineage->len == 0) {
        txs_lineage_append(lineage, g_ascii_tolower(*txs_row_cell(row, reader->level_column)), id);
    }
    if (reader->lineage_column != NONE || reader->has_ranks || is_bracken(reader)) {
        g_ptr_array_add(matrix->lineages, (char *)txs_keep_text(matrix->store, lineage->str));
    }
    txs_matrix_add_id(matrix, TXS_ROWS, reader->id_column != NONE ? id : lineage->str);
    g_array_append_vals(matrix->numbers[TXS_ROWS], &row->number, 1);
    if (reader->tax_id_column != NONE) {
        const char *tax_id = txs_row_cell(row, reader->tax_id_column);
        g_ptr_array_add(reader->tax_ids, (char *)txs_keep_text(matrix->store, tax_id));
    }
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

static bool add_cell(table_reader *reader, uint32_t row, uint32_t column, const char *cell)
{
    txs_matrix *matrix = reader->matrix;
    uint64_t count = 0;
    size_t digits = 0;
    for (; digits < MAX_COUNT_DIGITS && cell[digits] >= '0' && cell[digits] <= '9'; digits++) {
        count = count * 10 + (uint64_t)(cell[digits] - '0');
    }
    bool whole = digits > 0 && cell[digits] == '\0';
    double value = whole ? (double)count : txs_parse_number(cell, reader->mark);
    if (!whole && (isnan(value) || reader->votes.point + reader->votes.comma < ENOUGH_VOTES)) {
        txs_mark_vote(&reader->votes, cell);
    }
    if (!isnan(value)) {
        reader->failed = !txs_matrix_add(matrix, row, column, value, reader->error);
        return !reader->failed;
    }
    if (*cell != '\0' || *(char *)matrix->ids[TXS_COLUMNS]->pdata[column] != '\0') {
        txs_flaw flaw = {{row, column}, txs_keep_text(matrix->store, cell)};
        g_array_append_val(matrix->flaws, flaw);
    }
    return matrix->flaws->len < MAX_FLAWS;
}

static bool read_row(void *context, const txs_row *row)
{
    table_reader *reader = context;
    double declared = txs_parse_number(txs_row_cell(row, reader->count_column), TXS_MARK_POINT);
    if (reader->level_column != NONE && !is_wanted_level(reader, row, fmax(declared, 0))) {
        return true;
    }
    uint32_t index = reader->matrix->ids[TXS_ROWS]->len;
    add_row_id(reader, row);
    const size_t *columns = (const size_t *)(void *)reader->value_columns->data;
    size_t count = reader->value_columns->len;
    /* At a coarser label, mothur's rows end early. */
    while (count > 0 && (double)count > declared &&
           *txs_row_cell(row, columns[count - 1]) == '\0') {
        count = MIN(count - 1, (size_t)fmax(declared, (double)row->count));
    }
    if (index > 0 && count != reader->widest) {
        reader->failed = true;
        return txs_add_fault(reader->error,
                             (txs_place){.file = reader->matrix->name, .row = row->number},
                             "row_too_short",
                             "%s, row %zu has %zu OTUs, and the rows before it "
                             "have %zu.",
                             reader->matrix->name, row->number, count, reader->widest);
    }
    reader->widest = count;
    for (uint32_t c = 0; c < count; c++) {
        const char *cell = txs_row_cell(row, columns[c]);
        if ((cell[0] != '0' || cell[1] != '\0') && !add_cell(reader, index, c, cell)) {
            return false;
        }
    }
    return true;
}

static bool read_rows(table_reader *reader, txs_control control)
{
    txs_matrix *matrix = reader->matrix;
    g_ptr_array_set_size(matrix->ids[TXS_ROWS], 0);
    g_ptr_array_set_size(matrix->lineages, 0);
    g_array_set_size(matrix->numbers[TXS_ROWS], 0);
    g_array_set_size(matrix->flaws, 0);
    g_ptr_array_set_size(reader->tax_ids, 0);
    matrix->num_entries = 0;
    return txs_layout_scan(reader->layout, read_row, reader, control, reader->error) &&
           !reader->failed;
}

static txs_mark guess_mark(const table_reader *reader)
{
    txs_mark_votes votes = {0};
    for (size_t row = 0; row < reader->layout->first_rows->len; row++) {
        for (guint c = 0; c < reader->value_columns->len && votes.point + votes.comma == 0; c++) {
            txs_mark_vote(&votes, first_cell(reader->layout, row,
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
    txs_matrix_keep(matrix, TXS_COLUMNS, keep);
}

static void note_choices(const table_reader *reader, GPtrArray *notices)
{
    txs_matrix *matrix = reader->matrix;
    txs_layout_note(reader->layout, notices);
    txs_note_names(notices, matrix->name, "columns_ignored", matrix->text_columns,
                   "Columns of text beside the abundances were skipped");
    if (matrix->levels->len > 1) {
        g_autofree char *levels = txs_name_examples(matrix->levels);
        txs_notices_add_for_file(notices, matrix->name, "level_chosen",
                                 "The file stacks the levels %s. Only %s was read; set level for "
                                 "another.",
                                 levels, reader->level);
    }
}

bool txs_read_table(txs_matrix *matrix, const txs_source *source, txs_control control,
                    GPtrArray *notices, GError **error)
{
    g_autoptr(txs_layout) layout = txs_layout_find(source, control, error);
    if (layout == NULL) {
        return false;
    }
    const char *asked = source->options->level;
    g_auto(table_reader) reader = {.matrix = matrix,
                                   .layout = layout,
                                   .lineage_column = NONE,
                                   .level_column = NONE,
                                   .value_columns = g_array_new(FALSE, FALSE, sizeof(size_t)),
                                   .level = asked,
                                   .levels = txs_name_table_new(),
                                   .tax_ids = g_ptr_array_new(),
                                   .scratch = g_string_new(NULL),
                                   .error = error};
    find_dialect(&reader);
    assign_columns(&reader);
    reader.mark = guess_mark(&reader);
    if (!read_rows(&reader, control)) {
        return false;
    }
    txs_mark mark = txs_source_mark(source, reader.votes, true);
    const char *level = asked != NULL ? asked : reader.finest_level;
    if (mark != reader.mark || g_strcmp0(level, reader.level) != 0) {
        reader.mark = mark;
        reader.level = level;
        if (!read_rows(&reader, txs_control_part(control, 0))) {
            return false;
        }
    }
    if (matrix->flaws->len >= MAX_FLAWS) {
        return txs_matrix_check_cells(matrix, error);
    }
    if (asked != NULL && matrix->levels->len > 0 && matrix->ids[TXS_ROWS]->len == 0) {
        return txs_matrix_refuse_level(matrix, asked, error);
    }
    tell_homonyms_apart(&reader);
    drop_idle_columns(&reader);
    note_choices(&reader, notices);
    return true;
}
