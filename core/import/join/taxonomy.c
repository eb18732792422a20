/* Each taxon's lineage: from the taxonomy file, else from the table, else from its id. */
#include "core/import/join/join.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

static bool names_rank(const char *name)
{
    return txs_rank_letter(name) != '\0';
}

static int compare_ranks(const void *left, const void *right)
{
    const char *letters = TXS_RANK_LETTERS;
    return (int)(strchr(letters, txs_rank_letter((*(txs_column *const *)left)->name)) -
                 strchr(letters, txs_rank_letter((*(txs_column *const *)right)->name)));
}

static bool holds_lineages(const txs_column *column)
{
    size_t filled = 0;
    size_t lineages = 0;
    for (size_t row = 0; row < column->cells->len; row++) {
        filled += *txs_cell(column, row) != '\0';
        lineages += txs_looks_like_lineage(txs_cell(column, row));
    }
    return 2 * lineages > filled;
}

/* One column of lineages, or a column per rank. Empty after a fault. */
static GPtrArray *find_lineage_columns(txs_join *join, const txs_column *keys)
{
    const txs_sheet *sheet = join->taxonomy;
    GPtrArray *columns = txs_sheet_select(sheet, names_rank);
    g_ptr_array_sort(columns, compare_ranks);
    bool (*const others[])(const char *) = {txs_names_lineage, txs_names_level};
    for (size_t i = 0; i < G_N_ELEMENTS(others) && columns->len == 0; i++) {
        g_ptr_array_unref(columns);
        columns = txs_sheet_select(sheet, others[i]);
        g_ptr_array_remove(columns, (txs_column *)keys);
        g_ptr_array_set_size(
            columns, (int)(others[i] == txs_names_level ? columns->len : MIN(columns->len, 1)));
    }
    /* SINTAX's last column has only the names that passed its cutoff. */
    for (size_t c = sheet->num_columns; columns->len == 0 && c-- > 0;) {
        if (&sheet->columns[c] != keys && holds_lineages(&sheet->columns[c])) {
            g_ptr_array_add(columns, &sheet->columns[c]);
        }
    }
    txs_column *other =
        sheet->num_columns == 2 ? &sheet->columns[keys == &sheet->columns[0]] : NULL;
    if (columns->len == 0 && other != NULL && isnan(txs_cell_number(other, 0))) {
        g_ptr_array_add(columns, other);
    }
    if (columns->len == 0) {
        txs_add_fault(join->error, (txs_place){.field = "taxonomy", .file = sheet->name},
                      "missing_column",
                      "%s needs a column named Taxon or Taxonomy, or a column per rank, such as "
                      "Family and Genus.",
                      sheet->name);
    }
    return columns;
}

static const char *lineage_at(txs_join *join, const GPtrArray *columns, size_t row)
{
    const txs_column *first = columns->pdata[0];
    if (columns->len == 1 && !names_rank(first->name)) {
        return txs_cell(first, row);
    }
    g_autoptr(GString) lineage = g_string_new(NULL);
    for (guint c = 0; c < columns->len; c++) {
        const txs_column *column = columns->pdata[c];
        txs_lineage_append(lineage, txs_rank_letter(column->name), txs_cell(column, row));
    }
    return g_string_chunk_insert(join->store, lineage->str);
}

static bool names_key(const char *name)
{
    return txs_names_taxon(name) || txs_name_is(name, "taxon sequence");
}

static void read_file(txs_join *join, const char **lineages)
{
    const txs_study *study = join->study;
    g_autoptr(GPtrArray) taxa = g_ptr_array_new();
    for (size_t j = 0; j < study->num_taxa; j++) {
        g_ptr_array_add(taxa, study->taxa[j]);
    }
    const txs_column *keys = txs_join_key_column(join, join->taxonomy, taxa, names_key);
    g_autoptr(GPtrArray) columns = find_lineage_columns(join, keys);
    g_autofree size_t *rows = txs_join_look_up(join, taxa, join->matrix->name, keys, "taxon");
    if (columns->len == 0 || rows == NULL) {
        return;
    }
    g_autoptr(GPtrArray) unlisted = g_ptr_array_new();
    for (size_t j = 0; j < study->num_taxa; j++) {
        if (rows[j] != TXS_NO_MATCH) {
            lineages[j] = lineage_at(join, columns, rows[j]);
        } else {
            g_ptr_array_add(unlisted, study->taxa[j]);
        }
    }
    txs_note_names(join->notices, join->taxonomy->name, "taxa_without_lineage", unlisted,
                   "Taxa that the taxonomy lacks were kept as unclassified");
}

void txs_join_read_taxonomy(txs_join *join)
{
    const size_t *rows = join->taxon_places;
    txs_study *study = join->study;
    const txs_matrix *matrix = join->matrix;
    g_autofree const char **lineages = g_new0(const char *, study->num_taxa);
    size_t in_ids = 0;
    for (size_t j = 0; j < study->num_taxa; j++) {
        in_ids += txs_looks_like_lineage(study->taxa[j]);
    }
    bool in_table = matrix->lineages->len > 0 && matrix->sample_side != matrix->lineage_side;
    for (size_t j = 0; j < study->num_taxa && join->taxonomy == NULL; j++) {
        const char *listed = in_table ? matrix->lineages->pdata[rows[j]] : "";
        lineages[j] = *listed == '\0' && 2 * in_ids > study->num_taxa ? study->taxa[j] : listed;
    }
    if (join->taxonomy != NULL) {
        read_file(join, lineages);
    }
    txs_study_set_taxonomy(study, lineages, txs_join_speller(join));
    size_t most = txs_max_count(&join->reading, SIZE_MAX, TXS_BYTES_PER_RANK);
    if (study->num_taxa * study->num_ranks > most) {
        txs_fail_limit(join->error, matrix->name, most, "names in its taxa's lineages");
    }
}
