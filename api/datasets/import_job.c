/* The `import` job. It lists no tasks and works in the merge, because a task would have to pass the
 * whole study on as bytes. */
#include "api/datasets/datasets.h"
#include "api/datasets/request.h"
#include "core/base/diagnostic.h"

/* The files are not opened here, since a check must be quick. Reading applies the memory limit. */
static bool check(json_t *spec, const txs_host *host G_GNUC_UNUSED, txs_cost *cost G_GNUC_UNUSED,
                  GError **error)
{
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS; kind++) {
        const char *encoding = txs_encoding_of(spec, txs_inputs[kind].field);
        g_autofree char *probe =
            encoding != NULL ? g_convert("", 0, "UTF-8", encoding, NULL, NULL, NULL) : NULL;
        if (encoding != NULL && probe == NULL) {
            return txs_add_fault(
                error, TXS_FIELD("encoding"), "invalid_value",
                "%s is no known encoding. Usual ones are UTF-8, windows-1252 and UTF-16.",
                encoding);
        }
    }
    const char *zone_name = txs_json_get_text(spec, "time_zone");
    g_autoptr(GTimeZone) zone = zone_name != NULL ? txs_find_time_zone(zone_name) : NULL;
    return zone_name == NULL || zone != NULL ||
           txs_add_fault(error, TXS_FIELD("time_zone"), "invalid_value",
                         "%s is no known time zone. Write one such as Europe/Berlin, or +01:00.",
                         zone_name);
}

static void *plan(const json_t *spec, const txs_host *host, txs_control control G_GNUC_UNUSED,
                  size_t *num_tasks, GError **error)
{
    *num_tasks = 0;
    return txs_import_plan_new(spec, host, error);
}

static bool merge(void *data, GBytes *const *task_outputs G_GNUC_UNUSED, txs_control control,
                  txs_output *output, GError **error)
{
    const txs_import_plan *work = data;
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    output->study = txs_import(&work->request, control, notices, error);
    if (output->study == NULL) {
        return false;
    }
    output->result =
        json_pack("{s:s, s:o, s:o}", "scale", txs_scale_names[output->study->scale], "facts",
                  txs_dataset_describe(output->study), "notices", txs_json_diagnostics(notices));
    return true;
}

static void free_plan(void *data)
{
    txs_import_plan_free(data);
}

const txs_job_type txs_job_import = {.name = "import",
                                     .schema = "ImportSpec",
                                     .check = check,
                                     .plan = plan,
                                     .merge = merge,
                                     .free_plan = free_plan,
                                     .files = txs_dataset_file_ids,
                                     .makes_study = true};
