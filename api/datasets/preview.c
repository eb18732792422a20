/* What an upload holds, with guesses from which a client can offer a mapping. */
#include "api/base/schema.h"
#include "api/datasets/datasets.h"
#include "core/base/diagnostic.h"
#include "core/import/file.h"
#include "core/import/strays.h"
#include "core/import/text/dates.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    HEAD_ROWS = 6,
    HEAD_COLUMNS = 12,
    MAX_COLUMNS = 200,
    MAX_LEVELS = 50,
    LEAST_TAXA = 8,
};

static json_t *excerpt(const char *text)
{
    return json_string(txs_excerpt_of(text).text);
}

static json_t *names_json(const GPtrArray *names)
{
    return txs_json_texts((char *const *)names->pdata, names->len);
}

static size_t count_named(const txs_layout *layout, bool (*test)(const char *name))
{
    size_t count = 0;
    for (size_t c = 0; c < layout->width; c++) {
        count += test(layout->names[c]);
    }
    return count;
}

static bool names_lineage_or_rank(const char *name)
{
    return txs_names_lineage(name) || txs_rank_letter(name) != '\0';
}

/* Numbers beside one id, of a sample or a subject, without a column of the design. */
static bool holds_measurements(const txs_layout *layout, size_t others)
{
    bool keyed =
        count_named(layout, txs_names_sample) + count_named(layout, txs_names_subject) == 1;
    return keyed && others <= 2 && count_named(layout, txs_names_measurement) > 0 &&
           count_named(layout, txs_names_age) + count_named(layout, txs_names_treatment) +
                   count_named(layout, txs_names_group) ==
               0 &&
           layout->width <= MAX_COLUMNS && count_named(layout, txs_looks_like_lineage) == 0;
}

static bool is_numbered(const char *name)
{
    return *name != '\0' && g_ascii_isdigit(name[strlen(name) - 1]);
}

/* A sample's id beside a few columns that say nothing of the design. They are too few to be a
 * community, so unless they are named or numbered like taxa, they were measured. */
static bool describes_samples_only(const txs_layout *layout, size_t numeric)
{
    size_t of_design =
        count_named(layout, txs_names_subject) + count_named(layout, txs_names_time) +
        count_named(layout, txs_names_occasion) + count_named(layout, txs_names_treatment) +
        count_named(layout, txs_names_setting) + count_named(layout, txs_names_period) +
        count_named(layout, txs_names_age) + count_named(layout, txs_names_batch);
    size_t of_taxa = count_named(layout, txs_looks_like_taxon) +
                     count_named(layout, txs_looks_like_lineage) +
                     count_named(layout, names_lineage_or_rank);
    return txs_names_sample(layout->names[0]) && !txs_names_taxon(layout->names[0]) &&
           of_design + of_taxa == 0 && count_named(layout, is_numbered) < numeric &&
           numeric < LEAST_TAXA && 2 * numeric + 1 >= layout->width && numeric > 0;
}

static const char *guess_role(const txs_layout *layout)
{
    size_t numeric = 0;
    size_t others = 0;
    for (size_t c = 0; c < layout->width; c++) {
        const char *name = layout->names[c];
        txs_column_glance glance = txs_layout_glance(layout, c);
        if (!txs_names_annotation(name) && !names_lineage_or_rank(name) &&
            !txs_name_is(name, "size")) {
            numeric += glance.numbers > 0 && glance.numbers >= glance.words;
            others += glance.numbers < glance.words;
        }
    }
    bool subject = count_named(layout, txs_names_subject) > 0;
    bool time = count_named(layout, txs_names_time) + count_named(layout, txs_names_occasion) > 0;
    bool sample = count_named(layout, txs_names_sample) > 0;
    if (count_named(layout, txs_names_start) > 0 && !sample && !time && layout->width <= 8) {
        return "schedule";
    }
    if (holds_measurements(layout, others) && !(sample && time) &&
        4 * count_named(layout, txs_names_measurement) + 2 >= numeric) {
        return "measurements";
    }
    if (!subject && !time && numeric <= 3 && others <= 1 &&
        count_named(layout, txs_names_load) > 0) {
        return "loads";
    }
    if (describes_samples_only(layout, numeric)) {
        return "measurements";
    }
    if (numeric >= LEAST_TAXA && 2 * count_named(layout, txs_looks_like_taxon) > numeric) {
        return "abundance"; /* perhaps with the metadata beside it */
    }
    if (!subject && numeric >= (time ? 8 : 2) && others <= 1 + numeric / 10) {
        return "abundance";
    }
    if (!subject && !time &&
        count_named(layout, names_lineage_or_rank) + count_named(layout, txs_looks_like_lineage) >
            0) {
        return "taxonomy";
    }
    return subject && !time && !sample ? "subjects" : "samples";
}

