/* A phyloseq object, which holds the abundances, the samples table and the taxonomy; or a plain
 * matrix with names, as DADA2 saves its sequence table. */
#include "core/base/diagnostic.h"
#include "core/import/formats/formats.h"
#include "core/import/formats/r_data.h"
#include "core/import/text/dates.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    UNIX_EPOCH = 719163, /* 1970-01-01, in days from the year 1 */
    MOST_DAYS = 80000,   /* from then */
};

/* A vector, with what its attributes say of how to show it. */
typedef struct {
    const txs_r_value *values;
    const txs_r_value *levels; /* of a factor, or NULL */
    double seconds;            /* in a unit of a date or a time; else 0 */
} vector;

static vector vector_of(const txs_r_value *values)
{
    const txs_r_value *levels = txs_r_attribute(values, "levels");
    double seconds =
        txs_r_inherits(values, "Date") ? TXS_SECONDS_PER_DAY : txs_r_inherits(values, "POSIXct");
    return (vector){values, levels->length > 0 ? levels : NULL, seconds};
}

static const char *date_text(double seconds, GString *scratch)
{
    if (fabs(seconds) > MOST_DAYS * TXS_SECONDS_PER_DAY) {
        return "";
    }
    g_autofree char *text = txs_format_moment(seconds + UNIX_EPOCH * TXS_SECONDS_PER_DAY);
    return g_string_assign(scratch, text)->str;
}

/* An element as a cell of text; "" for NA. It may be the text of `scratch`. */
static const char *text_at(vector column, size_t index, GString *scratch)
{
    const txs_r_value *values = column.values;
    if (values->type == TXS_R_TEXT) {
        return index < values->length && values->texts[index] != NULL ? values->texts[index] : "";
    }
    double number = txs_r_number(values, index);
    if (isnan(number) ||
        (column.levels != NULL && (number < 1 || number > (double)column.levels->length))) {
        return "";
    }
    if (column.levels != NULL) {
        return text_at((vector){.values = column.levels}, (size_t)number - 1, scratch);
    }
    if (column.seconds > 0) {
        return date_text(number * column.seconds, scratch);
    }
    if (values->type == TXS_R_LOGICAL) {
        return number != 0 ? "TRUE" : "FALSE";
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_string_assign(scratch, g_ascii_formatd(text, sizeof text, "%.15g", number))->str;
}

/* The names of a matrix's rows and columns. False unless they fit its size. */
static bool find_names(const txs_r_value *table, vector names[2])
{
    const txs_r_value *sizes = txs_r_attribute(table, "dim");
    const txs_r_value *lists = txs_r_attribute(table, "dimnames");
    if (sizes->length != 2 || lists->type != TXS_R_LIST || lists->length != 2) {
        return false;
    }
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        names[side] = (vector){.values = lists->items[side]};
        if ((double)lists->items[side]->length != txs_r_number(sizes, side)) {
            return false;
        }
    }
    return table->length > 0 && table->length == lists->items[0]->length * lists->items[1]->length;
}

static bool is_named_matrix(const txs_r_value *value)
{
    vector names[2];
    return txs_r_is_numeric(value) && find_names(value, names);
}

static bool is_phyloseq(const txs_r_value *value)
{
    return is_named_matrix(txs_r_attribute(value, "otu_table"));
}

static bool read_counts(txs_matrix *matrix, const txs_r_value *table, txs_control control,
                        GError **error)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    vector names[2];
    find_names(table, names);
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        if (names[side].values->length > matrix->max_side) {
            return txs_fail_limit(error, matrix->name, matrix->max_side, "rows or columns");
        }
        for (size_t i = 0; i < names[side].values->length; i++) {
            txs_matrix_add_id(matrix, side, text_at(names[side], i, scratch));
        }
    }
    double taxa_are_rows = txs_r_number(txs_r_attribute(table, "taxa_are_rows"), 0);
    if (!isnan(taxa_are_rows)) {
        matrix->lineage_side = taxa_are_rows != 0 ? TXS_ROWS : TXS_COLUMNS;
        matrix->sample_side = txs_other_side(matrix->lineage_side);
    }
    size_t rows = matrix->ids[TXS_ROWS]->len;
    size_t columns = matrix->ids[TXS_COLUMNS]->len;
    for (size_t column = 0; column < columns; column++) {
        for (size_t row = 0; row < rows; row++) {
            double value = txs_r_number(table, column * rows + row);
            if (!(isfinite(value)
                      ? txs_matrix_add(matrix, row, column, value, error)
                      : txs_matrix_add_cell(matrix, row, column, isnan(value) ? "NA" : "Inf", NULL,
                                            error))) {
                return false;
            }
        }
        txs_control_advance(control, 1 / (double)columns);
        if (!txs_control_check(control, error)) {
            return false;
        }
    }
    return true;
}

