/* The community job: a selection's question, asked of the community as a whole. */
#include "api/analysis/community_result.h"
#include "api/analysis/select_spec.h"
#include "api/base/schema.h"

enum {
    VALUES_PER_SAMPLE = 12
};

typedef struct {
    json_t *spec; /* of the selection */
    txs_select_spec select;
} community_plan;

/* It shares its members with `spec`. */
static json_t *as_selection(const json_t *spec, GError **error)
{
    json_t *selection = json_copy((json_t *)spec);
    json_object_set_new(selection, "type", json_string("select"));
    txs_schema_apply("SelectSpec", selection, "", error);
    return selection;
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    const double operations_per_landmark = 2;
    const double operations_per_entry = 3000;
    g_autoptr(json_t) selection = as_selection(spec, error);
    g_auto(txs_select_spec) select;
    if (!txs_select_spec_check(&select, selection, host, error)) {
        return false;
    }
    const txs_study *study = select.setup.study;
    if (study->scale == TXS_SCALE_TRANSFORMED) {
        return txs_add_fault(error, TXS_FIELD("dataset"), "already_transformed",
                             "The dataset's values are already transformed, so they show no "
                             "diversity. Import the counts or shares.");
    }
    const char *filled_in[] = {"treated", "group", "horizon"};
    for (size_t k = 0; k < G_N_ELEMENTS(filled_in); k++) {
        json_object_set(spec, filled_in[k], json_object_get(selection, filled_in[k]));
    }
    double effects = 0;
    select.splits = 0;
    *cost = txs_select_cost(&select, &effects);
    double landmarks = (double)MIN(study->num_samples, TXS_MOST_LANDMARKS);
    cost->bytes += sizeof(float) * landmarks * (double)study->num_taxa;
    cost->operations += (operations_per_entry + operations_per_landmark * landmarks) *
                        (double)study->abundance.starts[study->num_samples];
    return txs_result_size_check(VALUES_PER_SAMPLE * (double)study->num_samples,
                                 "Ask for fewer subjects.", cost, error);
}

static void free_plan(void *data)
{
    community_plan *plan = data;
    txs_select_spec_clear(&plan->select);
    json_decref(plan->spec);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control G_GNUC_UNUSED,
                       size_t *num_tasks, GError **error)
{
    community_plan *plan = g_new0(community_plan, 1);
    g_autoptr(json_t) own = json_deep_copy(spec);
    plan->spec = as_selection(own, error);
    *num_tasks = 0;
    if (!txs_select_spec_read(&plan->select, plan->spec, host, error)) {
        g_clear_pointer(&plan, free_plan);
    }
    return plan;
}

static bool merge(void *data, GBytes *const *task_outputs G_GNUC_UNUSED, txs_control control,
                  txs_output *output, GError **error)
{
    community_plan *plan = data;
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_community) community =
        txs_community_new(txs_select_options(&plan->select), control, notices, error);
    output->result = community != NULL ? txs_community_result(community, notices) : NULL;
    return community != NULL;
}

static void write_samples(const json_t *samples, txs_writer *writer)
{
    for (size_t i = 0; i < json_array_size(samples) && txs_writer_ok(writer); i++) {
        json_t *row = json_copy(json_array_get(samples, i));
        json_object_set(row, "axis_1", json_array_get(json_object_get(row, "axes"), 0));
        json_object_set(row, "axis_2", json_array_get(json_object_get(row, "axes"), 1));
        json_object_del(row, "axes");
        txs_write_row(writer, row);
    }
}

static void table(const txs_output *output, const json_t *query, txs_writer *writer)
{
    if (g_strcmp0(txs_json_get_text(query, "table"), "samples") == 0) {
        write_samples(json_object_get(output->result, "samples"), writer);
        return;
    }
    const json_t *outcomes = json_object_get(output->result, "outcomes");
    for (size_t m = 0; m < json_array_size(outcomes); m++) {
        const json_t *outcome = json_array_get(outcomes, m);
        const json_t *effects = json_object_get(outcome, "effects");
        for (size_t t = 0; t < json_array_size(effects); t++) {
            json_t *row = json_pack("{s:O}", "outcome", json_object_get(outcome, "name"));
            json_object_update(row, json_array_get(effects, t));
            json_object_set(row, "overall_p", json_object_get(outcome, "p"));
            txs_write_row(writer, row);
        }
    }
}

static bool revise(txs_output *output, const json_t *query, txs_control control G_GNUC_UNUSED,
                   GError **error)
{
    if (json_object_get(query, "fdr") != NULL || json_object_get(query, "mirrors") != NULL) {
        return txs_add_fault(error, (txs_place){0}, "unknown_field",
                             "The result of a community job takes format, table and confidence.");
    }
    txs_community_result_bound(output->result, txs_json_get_number(query, "confidence"));
    return true;
}

const txs_job_type txs_job_community = {
    .name = "community",
    .schema = "CommunitySpec",
    .check = check,
    .plan = make_plan,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .other_table = "samples",
    .revise = revise,
};