static json_t *matrix_head(const txs_matrix *matrix)
{
    const GPtrArray *rows = matrix->ids[TXS_ROWS];
    const GPtrArray *columns = matrix->ids[TXS_COLUMNS];
    size_t width = MIN(columns->len + 1, HEAD_COLUMNS);
    json_t *head = json_array();
    for (size_t r = 0; r < MIN(rows->len + 1, HEAD_ROWS); r++) {
        json_t *cells = json_pack("[o]", excerpt(r > 0 ? rows->pdata[r - 1] : ""));
        for (size_t c = 1; c < width; c++) {
            json_array_append_new(cells, excerpt(r == 0 ? columns->pdata[c - 1] : "0"));
        }
        json_array_append_new(head, cells);
    }
    for (size_t i = 0; i < matrix->num_entries; i++) {
        const uint32_t *at = matrix->entries[i].at;
        if (at[TXS_ROWS] + 1 < HEAD_ROWS && at[TXS_COLUMNS] + 1 < width) {
            char text[G_ASCII_DTOSTR_BUF_SIZE];
            g_ascii_formatd(text, sizeof text, "%.10g", matrix->entries[i].value);
            json_array_set_new(json_array_get(head, at[TXS_ROWS] + 1), at[TXS_COLUMNS] + 1,
                               json_string(text));
        }
    }
    for (guint i = 0; i < matrix->flaws->len; i++) {
        const txs_flaw *flaw = &g_array_index(matrix->flaws, txs_flaw, i);
        json_array_set_new(json_array_get(head, flaw->at[TXS_ROWS] + 1), flaw->at[TXS_COLUMNS] + 1,
                           excerpt(flaw->text));
    }
    return head;
}

static bool reads_as_times(const txs_column *column, const GPtrArray *levels)
{
    size_t read = 0;
    for (guint k = 0; k < levels->len; k++) {
        read += txs_is_date(levels->pdata[k]) ||
                !isnan(txs_parse_number(levels->pdata[k], column->mark));
    }
    return read == levels->len;
}

/* The column of that kind with the most distinct values, such as mouse_id beside mouse. Among
 * `times`, one that can be read as such comes first. */
static const txs_column *finest_column(const txs_sheet *sheet, bool (*usual)(const char *name),
                                       bool times)
{
    g_autoptr(GPtrArray) columns = txs_sheet_select(sheet, usual);
    const txs_column *finest = NULL;
    size_t best = 0;
    for (guint c = 0; c < columns->len; c++) {
        g_autoptr(GPtrArray) levels = txs_column_levels(columns->pdata[c], NULL, 0);
        bool readable = times && levels->len > 1 && reads_as_times(columns->pdata[c], levels);
        size_t merit = levels->len + (readable ? sheet->num_rows : 0);
        if (merit > best) {
            finest = columns->pdata[c];
            best = merit;
        }
    }
    return finest;
}