static void read_lineages(txs_matrix *matrix, const txs_r_value *table)
{
    vector names[2];
    if (table->type != TXS_R_TEXT || !find_names(table, names) ||
        matrix->sample_side == TXS_EITHER_SIDE) {
        return;
    }
    g_autoptr(GString) scratch = g_string_new(NULL);
    size_t count = names[TXS_ROWS].values->length;
    g_autoptr(GHashTable) rows = txs_name_table_new();
    for (size_t row = 0; row < count; row++) {
        g_hash_table_insert(
            rows, (char *)txs_keep_text(matrix->store, text_at(names[TXS_ROWS], row, scratch)),
            GSIZE_TO_POINTER(row + 1));
    }
    /* Beside columns that are named as ranks, others such as a sequence are no part of a lineage.
     */
    char letters[TXS_MAX_LINEAGE_DEPTH];
    size_t width = MIN(names[TXS_COLUMNS].values->length, sizeof letters);
    bool ranked = false;
    for (size_t c = 0; c < width; c++) {
        letters[c] = txs_rank_letter(text_at(names[TXS_COLUMNS], c, scratch));
        ranked |= letters[c] != '\0';
    }
    const GPtrArray *taxa = matrix->ids[matrix->lineage_side];
    g_autoptr(GString) lineage = g_string_new(NULL);
    for (guint j = 0; j < taxa->len; j++) {
        size_t row = GPOINTER_TO_SIZE(g_hash_table_lookup(rows, taxa->pdata[j]));
        g_hash_table_remove(rows, taxa->pdata[j]);
        g_string_truncate(lineage, 0);
        for (size_t c = 0; row > 0 && c < width; c++) {
            if (letters[c] != '\0' || !ranked) {
                txs_lineage_append(
                    lineage, letters[c],
                    text_at((vector){.values = table}, c * count + row - 1, scratch));
            }
        }
        g_ptr_array_add(matrix->lineages, (char *)txs_keep_text(matrix->store, lineage->str));
    }
}

static bool read_samples(txs_matrix *matrix, const txs_source *source, const txs_r_value *frame,
                         txs_budget *budget, GError **error)
{
    vector ids = {.values = txs_r_attribute(frame, "row.names")};
    vector names = {.values = txs_r_attribute(frame, "names")};
    if (frame->type != TXS_R_LIST || frame->length == 0) {
        return true;
    }
    if (frame->length > TXS_MAX_SHEET_COLUMNS) {
        return txs_fail_limit(error, matrix->name, TXS_MAX_SHEET_COLUMNS, "columns of metadata");
    }
    /* R writes the row names 1 to n as NA and n. */
    txs_r_value numbered = {
        .type = TXS_R_REAL, .length = frame->items[0]->length, .first = 1, .step = 1};
    if (ids.values->type == TXS_R_INTEGER && ids.values->length == 2 &&
        isnan(txs_r_number(ids.values, 0))) {
        ids.values = &numbered;
    }
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autofree vector *columns = g_new(vector, frame->length);
    txs_sheet *sheet = matrix->samples = txs_sheet_new(source->name, source->options);
    for (size_t c = 0; c < frame->length; c++) {
        columns[c] = vector_of(frame->items[c]);
        txs_sheet_add_column(sheet, text_at(names, c, scratch), c)->categorical =
            columns[c].levels != NULL;
    }
    txs_sheet_add_id_column(sheet, "");
    g_autofree const char **cells = g_new(const char *, frame->length);
    g_autoptr(GStringChunk) store = g_string_chunk_new(1 << 12);
    for (size_t row = 0; row < ids.values->length; row++) {
        size_t bytes = 0; /* A factor's label is stored once, and shown in each row. */
        for (size_t c = 0; c < frame->length; c++) {
            cells[c] = g_string_chunk_insert(store, text_at(columns[c], row, scratch));
            bytes += strlen(cells[c]);
        }
        if (!txs_budget_spend(budget, bytes, error) ||
            !txs_sheet_append(sheet, &(txs_row){row + 1, frame->length, cells},
                              text_at(ids, row, scratch), error)) {
            return false;
        }
        g_string_chunk_clear(store);
    }
    txs_sheet_finish(sheet, source);
    for (size_t c = 0; c < sheet->num_columns; c++) {
        sheet->columns[c].mark = TXS_MARK_PLAIN;
    }
    return true;
}

