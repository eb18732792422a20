/* Tables that list each clade beside its own sub-clades, and so count every read once per rank. */
#include "core/base/notices.h"
#include "core/import/matrix.h"
#include "core/import/text/roles.h"

#include <string.h>

static const char *last_divider(const char *id)
{
    const char *bar = strrchr(id, '|');
    return bar != NULL ? bar : strrchr(id, ';');
}

/* The rank of the last name in a clade, or 0. */
static char rank_of(const char *id)
{
    const char *divider = last_divider(id);
    const char *name = divider != NULL ? divider + 1 + (divider[1] == ' ') : id;
    bool prefixed = txs_rank_name(name[0]) != NULL && name[1] == '_' && name[2] == '_';
    return (char)(prefixed ? name[0] : '\0');
}

/* With semicolons, a short lineage may instead hold the reads that were resolved no further. It is
 * a sum only if it is at least as large as its parts, throughout the table. */
static bool is_stacked(const txs_matrix *matrix, txs_side side)
{
    const GPtrArray *ids = matrix->ids[side];
    g_autoptr(GHashTable) places = txs_name_table_new();
    for (guint i = 0; i < ids->len; i++) {
        if (rank_of(ids->pdata[i]) != '\0') {
            g_hash_table_insert(places, ids->pdata[i], &ids->pdata[i]);
        }
    }
    if (g_hash_table_size(places) < 2) {
        return false;
    }
    g_autofree double *totals = g_new0(double, ids->len);
    g_autofree double *parts = g_new0(double, ids->len);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        totals[matrix->entries[i].at[side]] += matrix->entries[i].value;
    }
    size_t nested = 0;
    size_t with_parent = 0;
    for (guint i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];
        const char *divider = last_divider(id);
        g_autofree char *path = divider != NULL ? g_strndup(id, (size_t)(divider - id)) : NULL;
        void **parent = path != NULL ? g_hash_table_lookup(places, path) : NULL;
        nested += path != NULL;
        if (parent != NULL && *divider == '|') {
            return true;
        }
        if (parent != NULL) {
            parts[parent - ids->pdata] += totals[i];
            with_parent++;
        }
    }
    for (guint i = 0; i < ids->len; i++) {
        if (totals[i] < 0.99 * parts[i]) {
            return false;
        }
    }
    return with_parent > 0 && 10 * with_parent >= 9 * nested;
}

/* The rank asked for; by default the deepest above strains. */
static char choose_rank(txs_matrix *matrix, const GPtrArray *ids, const char *level)
{
    bool present[128] = {false};
    for (guint i = 0; i < ids->len; i++) {
        present[(guchar)rank_of(ids->pdata[i])] = true;
    }
    char chosen = '\0';
    for (const char *letter = TXS_RANK_LETTERS; *letter != '\0'; letter++) {
        if (present[(guchar)*letter]) {
            g_ptr_array_add(matrix->levels, (char *)txs_rank_name(*letter));
            if (level != NULL ? txs_rank_letter(level) == *letter : *letter != 't' || !chosen) {
                chosen = *letter;
            }
        }
    }
    return chosen;
}

bool txs_matrix_unstack(txs_matrix *matrix, const char *level, GPtrArray *notices, GError **error)
{
    txs_side side = is_stacked(matrix, TXS_ROWS)      ? TXS_ROWS
                    : is_stacked(matrix, TXS_COLUMNS) ? TXS_COLUMNS
                                                      : TXS_EITHER_SIDE;
    char rank = '\0';
    if (side != TXS_EITHER_SIDE) {
        rank = choose_rank(matrix, matrix->ids[side], level);
    }
    if (rank == '\0') {
        return level == NULL || txs_matrix_refuse_level(matrix, level, error);
    }
    const GPtrArray *ids = matrix->ids[side];
    g_autofree bool *keep = g_new(bool, ids->len);
    g_autoptr(GPtrArray) unranked = g_ptr_array_new();
    guint before = ids->len;
    for (guint i = 0; i < ids->len; i++) {
        keep[i] = rank_of(ids->pdata[i]) == rank;
        if (rank_of(ids->pdata[i]) == '\0') {
            g_ptr_array_add(unranked, ids->pdata[i]);
        }
    }
    txs_matrix_keep(matrix, side, keep);
    matrix->sample_side = txs_other_side(side);
    matrix->format = "metaphlan";
    txs_notices_add_for_file(notices, matrix->name, "level_chosen",
                             "The file stacks several ranks. Only the level %s was read (%u of %u "
                             "clades); set level for another.",
                             txs_rank_name(rank), ids->len, before);
    txs_note_names(notices, matrix->name, "unranked_dropped", unranked,
                   "Entries without a rank were dropped");
    return true;
}