static bool is_constant_within(const txs_column *column, const txs_column *subjects)
{
    g_autoptr(GHashTable) firsts = txs_name_table_new();
    for (size_t row = 0; row < column->cells->len; row++) {
        char *subject = subjects->cells->pdata[row];
        if (txs_is_missing(subject) || txs_is_missing(txs_cell(column, row))) {
            continue;
        }
        size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(firsts, subject));
        if (first == 0) {
            g_hash_table_insert(firsts, subject, GSIZE_TO_POINTER(row + 1));
        } else if (!txs_cells_agree(column, first - 1, column, row)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const char *role; /* of the file */
    const txs_column *id;
    const txs_column *subject;
    const txs_column *time;
} sheet_roles;

static sheet_roles find_roles(const txs_sheet *sheet, const char *role)
{
    bool taxonomy = strcmp(role, "taxonomy") == 0;
    sheet_roles roles = {
        role, finest_column(sheet, taxonomy ? txs_names_taxon : txs_names_sample, false),
        finest_column(sheet, txs_names_subject, false), finest_column(sheet, txs_names_time, true)};
    roles.time = roles.time != NULL ? roles.time : finest_column(sheet, txs_names_occasion, true);
    if (roles.id == NULL && !txs_is_one_of(role, "subjects schedule measurements")) {
        roles.id = &sheet->columns[0];
    }
    return roles;
}

static const char *guess_column_role(const txs_column *column, const sheet_roles *roles,
                                     const GPtrArray *levels, bool constant)
{
    bool taxonomy = strcmp(roles->role, "taxonomy") == 0;
    if (column == roles->subject || column == roles->time) {
        return column == roles->subject ? "subject" : "time";
    }
    if (column == roles->id) {
        return taxonomy ? "taxon" : "sample";
    }
    if (taxonomy || levels->len < 2 || txs_is_one_of(roles->role, "schedule measurements")) {
        return taxonomy && names_lineage_or_rank(column->name) ? "taxonomy" : NULL;
    }
    if (txs_names_load(column->name) && !constant) {
        return "load";
    }
    if (txs_names_group(column->name)) {
        return "group";
    }
    bool switched = levels->len == 2 && !isnan(txs_parse_switch(levels->pdata[0])) &&
                    !isnan(txs_parse_switch(levels->pdata[1]));
    if (constant) {
        return txs_names_treatment(column->name) ? "arm" : "covariate";
    }
    /* Periods 1 and 2 are no doses. */
    bool counted =
        txs_names_period(column->name) && !isnan(txs_parse_number(levels->pdata[0], column->mark));
    return switched || (txs_names_treatment(column->name) && !counted) ? "intervention" : NULL;
}

static json_t *describe_column(const txs_column *column, const sheet_roles *roles)
{
    g_autoptr(GPtrArray) levels = txs_column_levels(column, NULL, 0);
    json_t *shown = json_array();
    bool numbers = !column->categorical;
    bool dates = true;
    double min = NAN;
    double max = NAN;
    for (guint k = 0; k < levels->len; k++) {
        double value = txs_parse_number(levels->pdata[k], column->mark);
        numbers = numbers && !isnan(value);
        dates = dates && txs_is_date(levels->pdata[k]);
        min = fmin(min, value);
        max = fmax(max, value);
        if (k < MAX_LEVELS) {
            json_array_append_new(shown, json_string(levels->pdata[k]));
        }
    }
    size_t missing = 0;
    for (size_t row = 0; row < column->cells->len; row++) {
        missing += txs_is_missing(txs_cell(column, row));
    }
    bool constant =
        roles->subject != NULL &&
        (is_constant_within(column, roles->subject) ||
         txs_column_has_strays(column, NULL, (const char *const *)roles->subject->cells->pdata,
                               column->cells->len));
    const char *type = levels->len == 0 ? "empty" : dates ? "date" : numbers ? "number" : "text";
    return json_pack("{s:s, s:s, s:s?, s:o, s:o, s:o, s:o*, s:o*, s:o*}", "name", column->name,
                     "type", type, "role", guess_column_role(column, roles, levels, constant),
                     "distinct", txs_json_size(levels->len), "missing", txs_json_size(missing),
                     "levels", shown, "min", numbers ? json_real(min) : NULL, "max",
                     numbers ? json_real(max) : NULL, "constant_within_subject",
                     roles->subject != NULL ? json_boolean(constant) : NULL);
}

static json_t *describe_columns(const txs_sheet *sheet, const char *role)
{
    sheet_roles roles = find_roles(sheet, role);
    json_t *columns = json_array();
    for (size_t c = 0; c < MIN(sheet->num_columns, MAX_COLUMNS); c++) {
        json_array_append_new(columns, describe_column(&sheet->columns[c], &roles));
    }
    return columns;
}

static json_t *preview_matrix(const txs_file *file, txs_control control, GPtrArray *notices,
                              GError **error)
{
    g_autoptr(txs_matrix) matrix = txs_file_matrix(file, control, notices, error);
    if (matrix == NULL) {
        return NULL;
    }
    /* These may lie in samples that an import drops, so here they are only mentioned. */
    g_autoptr(GError) flaws = NULL;
    txs_matrix_check_ids(matrix, &flaws);
    txs_matrix_check_cells(matrix, &flaws);
    if (flaws != NULL) {
        const txs_diagnostic *first = txs_error_faults(flaws)->pdata[0];
        txs_note_file(notices, matrix->name, first->code, "%s", first->message);
    }
    json_t *columns = matrix->samples != NULL && matrix->samples->num_columns > 1
                          ? describe_columns(matrix->samples, "samples")
                          : json_array();
    return json_pack("{s:s, s:s, s:o, s:o, s:o*, s:o, s:o, s:o}", "format", matrix->format, "role",
                     "abundance", "num_rows", txs_json_size(matrix->ids[TXS_ROWS]->len),
                     "num_columns", txs_json_size(matrix->ids[TXS_COLUMNS]->len), "total",
                     json_real(txs_matrix_total(matrix)), "levels", names_json(matrix->levels),
                     "columns", columns, "head", matrix_head(matrix));
}

static json_t *preview_sheet(const txs_file *file, const char *role, txs_control control,
                             GPtrArray *notices, GError **error)
{
    const txs_layout *layout = file->layout;
    g_autoptr(txs_sheet) sheet = txs_file_sheet(file, control, notices, error);
    if (sheet == NULL) {
        return NULL;
    }
    json_t *columns = describe_columns(sheet, role);
    json_t *head = json_array();
    for (size_t r = 0; r < MIN(sheet->num_rows + 1, HEAD_ROWS); r++) {
        json_t *cells = json_array();
        for (size_t c = 0; c < MIN(sheet->num_columns, HEAD_COLUMNS); c++) {
            const txs_column *column = &sheet->columns[c];
            json_array_append_new(cells, excerpt(r == 0 ? column->name : txs_cell(column, r - 1)));
        }
        json_array_append_new(head, cells);
    }
    const txs_source *source = layout->source;
    bool qiime = layout->typed || (layout->marked && txs_name_is(layout->names[0], "sampleid"));
    const char *format = source->artifact != NULL   ? "qza"
                         : source->workbook != NULL ? "xlsx"
                         : source->r_file != NULL   ? "r_table"
                         : qiime                    ? "qiime2_metadata"
                                                    : "text";
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "format", format, "role", role, "num_rows",
                     txs_json_size(sheet->num_rows), "num_columns",
                     txs_json_size(sheet->num_columns), "columns", columns, "head", head);
}