/* The file's one object, or the one of a workspace or a list that is asked for or is a study. */
static const txs_r_value *choose_object(const txs_r_data *data, const txs_upload *upload,
                                        GPtrArray *notices, GError **error)
{
    const txs_r_value *top = data->value;
    if (is_phyloseq(top) || is_named_matrix(top)) {
        return top;
    }
    const txs_r_value *names = data->workspace ? top : txs_r_attribute(top, "names");
    g_autoptr(GPtrArray) choices = g_ptr_array_new();
    const txs_r_value *chosen = NULL;
    for (int matrices = 0; matrices <= 1 && choices->len == 0; matrices++) {
        for (size_t i = 0; top->type == TXS_R_LIST && i < top->length; i++) {
            const char *name = names->texts != NULL && i < names->length && names->texts[i] != NULL
                                   ? names->texts[i]
                                   : "";
            if (matrices ? is_named_matrix(top->items[i]) : is_phyloseq(top->items[i])) {
                g_ptr_array_add(choices, (char *)name);
                if (chosen == NULL && (upload->sheet == NULL || strcmp(name, upload->sheet) == 0)) {
                    chosen = top->items[i];
                }
            }
        }
    }
    if (choices->len == 0) {
        txs_add_fault(
            error, (txs_place){.file = upload->name}, "unsupported_format",
            "%s is an R data file, but holds no phyloseq object and no matrix with names. Save one "
            "with saveRDS, or write the table with write.csv.",
            upload->name);
    } else if (chosen == NULL ||
               (choices->len > 1 && upload->sheet == NULL && upload->field != NULL)) {
        txs_ask_for_sheet(upload, chosen == NULL ? "unknown_sheet" : "ambiguous_sheet",
                          chosen == NULL ? "has no study of that name" : "holds several studies",
                          choices, error);
        return NULL;
    } else if (top->length > 1) {
        txs_note_file(
            notices, upload->name, "sheet_chosen", "The object %s was read.",
            txs_excerpt_of(upload->sheet != NULL ? upload->sheet : choices->pdata[0]).text);
    }
    return chosen;
}

static bool read_object(txs_matrix *matrix, const txs_file *file, txs_control control,
                        GPtrArray *notices, GError **error)
{
    const txs_source *source = file->source;
    txs_budget budget = {matrix->name, txs_max_file_bytes(source->options), 0, control};
    g_autoptr(txs_r_data) data = txs_r_parse(source->bytes, &budget, error);
    const txs_r_value *object =
        data != NULL ? choose_object(data, &source->upload, notices, error) : NULL;
    if (object == NULL) {
        return false;
    }
    if (!is_phyloseq(object)) {
        matrix->format = "r_matrix";
        return read_counts(matrix, object, control, error);
    }
    if (!read_counts(matrix, txs_r_attribute(object, "otu_table"), control, error)) {
        return false;
    }
    read_lineages(matrix, txs_r_attribute(object, "tax_table"));
    return read_samples(matrix, source, txs_r_attribute(object, "sam_data"), &budget, error);
}

static bool is_r_data(const txs_file *file)
{
    return txs_is_r_data(file->source->bytes);
}

const txs_format txs_format_phyloseq = {"phyloseq", TXS_SEES_BYTES, is_r_data, read_object};
