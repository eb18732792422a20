/* The community job: a selection's question, asked of the community as a whole. */
#include "api/analysis/community_result.h"
#include "api/analysis/outcome_result.h"
#include "api/analysis/select_spec.h"

enum {
    VALUES_PER_SAMPLE = 12
};

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    const double operations_per_landmark = 2;
    const double operations_per_entry = 3000;
    g_auto(txs_select_spec) select;
    if (!txs_select_spec_check(&select, spec, host, error)) {
        return false;
    }
    const txs_study *study = select.setup.study;
    if (study->scale == TXS_SCALE_TRANSFORMED) {
        return txs_add_fault(error, TXS_FIELD("dataset"), "already_transformed",
                             "The dataset's values are already transformed, so they show no "
                             "diversity. Import the counts or shares.");
    }
    double effects = 0;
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
    txs_select_spec_clear(data);
    g_free(data);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control G_GNUC_UNUSED,
                       size_t *num_tasks, GError **error)
{
    txs_select_spec *plan = g_new(txs_select_spec, 1);
    *num_tasks = 0;
    if (!txs_select_spec_read(plan, spec, host, error)) {
        g_clear_pointer(&plan, free_plan);
    }
    return plan;
}

static bool merge(void *data, GBytes *const *task_outputs G_GNUC_UNUSED, txs_control control,
                  txs_output *output, GError **error)
{
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_community) community =
        txs_community_new(txs_select_options(data), control, notices, error);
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
        txs_outcome_write_rows(json_array_get(outcomes, m), writer);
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