/* Its tips stand for the rows. */
static json_t *preview_tree(const txs_file *file, txs_control control, GError **error)
{
    g_autoptr(txs_phylogeny) tree = txs_file_tree(file, control, error);
    if (tree == NULL) {
        return NULL;
    }
    json_t *head = json_pack("[[s]]", "tip");
    for (guint t = 0; t < MIN(tree->tips->len, HEAD_ROWS - 1); t++) {
        json_array_append_new(head, json_pack("[o]", excerpt(tree->tips->pdata[t])));
    }
    return json_pack("{s:s, s:s, s:o, s:i, s:[], s:o}", "format", "tree", "role", "tree",
                     "num_rows", txs_json_size(tree->tips->len), "num_columns", 1, "columns",
                     "head", head);
}

static json_t *preview_file(const txs_file *file, txs_control control, GPtrArray *notices,
                            GError **error)
{
    if (file->format == &txs_format_tree) {
        return preview_tree(file, control, error);
    }
    const char *role =
        file->format == &txs_format_wide_table ? guess_role(file->layout) : "abundance";
    return strcmp(role, "abundance") == 0 ? preview_matrix(file, control, notices, error)
                                          : preview_sheet(file, role, control, notices, error);
}

/* A sheet that cannot be read, such as one of notes, must not hide the others. */
static void offer_sheets(const txs_upload *upload, const txs_read_options *options,
                         txs_control control, GError **error)
{
    if (!g_error_matches(*error, TXS_ERROR, TXS_ERROR_INVALID)) {
        return;
    }
    g_autoptr(GError) unopened = NULL;
    g_autoptr(txs_source) source =
        txs_source_open(upload, options, txs_control_part(control, 0), &unopened);
    if (source != NULL && source->workbook != NULL && source->workbook->sheets->len > 1) {
        txs_ask_for_sheet(upload, "other_sheets", "has other sheets", source->workbook->sheets,
                          error);
    }
}

json_t *txs_file_preview(GBytes *file, const char *name, json_t *request, size_t memory_limit,
                         txs_control control, GError **error)
{
    if (!txs_schema_apply("PreviewQuery", request, "", error)) {
        return NULL;
    }
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    txs_upload upload = {.bytes = file,
                         .name = valid_name,
                         .sheet = txs_json_get_text(request, "sheet"),
                         .encoding = txs_json_get_text(request, "encoding")};
    txs_read_options options = {.holds_metadata = true, .memory_limit = memory_limit};
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_file) opened = txs_file_open(&upload, &options, control, error);
    json_t *preview = opened != NULL ? preview_file(opened, control, notices, error) : NULL;
    if (preview == NULL) {
        offer_sheets(&upload, &options, control, error);
        return NULL;
    }
    const txs_source *source = opened->source;
    json_object_set_new(preview, "gzipped", json_boolean(source->gzipped));
    json_object_set_new(preview, "bytes", txs_json_size(g_bytes_get_size(file)));
    if (source->workbook != NULL) {
        json_object_set_new(preview, "sheets", names_json(source->workbook->sheets));
        json_object_set_new(preview, "sheet", json_string(source->workbook->sheet));
    }
    json_object_set_new(preview, "notices", txs_json_diagnostics(notices));
    return preview;
}
