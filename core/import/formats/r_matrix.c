/* A matrix of R's, dense or sparse: by itself, as DADA2 saves its sequence table, or in a phyloseq
 * object or a SummarizedExperiment. A data frame is read as any other table is. */
#include "core/import/formats/formats.h"

#include <math.h>

static bool add_value(txs_matrix *matrix, size_t row, size_t column, double value, GError **error)
{
    return isfinite(value)
               ? txs_matrix_add(matrix, row, column, value, error)
               : txs_matrix_add_cell(matrix, row, column, isnan(value) ? "NA" : "Inf", NULL, error);
}

static bool read_dense_column(txs_matrix *matrix, const txs_r_table *table, size_t column,
                              GError **error)
{
    bool added = true;
    for (size_t row = 0; added && row < table->num_rows; row++) {
        double value = txs_r_number(table->values, column * table->num_rows + row);
        added = add_value(matrix, row, column, value, error);
    }
    return added;
}

static bool read_sparse_column(txs_matrix *matrix, const txs_r_table *table, size_t column,
                               GError **error)
{
    const txs_r_value *starts = txs_r_attribute(table->values, "p");
    const txs_r_value *rows = txs_r_attribute(table->values, "i");
    const txs_r_value *values = txs_r_attribute(table->values, "x");
    double start = txs_r_number(starts, column);
    double end = txs_r_number(starts, column + 1);
    bool sound = start >= 0 && end >= start && end <= (double)values->length;
    for (size_t k = sound ? (size_t)start : 0; sound && k < (size_t)end; k++) {
        double row = txs_r_number(rows, k);
        sound = row >= 0 && row < (double)table->num_rows;
        if (sound && !add_value(matrix, (size_t)row, column, txs_r_number(values, k), error)) {
            return false;
        }
    }
    return sound || txs_fail_damaged(error, matrix->name, "its sparse matrix is out of order");
}

static bool read_matrix(txs_matrix *matrix, const txs_file *file, txs_control control,
                        GPtrArray *notices G_GNUC_UNUSED, GError **error)
{
    const txs_r_part *part = file->source->r_file->chosen;
    const txs_r_table *table = &part->table;
    g_autoptr(GString) scratch = g_string_new(NULL);
    const txs_r_value *names[] = {[TXS_ROWS] = table->row_names, [TXS_COLUMNS] = table->names};
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        if (names[side]->length > matrix->max_side) {
            return txs_fail_limit(error, matrix->name, matrix->max_side, "rows or columns");
        }
        for (size_t i = 0; i < names[side]->length; i++) {
            txs_matrix_add_id(matrix, side, txs_r_text(names[side], i, scratch));
        }
    }
    double taxa_in_rows = part->study
                              ? part->taxa_in_rows
                              : txs_r_number(txs_r_attribute(table->values, "taxa_are_rows"), 0);
    if (!isnan(taxa_in_rows)) {
        matrix->sample_side = taxa_in_rows != 0 ? TXS_COLUMNS : TXS_ROWS;
    }
    if (part->study) {
        matrix->format =
            table->names == part->samples.row_names ? "summarized_experiment" : "phyloseq";
    }
    bool dense = txs_r_is_numeric(table->values);
    for (size_t column = 0; column < table->num_columns; column++) {
        txs_control_advance(control, 1 / (double)table->num_columns);
        if (!(dense ? read_dense_column : read_sparse_column)(matrix, table, column, error) ||
            !txs_control_check(control, error)) {
            return false;
        }
    }
    return true;
}

static bool is_matrix(const txs_file *file)
{
    const txs_source *source = file->source;
    return source->r_file != NULL && source->upload.kind == TXS_INPUT_ABUNDANCE &&
           !txs_r_is_frame(source->r_table) && txs_r_count_numeric(source->r_table) > 0;
}

const txs_format txs_format_r_matrix = {"r_matrix", TXS_SEES_BYTES, is_matrix, read_matrix};
