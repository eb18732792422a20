/* The `import` job. Its one task does all the work, so that it has progress and can be cancelled.
 */
#include "api/datasets/datasets.h"
#include "api/datasets/request.h"
#include "core/base/notices.h"
#include "core/base/record.h"

enum {
    RECORD_VERSION = 1
};

/* The files are not opened here, since a check must be quick. Reading applies the memory limit. */
static bool check(json_t *spec, const txs_host *host G_GNUC_UNUSED, txs_cost *cost G_GNUC_UNUSED,
                  GError **error)
{
    const char *encoding = txs_json_get_text(spec, "encoding");
    g_autofree char *probe = g_convert("", 0, "UTF-8", encoding, NULL, NULL, NULL);
    return probe != NULL ||
           txs_add_fault(error, TXS_FIELD("encoding"), "invalid_value",
                         "%s is no known encoding. Usual ones are UTF-8, windows-1252 and UTF-16.",
                         encoding);
}

static void *plan(const json_t *spec, const txs_host *host, txs_control control G_GNUC_UNUSED,
                  size_t *num_tasks, GError **error)
{
    *num_tasks = 1;
    return txs_import_plan_new(spec, host, error);
}

static GBytes *run_task(const void *data, size_t index G_GNUC_UNUSED, txs_control control,
                        GError **error)
{
    const txs_import_plan *work = data;
    g_autoptr(GPtrArray) notices = txs_notices_new();
    g_autoptr(txs_study) study = txs_import(&work->request, control, notices, error);
    if (study == NULL) {
        return NULL;
    }
    g_autoptr(json_t) result =
        json_pack("{s:s, s:o, s:o}", "scale", txs_scale_names[study->scale], "facts",
                  txs_dataset_describe(study), "notices", txs_json_notices(notices));
    g_autoptr(GBytes) text = txs_json_dump(result);
    g_autoptr(GBytes) encoded = txs_study_encode(study);
    g_clear_pointer(&study, txs_study_unref);
    GVariantDict *record = txs_record_new("import", RECORD_VERSION);
    txs_record_put_bytes(record, "result", text);
    txs_record_put_bytes(record, "study", encoded);
    return txs_record_finish(record);
}

static bool merge(void *data G_GNUC_UNUSED, GBytes *const *task_outputs,
                  txs_control control G_GNUC_UNUSED, txs_output *output, GError **error)
{
    g_auto(txs_reader) record = {0};
    if (!txs_reader_open(&record, task_outputs[0], "import", RECORD_VERSION, error)) {
        return false;
    }
    g_autoptr(GBytes) text = txs_reader_bytes(&record, "result");
    g_autoptr(GBytes) encoded = txs_reader_bytes(&record, "study");
    if (txs_reader_check(&record, error)) {
        output->result = txs_json_parse(text, error);
    }
    output->study = output->result != NULL ? txs_study_decode(encoded, error) : NULL;
    return output->study != NULL;
}

static void free_plan(void *data)
{
    txs_import_plan_free(data);
}

const txs_job_type txs_job_import = {.name = "import",
                                     .schema = "ImportSpec",
                                     .check = check,
                                     .plan = plan,
                                     .run_task = run_task,
                                     .merge = merge,
                                     .free_plan = free_plan};
