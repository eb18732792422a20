#include "api/datasets/datasets.h"
#include "server/http/handlers.h"
#include "server/store/datasets.h"

static void on_imported(void *context, const char *dataset, const GError *error)
{
    txs_request *request = context;
    request->id = g_strdup(dataset);
    request->error = error != NULL ? g_error_copy(error) : NULL;
    txs_request_release(request);
}

bool txs_create_dataset(txs_request *request, GError **error)
{
    txs_runner *runner = request->service->runner;
    g_autoptr(json_t) spec = txs_dataset_import_spec(request->body, error);
    if (spec == NULL) {
        return false;
    }
    if (request->prefers_async) {
        request->id = txs_runner_submit(runner, &request->creator, spec, error);
        return request->id != NULL && txs_created_dataset(request, error);
    }
    txs_request_defer(request, txs_created_dataset);
    if (!txs_runner_import(runner, &request->creator, spec, on_imported, request, error)) {
        txs_request_release(request);
        return false;
    }
    return true;
}

bool txs_created_dataset(txs_request *request, GError **error)
{
    if (request->prefers_async) {
        txs_reply_header(request, "Preference-Applied", "respond-async");
        return txs_created_job(request, error);
    }
    return txs_get_dataset(request, error) &&
           txs_reply_created(request, 201, "datasets", request->id);
}

bool txs_get_dataset(txs_request *request, GError **error)
{
    json_t *dataset = txs_dataset_get(request->service->store, request->id, error);
    return dataset != NULL && txs_reply_json(request, 200, dataset);
}

bool txs_list_datasets(txs_request *request, GError **error)
{
    json_t *datasets = txs_dataset_list(request->service->store, request->caller.user,
                                        txs_request_page(request), error);
    return datasets != NULL && txs_reply_page(request, datasets);
}

bool txs_delete_dataset(txs_request *request, GError **error)
{
    txs_service *service = request->service;
    g_autoptr(json_t) jobs = txs_dataset_remove(service->store, request->id, error);
    if (jobs == NULL) {
        return false;
    }
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        txs_runner_abandon(service->runner, txs_json_get_text(json_array_get(jobs, i), "id"));
    }
    txs_study_cache_forget(service->cache, request->id);
    txs_service_erase(service);
    return txs_reply_empty(request);
}

bool txs_share_dataset(txs_request *request, GError **error)
{
    json_t *sharing = txs_dataset_share(request->service->store, request->id, request->body, error);
    return sharing != NULL && txs_reply_json(request, 200, sharing);
}

bool txs_check_design(txs_request *request, GError **error)
{
    g_autoptr(txs_study) study = txs_study_cache_open(request->service->cache, request->id, error);
    json_t *design = study != NULL ? txs_dataset_design(study, request->body,
                                                        txs_request_control(request), error)
                                   : NULL;
    return design != NULL && txs_reply_json(request, 200, design);
}

typedef GBytes *(*study_view)(const txs_study *study, json_t *request, txs_control control,
                              GError **error);

static bool reply_with_view(txs_request *request, study_view view, GError **error)
{
    json_object_update(request->body, request->query);
    g_autoptr(txs_study) study = txs_study_cache_open(request->service->cache, request->id, error);
    GBytes *text =
        study != NULL ? view(study, request->body, txs_request_control(request), error) : NULL;
    return text != NULL && txs_reply_bytes(request, txs_format_type(request->body), text);
}

bool txs_get_series(txs_request *request, GError **error)
{
    return reply_with_view(request, txs_dataset_series, error);
}

bool txs_get_table(txs_request *request, GError **error)
{
    return reply_with_view(request, txs_dataset_table, error);
}
