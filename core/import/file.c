#include "core/import/file.h"

#include "core/base/diagnostic.h"
#include "core/import/formats/newick.h"
#include "core/import/r/companions.h"
#include "core/import/r/phylo.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

static bool is_tree(const txs_file *file)
{
    const txs_source *source = file->source;
    bool wanted = source->upload.kind == TXS_INPUT_TREE;
    if (source->r_file != NULL) {
        return wanted || source->r_table->values == NULL;
    }
    return source->workbook == NULL && (wanted || txs_is_newick(source->bytes));
}

const txs_format txs_format_tree = {"tree", TXS_SEES_TEXT, is_tree, NULL};

/* By stage. The first that fits is taken, and the last fits any table. */
static const txs_format *const formats[] = {
    &txs_format_biom_hdf5, &txs_format_r_matrix, &txs_format_profiles,   &txs_format_biom_json,
    &txs_format_tree,      &txs_format_kraken,   &txs_format_long_table, &txs_format_wide_table,
};

txs_file *txs_file_open(const txs_upload *upload, const txs_read_options *options,
                        txs_control control, GError **error)
{
    g_autoptr(txs_file) file = g_new0(txs_file, 1);
    file->source = txs_source_open(upload, options, control, error);
    bool decoded = false;
    for (size_t i = 0; file->source != NULL && i < G_N_ELEMENTS(formats); i++) {
        if (formats[i]->stage >= TXS_SEES_TEXT && !decoded) {
            decoded = txs_source_decode(file->source, error);
        }
        if (formats[i]->stage == TXS_SEES_TABLE && decoded && file->layout == NULL) {
            file->layout = txs_layout_find(file->source, control, error);
        }
        if ((formats[i]->stage >= TXS_SEES_TEXT && !decoded) ||
            (formats[i]->stage == TXS_SEES_TABLE && file->layout == NULL)) {
            return NULL;
        }
        if (formats[i]->fits(file)) {
            file->format = formats[i];
            return g_steal_pointer(&file);
        }
    }
    return NULL;
}

void txs_file_free(txs_file *file)
{
    g_clear_pointer(&file->layout, txs_layout_free);
    g_clear_pointer(&file->source, txs_source_free);
    g_free(file);
}

static void refuse_swap(const txs_file *file, const char *wanted, GError **error)
{
    const txs_upload *upload = &file->source->upload;
    const char *found = file->format == &txs_format_tree ? "a tree"
                        : file->layout != NULL           ? "a table"
                                                         : "a BIOM, JSON or zip file";
    txs_add_fault(error, (txs_place){.field = upload->field, .file = upload->name}, "wrong_file",
                  "%s is %s, but %s must be %s. Were two files swapped?", upload->name, found,
                  txs_inputs[upload->kind].field, wanted);
}

/* What a reader has put in the ledger never entered the matrix, but is in the file. */
static void open_ledger(txs_matrix *matrix)
{
    matrix->read = (txs_loss){.counts = {matrix->ids[TXS_ROWS]->len, matrix->ids[TXS_COLUMNS]->len},
                              .total = txs_matrix_total(matrix)};
    for (guint i = 0; i < matrix->ledger->len; i++) {
        matrix->read.total += g_array_index(matrix->ledger, txs_loss, i).total;
    }
}

txs_matrix *txs_file_matrix(const txs_file *file, txs_control control, GPtrArray *notices,
                            GError **error)
{
    if (file->format->read == NULL) {
        refuse_swap(file, "a table", error);
        return NULL;
    }
    g_autoptr(txs_matrix) matrix = txs_matrix_new(file->source);
    matrix->format = file->format->name;
    if (!file->format->read(matrix, file, control, notices, error)) {
        return NULL;
    }
    open_ledger(matrix);
    if (matrix->num_empty > 0) {
        txs_note_file(notices, matrix->name, "empty_as_zero",
                      "Empty cells were read as zero (%zu).", matrix->num_empty);
    }
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        txs_matrix_drop(matrix, side, txs_names_total, "totals", notices, "totals_dropped",
                        "Totals are neither samples nor taxa, and were dropped");
    }
    if (matrix->levels->len == 0 &&
        !txs_matrix_unstack(matrix, file->source->options->level, notices, error)) {
        return NULL;
    }
    if (matrix->ids[TXS_ROWS]->len == 0 || matrix->ids[TXS_COLUMNS]->len == 0) {
        txs_add_fault(error, (txs_place){.file = matrix->name}, "no_abundances",
                      "%s holds no abundances. It needs a column of ids, and columns of numbers.",
                      matrix->name);
        return NULL;
    }
    if (file->source->r_file != NULL &&
        !txs_r_add_companions(matrix, file->source, txs_control_part(control, 0), notices, error)) {
        return NULL;
    }
    matrix->format = matrix->artifact != NULL ? "qza" : matrix->format;
    return g_steal_pointer(&matrix);
}

/* Only a last row, since "total" may also be a label that many rows have. */
static void drop_total_row(txs_sheet *sheet, GPtrArray *notices)
{
    size_t totals = 0;
    for (size_t row = 0; sheet->num_columns > 0 && row < sheet->num_rows; row++) {
        totals += txs_names_total(txs_cell(&sheet->columns[0], row));
    }
    if (totals == 1 && sheet->num_rows > 1 &&
        txs_names_total(txs_cell(&sheet->columns[0], sheet->num_rows - 1))) {
        txs_sheet_remove_last_row(sheet);
        txs_note_file(notices, sheet->name, "totals_dropped",
                      "The last row holds totals, and was dropped.");
    }
}

txs_sheet *txs_file_sheet(const txs_file *file, txs_control control, GPtrArray *notices,
                          GError **error)
{
    const txs_upload *upload = &file->source->upload;
    if (file->layout == NULL) {
        refuse_swap(file, "a table in CSV, TSV, .xlsx or an R file", error);
        return NULL;
    }
    /* Classifiers write their assignments without a header. */
    if (upload->kind == TXS_INPUT_TAXONOMY &&
        txs_layout_select(file->layout, txs_looks_like_lineage) != TXS_NO_COLUMN) {
        txs_layout_drop_header(file->layout);
    }
    txs_sheet *sheet = txs_sheet_from_layout(file->layout, control, error);
    if (sheet != NULL) {
        txs_layout_note(file->layout, notices);
        drop_total_row(sheet, notices);
    }
    return sheet;
}

txs_phylogeny *txs_file_tree(const txs_file *file, txs_control control, GError **error)
{
    const txs_source *source = file->source;
    if (file->format != &txs_format_tree) {
        refuse_swap(file, "a Newick file, a QIIME 2 artefact or an R file", error);
        return NULL;
    }
    g_autoptr(txs_phylogeny) tree = txs_phylogeny_new(source->name, source->options);
    bool read = source->r_file != NULL ? txs_read_phylo(tree, source->r_file->chosen, error)
                                       : txs_read_newick(tree, source->bytes, control, error);
    return read ? g_steal_pointer(&tree) : NULL;
}
