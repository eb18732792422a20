#include "core/select/clades.h"

#include "core/base/numeric.h"
#include "core/select/thresholds.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

txs_clades *txs_clades_new(const txs_recipe *recipe, const txs_study *study, const GArray *tested,
                           GError **error)
{
    g_autofree uint32_t *columns =
        recipe->parents != NULL ? txs_recipe_columns(recipe, study, error) : NULL;
    if (columns == NULL) {
        return NULL;
    }
    txs_clades *clades = g_new(txs_clades, 1);
    *clades = (txs_clades){tested->len,
                           NULL,
                           g_new0(char *, tested->len + 1),
                           0,
                           g_new0(char *, study->num_taxa + 1),
                           g_new(uint32_t, study->num_taxa)};
    g_autofree uint32_t *places =
        memset(g_new(uint32_t, recipe->num_taxa), 0xff, recipe->num_taxa * sizeof(uint32_t));
    for (uint32_t k = 0; k < tested->len; k++) {
        places[g_array_index(tested, size_t, k)] = k;
        clades->ranks[k] = g_strdup(recipe->ranks[g_array_index(tested, size_t, k)]);
    }
    clades->parents = txs_clades_keep(recipe->parents, recipe->num_taxa, places, tested->len);
    for (size_t j = 0; j < study->num_taxa; j++) {
        if (columns[j] < recipe->num_taxa && places[columns[j]] != TXS_NO_PARENT) {
            clades->homes[clades->num_members] = places[columns[j]];
            clades->members[clades->num_members++] = g_strdup(study->taxa[j]);
        }
    }
    return clades;
}

void txs_clades_free(txs_clades *clades)
{
    g_free(clades->parents);
    g_strfreev(clades->ranks);
    g_strfreev(clades->members);
    g_free(clades->homes);
    g_free(clades);
}

void txs_clades_put(GVariantDict *record, const txs_clades *clades)
{
    if (clades != NULL) {
        txs_record_put_indices(record, "parents", clades->parents, clades->count);
        txs_record_put_texts(record, "ranks", clades->ranks, clades->count);
        txs_record_put_size(record, "num_members", clades->num_members);
        txs_record_put_texts(record, "members", clades->members, clades->num_members);
        txs_record_put_indices(record, "homes", clades->homes, clades->num_members);
    }
}

txs_clades *txs_clades_read(txs_reader *reader, size_t count)
{
    if (!txs_reader_has(reader, "parents")) {
        return NULL;
    }
    size_t members = txs_reader_size(reader, "num_members");
    txs_clades *clades = g_new(txs_clades, 1);
    *clades = (txs_clades){count,
                           txs_parents_read(reader, count),
                           txs_reader_texts(reader, "ranks", count),
                           members,
                           txs_reader_texts(reader, "members", members),
                           txs_reader_indices(reader, "homes", members)};
    for (size_t k = 0; k < members && !reader->damaged; k++) {
        reader->damaged = clades->homes[k] >= count;
    }
    return clades;
}

/* Marks the taxa that stand for their lineages, in a new array. No two of them overlap. A clade
 * stands if its p-value says more than those of its parts do together. */
static bool *choose(const txs_clades *clades, const double *p_values)
{
    size_t count = clades->count;
    bool *chosen = g_new0(bool, count);
    g_autofree double *parts = txs_zeros(count); /* what the best set below each taxon says */
    for (size_t j = 0; j < count; j++) {
        double own =
            p_values[j] < TXS_TELLING_P ? log(TXS_TELLING_P / fmax(p_values[j], 1e-300)) : 0;
        chosen[j] = own > parts[j];
        if (clades->parents[j] != TXS_NO_PARENT) {
            parts[clades->parents[j]] += MAX(own, parts[j]);
        }
    }
    g_autofree bool *covered = g_new0(bool, count);
    for (size_t j = count; j-- > 0;) {
        uint32_t parent = clades->parents[j];
        covered[j] = parent != TXS_NO_PARENT && (covered[parent] || chosen[parent]);
        chosen[j] &= !covered[j];
    }
    return chosen;
}

void txs_clades_focus(const txs_clades *clades, double *p_values)
{
    g_autofree bool *chosen = clades != NULL ? choose(clades, p_values) : NULL;
    for (size_t j = 0; chosen != NULL && j < clades->count; j++) {
        p_values[j] = chosen[j] || isnan(p_values[j]) ? p_values[j] : 1;
    }
}

GPtrArray *txs_clades_members(const txs_clades *clades)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t j = 0; j < clades->count; j++) {
        g_ptr_array_add(lists, g_ptr_array_new());
    }
    for (size_t k = 0; k < clades->num_members; k++) {
        for (uint32_t j = clades->homes[k]; j != TXS_NO_PARENT; j = clades->parents[j]) {
            g_ptr_array_add(lists->pdata[j], clades->members[k]);
        }
    }
    return lists;
}
