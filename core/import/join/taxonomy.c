/* Each taxon's lineage: from the taxonomy file, else from the table, else from its id. */
#include "core/import/join/stages.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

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

static int compare_places(const void *left, const void *right)
{
    const txs_column *first = *(txs_column *const *)left;
    const txs_column *second = *(txs_column *const *)right;
    return (first > second) - (first < second);
}

static bool holds_names(const txs_column *column, const txs_column *keys)
{
    g_autoptr(GPtrArray) levels = txs_column_levels(column, NULL, 0);
    return column != keys && levels->len > 0 && !txs_levels_hold_numbers(levels) &&
           !txs_names_annotation(column->name);
}

/* Whether each name has one name above it, nearly always. Placeholders such as "uncultured" recur.
 */
static bool is_nested(const txs_column *above, const txs_column *below)
{
    g_autoptr(GHashTable) parents = txs_name_table_new();
    size_t strays = 0;
    for (size_t row = 0; row < below->cells->len; row++) {
        const char *parent = g_hash_table_lookup(parents, txs_cell(below, row));
        strays += parent != NULL && strcmp(parent, txs_cell(above, row)) != 0;
        if (parent == NULL && !txs_is_missing(txs_cell(below, row))) {
            g_hash_table_insert(parents, below->cells->pdata[row], above->cells->pdata[row]);
        }
    }
    return 4 * strays <= below->cells->len;
}

/* Ranks under any names: the first columns of words, as far as each divides the one before it. */
static void add_nested_columns(const txs_sheet *sheet, const txs_column *keys, GPtrArray *columns)
{
    for (size_t c = 0; c < sheet->num_columns && columns->len < TXS_MAX_LINEAGE_DEPTH; c++) {
        txs_column *column = &sheet->columns[c];
        if (!holds_names(column, keys)) {
            continue;
        }
        if (columns->len > 0 && !is_nested(columns->pdata[columns->len - 1], column)) {
            break;
        }
        g_ptr_array_add(columns, column);
    }
    g_ptr_array_set_size(columns,
                         columns->len > 1 || sheet->num_columns == 2 ? (int)columns->len : 0);
}

/* One column of lineages, or a column per rank; else none. `by_name` says whether their names tell
 * the ranks, and not their order. */
static GPtrArray *find_lineage_columns(const txs_sheet *sheet, const txs_column *keys,
                                       bool *by_name)
{
    GPtrArray *columns = txs_sheet_select(sheet, names_rank);
    g_autoptr(GPtrArray) levels = txs_sheet_select(sheet, txs_names_level);
    g_autoptr(GPtrArray) lineages = txs_sheet_select(sheet, txs_names_lineage);
    g_ptr_array_remove(levels, (txs_column *)keys);
    g_ptr_array_remove(lineages, (txs_column *)keys);
    g_ptr_array_sort(columns, compare_ranks);
    *by_name = columns->len > 0 && columns->len >= levels->len;
    if (columns->len == 0 && lineages->len > 0) {
        g_ptr_array_add(columns, lineages->pdata[0]);
    } else if (!*by_name) {
        bool mixed = columns->len > 0;
        g_ptr_array_extend(columns, levels, NULL, NULL);
        if (mixed) {
            g_ptr_array_sort(columns, compare_places);
        }
    }
    /* SINTAX's last column has only the names that passed its cutoff. */
    for (size_t c = sheet->num_columns; columns->len == 0 && c-- > 0;) {
        if (&sheet->columns[c] != keys && holds_lineages(&sheet->columns[c])) {
            g_ptr_array_add(columns, &sheet->columns[c]);
        }
    }
    if (columns->len == 0) {
        add_nested_columns(sheet, keys, columns);
    }
    return columns;
}

static const char *lineage_at(txs_join *join, const GPtrArray *columns, bool by_name, size_t row)
{
    const txs_column *first = columns->pdata[0];
    if (columns->len == 1 && !by_name) {
        return txs_cell(first, row);
    }
    g_autoptr(GString) lineage = g_string_new(NULL);
    for (guint c = 0; c < columns->len; c++) {
        const txs_column *column = columns->pdata[c];
        txs_lineage_append(lineage, (char)(by_name ? txs_rank_letter(column->name) : 0),
                           txs_cell(column, row));
    }
    return g_string_chunk_insert(join->store, lineage->str);
}

static bool names_key(const char *name)
{
    return txs_names_taxon(name) || txs_name_is(name, "taxon sequence");
}

/* False if it gives no lineages, which is a fault only in a file that was given for them. */
static bool read_sheet(txs_join *join, const txs_sheet *sheet, const char **lineages)
{
    const txs_study *study = join->study;
    g_autoptr(GPtrArray) taxa = txs_join_taxon_ids(join);
    bool given = sheet != join->matrix->taxonomy;
    const txs_column *keys = &sheet->columns[0];
    if (given || keys->named) {
        keys = txs_join_key_column(join, sheet, taxa, names_key);
    }
    bool by_name = false;
    g_autoptr(GPtrArray) columns = find_lineage_columns(sheet, keys, &by_name);
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    for (size_t c = 0; c < sheet->num_columns; c++) {
        const txs_column *column = &sheet->columns[c];
        if (column->named && !g_ptr_array_find(columns, column, NULL) &&
            holds_names(column, keys)) {
            g_ptr_array_add(unused, (char *)column->name);
        }
    }
    txs_note_names(join->notices, sheet->name, "ranks_unused", unused,
                   "Columns of the taxonomy that are not named as usual ranks were left out");
    if (columns->len == 0 && given) {
        txs_add_fault(join->error, (txs_place){.field = "taxonomy", .file = sheet->name},
                      "missing_column",
                      "%s needs a column named Taxon or Taxonomy, or a column per rank, such as "
                      "Family and Genus.",
                      sheet->name);
    }
    g_autofree size_t *rows = columns->len > 0 || given
                                  ? txs_join_look_up(join, taxa, join->matrix->name, keys, "taxon")
                                  : NULL;
    if (columns->len == 0 || rows == NULL) {
        return false;
    }
    g_autoptr(GPtrArray) unlisted = g_ptr_array_new();
    for (size_t j = 0; j < study->num_taxa; j++) {
        if (rows[j] != TXS_NO_MATCH) {
            lineages[j] = lineage_at(join, columns, by_name, rows[j]);
        } else {
            g_ptr_array_add(unlisted, study->taxa[j]);
        }
    }
    txs_note_names(join->notices, sheet->name, "taxa_without_lineage", unlisted,
                   "Taxa that the taxonomy lacks were kept as unclassified");
    return true;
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
    const txs_sheet *sheet = txs_join_is_given(join, TXS_INPUT_TAXONOMY)
                                 ? join->sheets[TXS_INPUT_TAXONOMY]
                                 : matrix->taxonomy;
    bool read = sheet != NULL && read_sheet(join, sheet, lineages);
    for (size_t j = 0; j < study->num_taxa && !read; j++) {
        const char *listed = in_table ? matrix->lineages->pdata[rows[j]] : "";
        lineages[j] = *listed == '\0' && 2 * in_ids > study->num_taxa ? study->taxa[j] : listed;
    }
    txs_study_set_taxonomy(study, lineages, txs_join_speller(join));
    size_t most = txs_max_count(&join->reading, SIZE_MAX, TXS_BYTES_PER_RANK);
    if (study->num_taxa * study->num_ranks > most) {
        txs_fail_limit(join->error, matrix->name, most, "names in its taxa's lineages");
    }
}
