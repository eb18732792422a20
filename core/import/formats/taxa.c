#include "core/import/formats/taxa.h"

#include "core/import/text/lineage.h"

#include <string.h>

txs_taxon_columns txs_no_taxon_columns(void)
{
    txs_taxon_columns columns;
    memset(&columns, 0xff, sizeof columns);
    columns.num_ranks = 0;
    return columns;
}

txs_taxon_columns txs_find_taxon_columns(const txs_layout *layout)
{
    const char *letters = TXS_RANK_LETTERS;
    txs_taxon_columns found = txs_no_taxon_columns();
    for (size_t c = 0; c < layout->width; c++) {
        g_autofree char *name = txs_fold_name(layout->names[c]);
        char letter = txs_rank_letter(name);
        if (txs_names_lineage(name)) {
            /* Beside a column of lineages, "taxon" holds the ids. */
            found.lineage =
                found.lineage == TXS_NO_COLUMN || strcmp(name, "taxon") != 0 ? c : found.lineage;
        } else if (txs_names_tax_id(name)) {
            found.tax_id = MIN(found.tax_id, c);
        } else if (strcmp(name, "ranklineage") == 0) {
            found.lineage_ranks = c;
        } else if ((letter == '\0' &&
                    !txs_is_one_of(name, "name taxname taxonname rank taxrank taxonomylvl")) ||
                   txs_layout_glance(layout, c).numbers > 0) {
            continue;
        } else if (letter != '\0') {
            found.ranks[strchr(letters, letter) - letters] = c;
            found.num_ranks++;
        } else {
            *(g_str_has_suffix(name, "name") ? &found.name : &found.rank) = c;
        }
    }
    if (found.rank == TXS_NO_COLUMN && found.tax_id == TXS_NO_COLUMN) {
        found.name = TXS_NO_COLUMN;
    }
    return found;
}

bool txs_is_taxon_column(const txs_taxon_columns *columns, size_t column)
{
    bool found = column == columns->id || column == columns->tax_id || column == columns->name ||
                 column == columns->rank || column == columns->lineage ||
                 column == columns->lineage_ranks;
    for (size_t r = 0; r < G_N_ELEMENTS(columns->ranks); r++) {
        found |= column == columns->ranks[r];
    }
    return found;
}

bool txs_has_lineages(const txs_taxon_columns *columns)
{
    return columns->lineage != TXS_NO_COLUMN || columns->name != TXS_NO_COLUMN ||
           columns->rank != TXS_NO_COLUMN || columns->num_ranks > 0;
}

const char *txs_taxon_id(const txs_taxon_columns *columns, const txs_row *row, GString *scratch)
{
    if (columns->id == TXS_NO_COLUMN) {
        return txs_taxon_lineage(columns, row, scratch);
    }
    const char *id = txs_row_cell(row, columns->id);
    /* NCBI's numbers for no taxon, and for the two nodes above the domains. */
    static const char *const unassigned[][2] = {
        {"0", "unclassified"}, {"1", "root"}, {"131567", "cellular organisms"}};
    for (size_t i = 0; columns->id == columns->tax_id && i < G_N_ELEMENTS(unassigned); i++) {
        if (strcmp(id, unassigned[i][0]) == 0) {
            return unassigned[i][1];
        }
    }
    return *id == '\0' && columns->num_ranks > 0 &&
                   txs_means_unassigned(txs_taxon_lineage(columns, row, scratch))
               ? "unassigned"
               : id;
}

static char letter_of(const char *rank)
{
    char letter = (char)(rank[0] != '\0' && rank[1] == '\0' ? g_ascii_tolower(rank[0])
                                                            : txs_rank_letter(rank));
    return (char)(txs_rank_name(letter) != NULL ? letter : TXS_UNRANKED);
}

/* NCBI's lineages hold clades between the ranks, so a name's place tells its rank only if the
 * lineage is exactly as long as the row's own rank implies. */
