/* The select job: which taxa an intervention moved, and when. A task is a batch of splits. */
#include "api/analysis/select_result.h"
#include "api/analysis/selection.h"

enum {
    VALUES_PER_EFFECT = 13
};
static const char remedy[] = "Ask for fewer steps, splits or taxa.";

typedef struct {
    txs_select_setup select;
    GPtrArray *notices;
    txs_experiment *experiment;
} select_plan;

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_auto(txs_select_setup) select;
    if (!txs_select_setup_check(&select, spec, host, error)) {
        return false;
    }
    txs_setup_fill_in(&select.setup, spec);
    txs_shape shape = txs_setup_shape(&select.setup);
    *cost = txs_select_cost(&select, shape);
    double effects = (double)select.question.horizon * (double)shape.taxa;
    return txs_result_size_check(VALUES_PER_EFFECT * effects, remedy, cost, error);
}

static void free_plan(void *data)
{
    select_plan *plan = data;
    g_clear_pointer(&plan->experiment, txs_experiment_free);
    txs_select_setup_clear(&plan->select);
    g_ptr_array_unref(plan->notices);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    select_plan *plan = g_new0(select_plan, 1);
    plan->notices = txs_notices_new();
    if (txs_select_setup_read(&plan->select, spec, host, error)) {
        plan->experiment = txs_effects_plan(&plan->select.question, control, plan->notices, error);
    }
    if (plan->experiment == NULL) {
        free_plan(plan);
        return NULL;
    }
    *num_tasks = txs_experiment_num_batches(plan->experiment);
    return plan;
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const select_plan *plan = data;
    return txs_effects_run_batch(plan->experiment, index, control, error);
}

static json_t *design_json(const txs_experiment *experiment)
{
    const txs_splits *splits = experiment->splits;
    return json_pack("{s:o, s:o, s:o, s:o}", "exposed_units", txs_json_size(splits->num_exposed),
                     "unexposed_units", txs_json_size(splits->num_unexposed), "degrees_of_freedom",
                     txs_json_number(splits->degrees_of_freedom), "time_terms",
                     txs_json_size(experiment->prepared->time.num_knots));
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    select_plan *plan = data;
    const txs_experiment *experiment = plan->experiment;
    const txs_recipe *recipe = experiment->prepared->recipe;
    const txs_covariate *moderator = experiment->question.moderator;
    g_auto(txs_select_state) state = {
        .halves = txs_effects_join(experiment, task_outputs, plan->select.shift, error),
        .taxa = g_strdupv(recipe->taxa),
        .labels = g_strdupv(recipe->labels),
        .contrast = txs_contrast_words(experiment),
        .moderator = moderator != NULL ? g_strdup(moderator->name) : NULL,
        .causal = experiment->causal,
        .compositional = txs_recipe_is_compositional(recipe)};
    if (state.halves == NULL) {
        return false;
    }
    output->state = txs_select_state_encode(&state);
    output->result = txs_result_new(plan->select.setup.study, recipe, plan->notices);
    json_object_set_new(output->result, "splits", txs_json_size(experiment->splits->count));
    json_object_set_new(output->result, "design", design_json(experiment));
    return txs_select_result_write(output->result, &state, plan->select.fdr, false, control, error);
}

static json_t *table(const json_t *result, const json_t *query G_GNUC_UNUSED)
{
    json_t *rows = json_object_get(result, "effects");
    json_t *flat = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_copy(json_array_get(rows, i));
        g_autoptr(json_t) mirrors = json_incref(json_object_get(row, "mirrors"));
        json_object_del(row, "mirrors");
        for (size_t split = 0; split < json_array_size(mirrors); split++) {
            g_autofree char *column = g_strdup_printf("mirror_%zu", split + 1);
            json_object_set(row, column, json_array_get(mirrors, split));
        }
        json_array_append_new(flat, row);
    }
    return flat;
}

static bool revise(json_t *result, GBytes *bytes, const json_t *query, GError **error)
{
    g_auto(txs_select_state) state;
    if (!txs_select_state_decode(&state, bytes, error)) {
        return false;
    }
    bool with_mirrors = json_is_true(json_object_get(query, "mirrors"));
    const txs_halves *halves = state.halves;
    double mirrors = (double)(halves->num_splits * halves->horizon * halves->num_taxa);
    double fdr = txs_json_get_number(json_object_get(query, "fdr") != NULL ? query : result, "fdr");
    return txs_result_size_check(with_mirrors ? mirrors : 0, remedy, &(txs_cost){0}, error) &&
           txs_select_result_write(result, &state, fdr, with_mirrors, (txs_control){0}, error);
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
    .revise = revise,
};
