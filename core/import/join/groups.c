/* Who lived with whom. Subjects that ever share a cage are linked, directly or through others. */
#include "core/import/join/join.h"

#include <string.h>

enum {
    NAMED_CAGES = 4
};

/* The samples, and after them the absent ones, whose cages count too. */
static txs_pick *pick_at(const txs_join *join, size_t i)
{
    return i < join->picks->len ? txs_join_pick(join, i)
                                : &g_array_index(join->absent, txs_pick, i - join->picks->len);
}

/* The cells of the columns joined by colons, by pick; NULL where one is missing. A row that `keep`
 * left out may be of another animal, and counts only if its subject has no other cage. */
static const char **cages_by_pick(txs_join *join, const GPtrArray *columns, size_t count)
{
    const char **cages = g_new0(const char *, count);
    g_autofree bool *housed = g_new0(bool, join->study->num_subjects);
    for (size_t i = 0; i < count; i++) {
        const txs_pick *pick = pick_at(join, i);
        for (guint c = 0; c < columns->len && (pick->filter == NULL || !housed[pick->owner]); c++) {
            const txs_column *column = columns->pdata[c];
            size_t row =
                column->sheet == join->samples ? pick->row : join->subject_rows[pick->owner];
            const char *cell = row != TXS_NO_MATCH ? txs_cell(column, row) : "";
            if (txs_is_missing(cell)) {
                cages[i] = NULL;
                break;
            }
            g_autofree char *name = c > 0 ? g_strconcat(cages[i], ":", cell, NULL) : NULL;
            cages[i] = c > 0 ? g_string_chunk_insert(join->store, name) : cell;
        }
        housed[pick->owner] |= cages[i] != NULL;
    }
    return cages;
}

static size_t find_root(size_t *parents, size_t subject)
{
    while (parents[subject] != subject) {
        subject = parents[subject] = parents[parents[subject]];
    }
    return subject;
}

const char **txs_join_group_labels(txs_join *join, const GPtrArray *columns, bool *moved)
{
    const txs_study *study = join->study;
    size_t count = join->picks->len + join->absent->len;
    g_autofree const char **cages = cages_by_pick(join, columns, count);
    g_autofree size_t *parents = g_new(size_t, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        parents[s] = s;
    }
    g_autoptr(GHashTable) residents = txs_name_table_new(); /* a cage's first subject */
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        if (cages[i] == NULL) {
            continue;
        }
        size_t subject = pick_at(join, i)->owner;
        const size_t *resident = g_hash_table_lookup(residents, cages[i]);
        if (resident == NULL) {
            g_hash_table_insert(residents, (char *)cages[i], &pick_at(join, i)->owner);
            g_ptr_array_add(names, (char *)cages[i]);
        } else {
            size_t root = find_root(parents, *resident);
            parents[find_root(parents, subject)] = root;
        }
    }
    txs_sort_names(names);
    const char **labels = g_new0(const char *, study->num_subjects);
    g_autofree size_t *sizes = g_new0(size_t, study->num_subjects);
    *moved = false;
    for (guint k = 0; k < names->len; k++) {
        size_t root =
            find_root(parents, *(size_t *)g_hash_table_lookup(residents, names->pdata[k]));
        size_t size = ++sizes[root];
        if (size == 1) {
            labels[root] = names->pdata[k];
        } else if (size <= NAMED_CAGES + 1) {
            g_autofree char *label = g_strconcat(
                labels[root], "+", size <= NAMED_CAGES ? (char *)names->pdata[k] : "...", NULL);
            labels[root] = g_string_chunk_insert(join->store, label);
            *moved = true;
        }
    }
    for (size_t s = 0; s < study->num_subjects; s++) {
        labels[s] = labels[find_root(parents, s)];
    }
    return labels;
}
