#include "api/analysis/origins.h"

#include <math.h>

/* The subjects that the spec names, or NULL if it means all. */
static bool *named_subjects(const json_t *spec, const txs_study *study, GError **error)
{
    json_t *origin = json_object_get(spec, "origin");
    g_autoptr(json_t) keys = json_is_object(origin) ? json_array() : NULL;
    for (void *i = json_object_iter(origin); i != NULL; i = json_object_iter_next(origin, i)) {
        json_array_append_new(keys, json_string(json_object_iter_key(i)));
    }
    g_autofree bool *mapped = txs_subjects_read(keys, study, "origin", error);
    bool *listed = txs_subjects_read(json_object_get(spec, "subjects"), study, "subjects", error);
    return listed != NULL || json_array_size(keys) == 0 ? listed : g_steal_pointer(&mapped);
}

size_t txs_origins_check(const json_t *spec, const txs_study *study, GError **error)
{
    g_autofree bool *named = named_subjects(spec, study, error);
    size_t count = 0;
    for (size_t s = 0; s < study->num_subjects; s++) {
        count += named == NULL || named[s];
    }
    return count;
}

static double *origin_times(const json_t *spec, const txs_study *study)
{
    const json_t *origin = json_object_get(spec, "origin");
    double *times = g_new(double, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        const json_t *own =
            json_is_object(origin) ? json_object_get(origin, study->subjects[s]) : origin;
        times[s] = json_is_number(own) ? json_number_value(own) : INFINITY;
    }
    return times;
}

/* A subject that was asked for by name must have a history; others are left out. */
static bool account_for_absent(const txs_panel *panel, const txs_study *study, const bool *named,
                               GPtrArray *notices, GError **error)
{
    g_autoptr(GPtrArray) absent = g_ptr_array_new();
    for (size_t s = 0, next = 0; s < study->num_subjects; s++) {
        if (next < panel->num_series && panel->series[next].subject == s) {
            next++;
        } else if (named == NULL || named[s]) {
            g_ptr_array_add(absent, study->subjects[s]);
        }
    }
    if (absent->len > 0 && (named != NULL || panel->num_series == 0)) {
        g_autofree char *names = txs_list_examples((const char *const *)absent->pdata, absent->len);
        return txs_add_fault(error, TXS_FIELD("origin"), "no_history",
                             "There is no usable sample at or before the origin for %s.", names);
    }
    txs_diagnose_names(notices, TXS_NOTE, "subjects_left_out", absent,
                       "Subjects without a usable sample by the origin were left out");
    return true;
}

txs_panel *txs_origins_panel(const json_t *spec, const txs_study *study, const txs_recipe *recipe,
                             bool on_grid, txs_control control, double **times, GPtrArray *notices,
                             GError **error)
{
    g_autofree bool *named = named_subjects(spec, study, error);
    *times = origin_times(spec, study);
    g_autoptr(txs_panel) panel = txs_recipe_apply(
        recipe, study, (txs_window){named, *times, on_grid}, control, notices, error);
    return panel != NULL && account_for_absent(panel, study, named, notices, error)
               ? g_steal_pointer(&panel)
               : NULL;
}

GArray *txs_reported_taxa(const json_t *spec, const txs_recipe *recipe, GError **error)
{
    g_autofree const char **names = txs_json_get_texts(spec, "taxa");
    return txs_recipe_find_taxa(recipe, names, error);
}
