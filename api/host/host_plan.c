#include "api/host/host_plan.h"

#include "core/base/numeric.h"
#include "core/host/thresholds.h"

#include <math.h>

static const txs_covariate *find_column(GHashTable *columns, const txs_measurements *table,
                                        const char *name, const char *field, GError **error)
{
    const txs_covariate *column = g_hash_table_lookup(columns, name);
    if (column == NULL) {
        g_autofree char **known = g_new0(char *, table->num_columns + 1);
        for (size_t c = 0; c < table->num_columns; c++) {
            known[c] = table->columns[c].name;
        }
        txs_refuse_name(field, "measurement", name, known, error);
    }
    return column;
}

static void check_scales(json_t *scales, GHashTable *columns, const txs_measurements *table,
                         GError **error)
{
    for (void *i = json_object_iter(scales); i != NULL; i = json_object_iter_next(scales, i)) {
        const txs_covariate *column =
            find_column(columns, table, json_object_iter_key(i), "scales", error);
        bool logged = g_str_equal(json_string_value(json_object_iter_value(i)),
                                  txs_scale_kind_names[TXS_LOG2]);
        if (column != NULL && logged &&
            txs_known_quantile(column->values, table->num_rows, 0) < 0) {
            txs_add_fault(error, TXS_FIELD("scales"), "invalid_value",
                          "%s has values below zero, which have no logarithm.", column->name);
        }
    }
}

GArray *txs_measurements_asked(const json_t *spec, const txs_study *study, GError **error)
{
    const txs_measurements *table = study->measurements;
    if (table == NULL) {
        txs_add_fault(
            error, TXS_FIELD("dataset"), "no_measurements",
            "The dataset has no host measurements. Import it again with a table of them.");
        return NULL;
    }
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t c = 0; c < table->num_columns; c++) {
        g_hash_table_insert(columns, table->columns[c].name, &table->columns[c]);
    }
    json_t *scales = json_object_get(spec, "scales");
    check_scales(scales, columns, table, error);
    const json_t *names = json_object_get(spec, "measurements");
    bool listed = json_is_array(names);
    g_autoptr(GArray) asked = g_array_new(FALSE, FALSE, sizeof(txs_asked_measurement));
    for (size_t k = 0; k < (listed ? json_array_size(names) : table->num_columns); k++) {
        const char *name =
            listed ? json_string_value(json_array_get(names, k)) : table->columns[k].name;
        const char *scale = txs_json_get_text(scales, name);
        txs_asked_measurement own = {
            .place = k,
            .column = find_column(columns, table, name, "measurements", error),
            .scale = scale != NULL ? (txs_scale_kind)txs_find_name(txs_scale_kind_names, scale)
                                   : TXS_ANY_SCALE};
        g_array_append_val(asked, own);
    }
    return *error == NULL ? g_steal_pointer(&asked) : NULL;
}

static int by_pattern(const void *left, const void *right)
{
    const txs_asked_measurement *one = left;
    const txs_asked_measurement *other = right;
    return (one->pattern > other->pattern) - (one->pattern < other->pattern);
}

static size_t number_gaps(GHashTable *patterns, const txs_measured_table *measured,
                          const double *values)
{
    size_t rows = measured->table->num_rows;
    bool *gaps = g_new(bool, rows);
    for (size_t row = 0; row < rows; row++) {
        gaps[row] = isnan(values[row]);
    }
    g_autoptr(GBytes) key = g_bytes_new_take(gaps, rows);
    if (!g_hash_table_contains(patterns, key)) {
        guint number = g_hash_table_size(patterns) + 1;
        g_hash_table_insert(patterns, g_bytes_ref(key), GUINT_TO_POINTER(number));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(patterns, key));
}