static void append_ranked(GString *out, const txs_taxon_columns *columns, const txs_row *row)
{
    static const char usual[] = "dpcofgs";
    const char *name = txs_row_cell(row, columns->name);
    const char *lineage = txs_row_cell(row, columns->lineage);
    name = *name != '\0' || *lineage != '\0' ? name : txs_row_cell(row, columns->id);
    g_auto(GStrv) names = g_strsplit(lineage, ";", 0);
    g_auto(GStrv) ranks = g_strsplit(txs_row_cell(row, columns->lineage_ranks), ";", 0);
    size_t count = g_strv_length(names);
    size_t above =
        count - (count > 0 && (*name == '\0' || strcmp(g_strstrip(names[count - 1]), name) == 0));
    char letter = letter_of(txs_row_cell(row, columns->rank));
    bool by_place =
        above < strlen(usual) && usual[above] == letter && above > 0 && txs_is_domain(names[0]);
    size_t num_ranks = g_strv_length(ranks);
    for (size_t i = 0; i < above; i++) {
        txs_lineage_append(out,
                           (char)(i < num_ranks ? letter_of(ranks[i])
                                  : by_place    ? usual[i]
                                                : TXS_UNRANKED),
                           g_strstrip(names[i]));
    }
    txs_lineage_append(out, letter, above < count ? g_strstrip(names[above]) : name);
}

const char *txs_taxon_lineage(const txs_taxon_columns *columns, const txs_row *row,
                              GString *scratch)
{
    const char *lineage = txs_row_cell(row, columns->lineage);
    g_string_truncate(scratch, 0);
    if (*lineage == '\0' && columns->num_ranks > 0) {
        for (size_t r = 0; r < G_N_ELEMENTS(columns->ranks); r++) {
            if (columns->ranks[r] != TXS_NO_COLUMN) {
                txs_lineage_append(scratch, TXS_RANK_LETTERS[r],
                                   txs_row_cell(row, columns->ranks[r]));
            }
        }
        return scratch->str;
    }
    if (columns->rank != TXS_NO_COLUMN && !txs_has_rank_prefix(lineage)) {
        append_ranked(scratch, columns, row);
        return scratch->str;
    }
    return *lineage != '\0' ? lineage : txs_row_cell(row, columns->name);
}

/* A copy with every prefix made the same, so that it compares by names alone. */
static char *without_ranks(const char *lineage)
{
    char *copy = g_strdup(lineage);
    for (char *at = copy; *at != '\0'; at++) {
        if ((at == copy || at[-1] == ';') && txs_has_rank_prefix(at)) {
            *at = TXS_UNRANKED;
        }
    }
    return copy;
}

void txs_complete_ranks(txs_matrix *matrix)
{
    GPtrArray *lineages = matrix->lineages;
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) letters = txs_name_table_new();
    for (guint i = 0; i < lineages->len; i++) {
        const char *lineage = lineages->pdata[i];
        const char *last = strrchr(lineage, ';') != NULL ? strrchr(lineage, ';') + 1 : lineage;
        g_ptr_array_add(keys, without_ranks(lineage));
        if (txs_has_rank_prefix(last)) {
            g_hash_table_insert(letters, keys->pdata[i], GINT_TO_POINTER(*last));
        }
    }
    g_autoptr(GString) above = g_string_new(NULL);
    for (guint i = 0; i < lineages->len; i++) {
        char *lineage = lineages->pdata[i]; /* in the matrix's store, unless it is empty */
        const char *key = keys->pdata[i];
        size_t depth = 0;
        for (size_t start = 0, end = 0; key[end = start + strcspn(key + start, ";")] != '\0' &&
                                        depth++ < TXS_MAX_LINEAGE_DEPTH;
             start = end + 1) {
            g_string_append_len(g_string_truncate(above, 0), key, (gssize)end);
            char letter = (char)GPOINTER_TO_INT(g_hash_table_lookup(letters, above->str));
            if (letter != '\0' && txs_has_rank_prefix(lineage + start)) {
                lineage[start] = letter;
            }
        }
    }
}
