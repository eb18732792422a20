/* The compare job: every arm against the control, at one false discovery rate. A task is one
 * contrast, fitted to the arms that it is about, so that no other arm can change it. */
#include "api/compare/compare_result.h"
#include "core/design/study_arms.h"

typedef struct {
    const json_t *spec;
    txs_select_spec select;
    GPtrArray *notices;
    GPtrArray *contrasts;
} compare_plan;

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    json_object_set_new(spec, "treated", json_object());
    g_auto(txs_select_spec) select;
    bool valid = txs_select_spec_check(&select, spec, host, error);
    json_object_del(spec, "treated");
    g_autoptr(GPtrArray) contrasts = valid ? txs_contrasts_plan(&select, spec, NULL, error) : NULL;
    if (contrasts == NULL) {
        return false;
    }
    double effects = 0;
    *cost = txs_select_cost(&select, &effects);
    /* Few contrasts take all of the study, but each takes the controls. */
    cost->operations *= MAX(1, contrasts->len / 2.0);
    /* All states are held twice over, and one arm at a time is whole as JSON. */
    cost->bytes += 3 * (double)(sizeof(double) * contrasts->len) * effects *
                   (TXS_VALUES_PER_EFFECT + (double)select.splits);
    return txs_result_size_check(2 * TXS_VALUES_PER_EFFECT * effects, TXS_FEWER_EFFECTS, cost,
                                 error);
}

static void free_plan(void *data)
{
    compare_plan *plan = data;
    g_clear_pointer(&plan->contrasts, g_ptr_array_unref);
    txs_select_spec_clear(&plan->select);
    g_ptr_array_unref(plan->notices);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control G_GNUC_UNUSED,
                       size_t *num_tasks, GError **error)
{
    compare_plan *plan = g_new0(compare_plan, 1);
    plan->spec = spec;
    plan->notices = txs_diagnostics_new();
    if (txs_select_spec_read(&plan->select, spec, host, error)) {
        plan->contrasts = txs_contrasts_plan(&plan->select, spec, plan->notices, error);
    }
    if (plan->contrasts == NULL) {
        free_plan(plan);
        return NULL;
    }
    *num_tasks = plan->contrasts->len;
    return plan;
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const compare_plan *plan = data;
    txs_table_column *column = txs_table_column_run(plan->contrasts->pdata[index], &plan->select,
                                                    plan->spec, control, error);
    GBytes *bytes = column != NULL ? txs_table_columns_encode(&column, 1) : NULL;
    g_clear_pointer(&column, txs_table_column_free);
    return bytes;
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control G_GNUC_UNUSED,
                  txs_output *output, GError **error)
{
    compare_plan *plan = data;
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(txs_table_column_free);
    for (size_t k = 0; k < plan->contrasts->len; k++) {
        if (!txs_table_columns_decode(columns, task_outputs[k], error)) {
            return false;
        }
    }
    output->result = txs_compare_result_new(columns, plan->notices, error);
    if (output->result == NULL) {
        return false;
    }
    json_object_set(output->result, "control", json_object_get(plan->spec, "control"));
    output->state =
        txs_table_columns_encode((txs_table_column *const *)columns->pdata, columns->len);
    txs_select_view view = {plan->select.fdr, TXS_DEFAULT_CONFIDENCE, false};
    return txs_compare_result_write(output, columns, view, error);
}

static bool revise(txs_output *output, const json_t *query, txs_control control G_GNUC_UNUSED,
                   GError **error)
{
    txs_select_view view = txs_select_view_read(query, output->result);
    if (view.mirrors) {
        return txs_add_fault(error, TXS_FIELD("mirrors"), "not_applicable",
                             "Each split's mirror statistics come with a selection of one arm.");
    }
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(txs_table_column_free);
    return txs_table_columns_decode(columns, output->state, error) &&
           txs_compare_result_write(output, columns, view, error);
}

/* The rows of one of a contrast's lists, each after the contrast's name. */
static void write_named_rows(json_t *contrast, const char *list, txs_writer *writer)
{
    const json_t *rows = json_object_get(contrast, list);
    for (size_t k = 0; k < json_array_size(rows); k++) {
        json_t *row = json_pack("{s:O}", "contrast", json_object_get(contrast, "name"));
        json_object_update(row, json_array_get(rows, k));
        txs_write_row(writer, row);
    }
}

static void write_taxa_of(const txs_output *output G_GNUC_UNUSED, json_t *contrast,
                          txs_writer *writer)
{
    write_named_rows(contrast, "taxa", writer);
}

static void write_effects_of(const txs_output *output G_GNUC_UNUSED, json_t *contrast,
                             txs_writer *writer)
{
    write_named_rows(contrast, "effects", writer);
}

static void write_taxon(const txs_output *output G_GNUC_UNUSED, json_t *row, txs_writer *writer)
{
    txs_write_row(writer, json_incref(row));
}

static void table(const txs_output *output, const json_t *query, txs_writer *writer)
{
    const char *name = txs_json_get_text(query, "table");
    if (name == NULL || g_str_equal(name, "contrasts")) {
        txs_output_write_items(output, "contrasts", write_taxa_of, writer);
    } else if (g_str_equal(name, "effects")) {
        txs_output_write_items(output, "contrasts", write_effects_of, writer);
    } else if (g_str_equal(name, "taxa")) {
        txs_output_write_items(output, "taxa", write_taxon, writer);
    } else {
        const json_t *patterns = json_object_get(output->result, name);
        for (size_t k = 0; k < json_array_size(patterns); k++) {
            write_named_rows(json_array_get(patterns, k), "taxa", writer);
        }
    }
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    if (facts->selectable == NULL) {
        return txs_unsupported(facts->obstacle);
    }
    g_autofree bool *used = txs_training_samples(facts->study, facts->options);
    g_auto(txs_study_arms) arms = txs_study_arms_of(facts->study, facts->group, used, 0);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t k = 0; k < arms.list->len; k++) {
        const txs_study_arm *arm = &g_array_index(arms.list, txs_study_arm, k);
        if (arm->given != 0) {
            g_ptr_array_add(names, txs_study_arm_name(facts->study, arm));
        }
    }
    g_autofree char *list = txs_list_examples((const char *const *)names->pdata, names->len);
    return names->len < 2 ? txs_unsupported("This takes several arms beside the control.")
                          : (txs_support){true, g_strdup_printf("One table can hold %u arms: %s.",
                                                                names->len, list)};
}

const txs_job_type txs_job_compare = {
    .name = "compare",
    .schema = "CompareSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .tables = (const char *const[]){"contrasts", "effects", "taxa", "trends", "interactions", NULL},
    .long_lists = {"taxa", "contrasts"},
    .revise = revise,
    .support = support,
};