static bool sort_measurements(txs_host_plan *plan, txs_control control, GError **error)
{
    g_auto(txs_effects) composition = txs_effects_for(plan->analysis->curves);
    g_autoptr(GHashTable) patterns =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t k = 0; k < plan->asked->len && txs_control_check(control, error); k++) {
        txs_asked_measurement *own = &g_array_index(plan->asked, txs_asked_measurement, k);
        const double *values = own->column->values;
        own->pattern = txs_measured_design_suits(plan->shared, values)
                           ? 0
                           : number_gaps(patterns, &plan->measured, values);
        own->relation = txs_relation_of(&plan->measured, values);
        if (plan->adjusted[own->relation] == NULL) {
            plan->adjusted[own->relation] =
                txs_adjusted_taxa_new(&plan->measured, own->relation, composition.slopes,
                                      txs_control_part(control, 1.0 / TXS_NUM_RELATIONS), error);
        }
        if (*error != NULL) {
            return false;
        }
    }
    g_array_sort(plan->asked, by_pattern);
    return *error == NULL;
}

static void place_rows(txs_host_plan *plan)
{
    const txs_design *taxa = plan->analysis->design;
    const txs_design *design = plan->shared->design;
    const txs_dosing *dosing = &design->dosings[txs_design_first_asked(taxa)];
    g_autofree double *starts = txs_arm_starts(design->study, design->dosings, taxa->asked);
    plan->arms = txs_arm_names(design->study, design->dosings);
    plan->since = txs_zeros(txs_design_num_rows(design));
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        size_t sample = design->rows[i].sample;
        double since = txs_elapsed(starts[design->study->sample_subjects[sample]],
                                   txs_dosing_time(dosing, design->study, sample));
        plan->since[i] = isfinite(since) ? since : NAN;
    }
}

/* The findings of the samples' design stay out of the notices, as the measurements have theirs. */
static bool review_taxa(txs_host_plan *plan, txs_control control, GError **error)
{
    txs_analysis_options options = txs_select_options(&plan->select);
    options.mirrors = false;
    g_autoptr(GPtrArray) all = txs_diagnostics_new();
    plan->analysis = txs_selection_plan(options, control, all, error);
    if (plan->analysis == NULL) {
        return false;
    }
    for (guint k = all->len; k-- > 0;) {
        const txs_diagnostic *notice = all->pdata[k];
        if (txs_diagnostics_find(plan->analysis->review.findings, notice->code) != NULL) {
            g_ptr_array_remove_index(all, k);
        }
    }
    txs_diagnostics_extend(plan->notices, all, TXS_WARNING);
    plan->tested =
        txs_recipe_find_taxa(plan->analysis->design->recipe, options.prepare->planned, error);
    return *error == NULL;
}

txs_host_plan *txs_host_plan_new(const json_t *spec, const txs_host *host, txs_control control,
                                 GError **error)
{
    g_autoptr(txs_host_plan) plan = g_new0(txs_host_plan, 1);
    plan->notices = txs_diagnostics_new();
    txs_control third = txs_control_part(control, 1.0 / 3);
    if (!txs_select_spec_read(&plan->select, spec, host, error)) {
        return NULL;
    }
    plan->asked = txs_measurements_asked(spec, plan->select.setup.study, error);
    if (plan->asked == NULL || !review_taxa(plan, third, error)) {
        return NULL;
    }
    plan->measured = txs_measured_table_of(plan->analysis->design);
    plan->shared = txs_measured_design_new(&plan->measured, NULL, third, error);
    if (plan->shared == NULL || !sort_measurements(plan, third, error)) {
        return NULL;
    }
    place_rows(plan);
    return g_steal_pointer(&plan);
}

void txs_host_plan_free(txs_host_plan *plan)
{
    for (size_t r = 0; r < TXS_NUM_RELATIONS; r++) {
        g_clear_pointer(&plan->adjusted[r], txs_adjusted_taxa_free);
    }
    g_clear_pointer(&plan->shared, txs_measured_design_free);
    txs_measured_table_clear(&plan->measured);
    g_clear_pointer(&plan->analysis, txs_analysis_free);
    g_clear_pointer(&plan->asked, g_array_unref);
    g_clear_pointer(&plan->tested, g_array_unref);
    txs_select_spec_clear(&plan->select);
    g_ptr_array_unref(plan->notices);
    g_strfreev(plan->arms);
    g_free(plan->since);
    g_free(plan);
}

double txs_listed_p(double pairs)
{
    return CLAMP(TXS_ALL_PAIRS_LISTED / pairs, TXS_LISTED_P, 1);
}

size_t txs_most_listed(size_t measurements, size_t taxa)
{
    return MIN(taxa, TXS_MOST_PAIRS_LISTED / measurements);
}
