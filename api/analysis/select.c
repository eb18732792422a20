/* The select job: which taxa an intervention moved, and when. A task is a batch of splits. */
#include "api/analysis/select_result.h"
#include "api/analysis/select_spec.h"

typedef struct {
    txs_select_spec select;
    GPtrArray *notices;
    txs_analysis *analysis;
} select_plan;

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_auto(txs_select_spec) select;
    if (!txs_select_spec_check(&select, spec, host, error)) {
        return false;
    }
    double effects = 0;
    *cost = txs_select_cost(&select, &effects);
    return txs_long_lists_check(TXS_VALUES_PER_EFFECT * effects, TXS_FEWER_EFFECTS, cost, error);
}

static void free_plan(void *data)
{
    select_plan *plan = data;
    g_clear_pointer(&plan->analysis, txs_analysis_free);
    txs_select_spec_clear(&plan->select);
    g_ptr_array_unref(plan->notices);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    select_plan *plan = g_new0(select_plan, 1);
    plan->notices = txs_diagnostics_new();
    if (txs_select_spec_read(&plan->select, spec, host, error)) {
        plan->analysis =
            txs_selection_plan(txs_select_options(&plan->select), control, plan->notices, error);
    }
    if (plan->analysis == NULL) {
        free_plan(plan);
        return NULL;
    }
    *num_tasks = txs_analysis_num_tasks(plan->analysis);
    return plan;
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const select_plan *plan = data;
    return txs_analysis_run_task(plan->analysis, index, control, error);
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    select_plan *plan = data;
    txs_control half = txs_control_part(control, 0.5);
    g_auto(txs_select_state) state = {0};
    output->result =
        txs_select_conclude(&state, plan->analysis, task_outputs, half, plan->notices, error);
    if (output->result == NULL) {
        return false;
    }
    /* Encoding copies the evidence, so the prepared study makes room first. */
    g_clear_pointer(&plan->analysis, txs_analysis_free);
    output->state = txs_select_state_encode(&state);
    txs_select_view view = {plan->select.fdr, TXS_DEFAULT_CONFIDENCE, false};
    return txs_select_result_write(output, &state, view, half, error);
}

static void write_row(const txs_output *output G_GNUC_UNUSED, json_t *row, txs_writer *writer)
{
    g_autoptr(json_t) mirrors = json_incref(json_object_get(row, "mirrors"));
    json_object_del(row, "mirrors");
    json_object_del(row, "mirror_quantiles");
    for (size_t split = 0; split < json_array_size(mirrors); split++) {
        g_autofree char *column = g_strdup_printf("mirror_%zu", split + 1);
        json_object_set(row, column, json_array_get(mirrors, split));
    }
    txs_write_row(writer, json_incref(row));
}

static void table(const txs_output *output, const json_t *query, txs_writer *writer)
{
    const char *name = txs_json_get_text(query, "table");
    txs_output_write_items(output, name != NULL ? name : "effects", write_row, writer);
}

static bool revise(txs_output *output, const json_t *query, txs_control control, GError **error)
{
    g_auto(txs_select_state) state;
    if (!txs_select_state_decode(&state, output->state, error)) {
        return false;
    }
    txs_select_view view = txs_select_view_read(query, output->result);
    const txs_evidence *evidence = state.evidence;
    double mirrors = (double)(evidence->num_splits * evidence->num_times * evidence->num_taxa);
    return txs_long_lists_check(view.mirrors ? mirrors : 0, TXS_FEWER_EFFECTS, &(txs_cost){0},
                                error) &&
           txs_select_result_write(output, &state, view, txs_control_part(control, 0), error);
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    if (facts->selectable == NULL) {
        return txs_unsupported(facts->obstacle);
    }
    return (txs_support){true, g_strdup_printf("Taxa can be selected for %s.%s", facts->selectable,
                                               facts->group_undecided
                                                   ? " First say whether subjects live together."
                                                   : "")};
}

const txs_job_type txs_job_select = {
    .name = "select",
    .schema = "SelectSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .tables = (const char *const[]){"effects", "taxa", NULL},
    .long_lists = {"taxa", "effects"},
    .revise = revise,
    .support = support,
};
