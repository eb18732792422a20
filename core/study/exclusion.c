#include "core/study/exclusion.h"

/* The names of one list, and which of them have matched. */
typedef struct {
    const char *const *names;
    bool any_case;
    GHashTable *matched; /* name to whether it has */
} name_list;

static char *key_of(const name_list *list, const char *name)
{
    return list->any_case ? g_ascii_strdown(name, -1) : g_strdup(name);
}

static name_list list_open(const char *const *names, bool any_case)
{
    name_list list = {names, any_case,
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (; names != NULL && *names != NULL; names++) {
        g_hash_table_insert(list.matched, key_of(&list, *names), NULL);
    }
    return list;
}

static bool list_holds(name_list *list, const char *name)
{
    if (g_hash_table_size(list->matched) == 0 || name[0] == '\0') {
        return false;
    }
    g_autofree char *key = key_of(list, name);
    if (!g_hash_table_contains(list->matched, key)) {
        return false;
    }
    g_hash_table_insert(list->matched, g_steal_pointer(&key), GINT_TO_POINTER(true));
    return true;
}

static void list_close(name_list *list, const char *field, const char *member, const char *kind,
                       GError **error)
{
    g_autofree char *path = g_strconcat(field, ".", member, NULL);
    g_autofree char *code = g_strconcat("unknown_", kind, NULL);
    for (const char *const *name = list->names; name != NULL && *name != NULL; name++) {
        g_autofree char *key = key_of(list, *name);
        if (g_hash_table_lookup(list->matched, key) == NULL) {
            txs_add_fault(error, TXS_FIELD(path), code, "There is no %s \"%s\" to leave out.", kind,
                          *name);
        }
    }
    g_hash_table_unref(list->matched);
}

bool *txs_excluded_taxa(const txs_study *study, txs_exclusion exclusion, const char *field,
                        GError **error)
{
    name_list taxa = list_open(exclusion.taxa, true);
    bool *marked = g_new0(bool, study->num_taxa);
    for (size_t j = 0; j < study->num_taxa; j++) {
        marked[j] = list_holds(&taxa, study->taxa[j]);
        marked[j] |= study->labels != NULL && list_holds(&taxa, study->labels[j]);
        for (size_t r = 0; r < study->num_ranks; r++) {
            marked[j] |= list_holds(&taxa, study->lineages[j * study->num_ranks + r]);
        }
    }
    list_close(&taxa, field, "taxa", "taxon", error);
    return marked;
}

bool *txs_excluded_samples(const txs_study *study, txs_exclusion exclusion, const char *field,
                           GError **error)
{
    name_list samples = list_open(exclusion.samples, false);
    name_list subjects = list_open(exclusion.subjects, false);
    bool *marked = g_new0(bool, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        marked[i] = list_holds(&samples, study->samples[i]);
        marked[i] |= list_holds(&subjects, study->subjects[study->sample_subjects[i]]);
    }
    list_close(&samples, field, "samples", "sample", error);
    list_close(&subjects, field, "subjects", "subject", error);
    return marked;
}

GHashTable *txs_name_set(char *const *names)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *names != NULL; names++) {
        g_hash_table_add(set, *names);
    }
    return set;
}
