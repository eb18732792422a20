/* The simulate_network job: a Lotka-Volterra study, and the links that are truly in it. */
#include "api/base/job.h"
#include "api/base/writer.h"
#include "core/simulate/ecosystem.h"

static txs_ecosystem_settings read_settings(const json_t *spec)
{
    txs_ecosystem_settings settings = txs_ecosystem_defaults();
    settings.taxa = txs_json_get_size(spec, "taxa");
    settings.subjects = txs_json_get_size(spec, "subjects");
    settings.visits = txs_json_get_size(spec, "visits");
    settings.density = txs_json_get_number(spec, "density");
    settings.noise_sd = txs_json_get_number(spec, "noise_sd");
    settings.reads = txs_json_get_number(spec, "reads");
    return settings;
}

static bool check(json_t *spec, const txs_host *host G_GNUC_UNUSED, txs_cost *cost,
                  GError **error G_GNUC_UNUSED)
{
    const double usual_sources = 2;
    double taxa = txs_json_get_number(spec, "taxa");
    if (json_is_null(json_object_get(spec, "density"))) {
        txs_json_set_number(spec, "density", MIN(usual_sources / taxa, 0.1));
    }
    double subjects = txs_json_get_number(spec, "subjects");
    *cost = (txs_cost){.bytes = taxa * (2000 * subjects + 200 * taxa + 2e4),
                       .operations = 2e4 * subjects * taxa * (taxa + 200)};
    return true;
}

static void free_plan(void *ecosystem)
{
    txs_ecosystem_clear(ecosystem);
    g_free(ecosystem);
}

static void *plan(const json_t *spec, const txs_host *host G_GNUC_UNUSED, txs_control control,
                  size_t *num_tasks, GError **error)
{
    txs_ecosystem_settings settings = read_settings(spec);
    txs_ecosystem *ecosystem = g_new(txs_ecosystem, 1);
    *num_tasks = 0;
    if (!txs_ecosystem_init(ecosystem, &settings, txs_json_get_size(spec, "seed"), control,
                            error)) {
        free_plan(ecosystem);
        return NULL;
    }
    return ecosystem;
}

static bool merge(void *data, GBytes *const *task_outputs G_GNUC_UNUSED,
                  txs_control control G_GNUC_UNUSED, txs_output *output,
                  GError **error G_GNUC_UNUSED)
{
    const txs_ecosystem *ecosystem = data;
    const txs_study *study = output->study = txs_study_ref(ecosystem->study);
    json_t *truth = json_array();
    for (size_t pair = 0; pair < study->num_taxa * study->num_taxa; pair++) {
        size_t source = pair % study->num_taxa;
        size_t target = pair / study->num_taxa;
        if (source != target && ecosystem->links[pair] != 0) {
            json_array_append_new(truth, json_pack("{s:s, s:s, s:f}", "source", study->taxa[source],
                                                   "target", study->taxa[target], "effect",
                                                   ecosystem->links[pair]));
        }
    }
    output->result = json_pack("{s:[], s:n, s:o}", "notices", "dataset", "truth", truth);
    return true;
}

static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    txs_write_rows(writer, json_object_get(output->result, "truth"));
}

const txs_job_type txs_job_simulate_network = {
    .name = "simulate_network",
    .schema = "SimulateNetworkSpec",
    .check = check,
    .plan = plan,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .makes_study = true,
};
