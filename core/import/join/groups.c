/* Who lived with whom. Subjects that ever share a cage are linked, directly or through others. */
#include "core/import/join/join.h"

#include <string.h>

enum {
    NAMED_CAGES = 4
};

/* The cells of the columns joined by colons, by sample; NULL where one is missing. */
static const char **cages_by_sample(txs_join *join, const GPtrArray *columns)
{
    size_t count = join->study->num_samples;
    const char **cages = g_new0(const char *, count);
    for (guint c = 0; c < columns->len; c++) {
        g_autofree size_t *rows = txs_join_sample_rows(join, columns->pdata[c]);
        for (size_t i = 0; i < count; i++) {
            const char *cell = rows[i] != TXS_NO_MATCH ? txs_cell(columns->pdata[c], rows[i]) : "";
            if (txs_is_missing(cell) || (c > 0 && cages[i] == NULL)) {
                cages[i] = NULL;
                continue;
            }
            g_autofree char *name = c > 0 ? g_strconcat(cages[i], ":", cell, NULL) : NULL;
            cages[i] = c > 0 ? g_string_chunk_insert(join->store, name) : cell;
        }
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
    g_autofree const char **cages = cages_by_sample(join, columns);
    g_autofree size_t *parents = g_new(size_t, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        parents[s] = s;
    }
    g_autoptr(GHashTable) residents = txs_name_table_new(); /* a cage's first subject */
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < study->num_samples; i++) {
        if (cages[i] == NULL) {
            continue;
        }
        size_t subject = study->sample_subjects[i];
        const size_t *resident = g_hash_table_lookup(residents, cages[i]);
        if (resident == NULL) {
            g_hash_table_insert(residents, (char *)cages[i], &study->sample_subjects[i]);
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
