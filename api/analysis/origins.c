#include "api/analysis/origins.h"

#include "core/study/grid.h"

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
    txs_notices_add_list(notices, "subjects_left_out", absent,
                         "Subjects without a usable sample by the origin were left out");
    return true;
}

bool txs_origins_init(txs_origins *origins, const json_t *spec, const txs_study *study,
                      const txs_recipe *recipe, txs_origin_default fallback, txs_control control,
                      GPtrArray *notices, GError **error)
{
    g_autofree bool *named = named_subjects(spec, study, error);
    g_autofree double *times = origin_times(spec, study);
    *origins = (txs_origins){
        txs_recipe_apply(recipe, study, (txs_window){named, times}, control, notices, error), NULL};
    const txs_panel *panel = origins->panel;
    if (panel == NULL || !account_for_absent(panel, study, named, notices, error)) {
        return false;
    }
    origins->paths = g_new0(txs_path, panel->num_series);
    g_autoptr(GPtrArray) early = g_ptr_array_new();
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        txs_path *path = &origins->paths[i];
        *path = (txs_path){.series = series, .origin = series->num_visits - 1};
        if (isinf(times[series->subject])) {
            path->origin = fallback == TXS_FROM_LAST_SAMPLE
                               ? path->origin
                               : txs_series_default_origin(panel, series);
            continue;
        }
        double gap = txs_nearest_step(times[series->subject], panel->step) -
                     (double)series->steps[path->origin];
        if (gap > TXS_MAX_STEPS_PER_SUBJECT) {
            return txs_add_fault(error, TXS_FIELD("origin"), "out_of_range",
                                 "The origin lies more than %d steps after the last sample of %s.",
                                 TXS_MAX_STEPS_PER_SUBJECT, study->subjects[series->subject]);
        }
        if (gap > 0) {
            path->gap = (size_t)gap;
            g_ptr_array_add(early, study->subjects[series->subject]);
        }
    }
    txs_notices_add_list(
        notices, "origin_not_sampled", early,
        "Subjects without a sample at the origin start from their last one before it");
    return true;
}

void txs_origins_clear(txs_origins *origins)
{
    g_clear_pointer(&origins->panel, txs_panel_free);
    g_clear_pointer(&origins->paths, g_free);
}

GArray *txs_reported_taxa(const json_t *spec, const txs_recipe *recipe, GError **error)
{
    const json_t *names = json_object_get(spec, "taxa");
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        g_hash_table_insert(places, recipe->taxa[j], &recipe->taxa[j]);
        if (!json_is_array(names)) {
            g_array_append_val(indices, j);
        }
    }
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        char **entry = g_hash_table_lookup(places, name);
        if (entry == NULL) {
            txs_add_fault(error, TXS_FIELD("taxa"), "unknown_taxon",
                          "The model has no taxon \"%s\". Either the dataset lacks it, or "
                          "prepare.min_prevalence filtered it out.",
                          name);
            continue;
        }
        size_t j = (size_t)(entry - recipe->taxa);
        g_array_append_val(indices, j);
    }
    return *error == NULL ? g_steal_pointer(&indices) : NULL;
}
