#include "api/datasets/datasets.h"
#include "server/http/handlers.h"
#include "server/service/revision.h"
#include "server/store/datasets.h"
#include "server/store/sharing.h"

static bool keep_dataset(txs_request *request, const json_t *spec, txs_job_inputs inputs,
                         txs_output *output, GError **error)
{
    request->id = txs_dataset_add(request->service->store, &request->creator, spec, inputs.files,
                                  output, txs_request_control(request), error);
    return request->id != NULL;
}

bool txs_create_dataset(txs_request *request, GError **error)
{
    txs_service *service = request->service;
    g_autoptr(json_t) spec =
        txs_revision_complete(service->store, request->caller.user, request->body, error)
            ? txs_dataset_import_spec(request->body, error)
            : NULL;
    if (spec == NULL) {
        return false;
    }
    if (request->prefers_async) {
        request->id = txs_runner_submit(service->runner, &request->creator, spec,
                                        txs_request_control(request), error);
        return request->id != NULL && txs_created_dataset(request, error);
    }
    return txs_request_await(request, spec, keep_dataset, TXS_POOL_STORE, txs_created_dataset,
                             error);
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
    json_t *dataset = txs_dataset_get(request->service->store, request->caller.user, request->id,
                                      txs_request_control(request), error);
    return dataset != NULL && txs_reply_json(request, 200, dataset);
}

bool txs_list_datasets(txs_request *request, GError **error)
{
    json_t *datasets =
        txs_dataset_list(request->service->store, request->caller.user, txs_request_page(request),
                         txs_request_control(request), error);
    return datasets != NULL && txs_reply_page(request, datasets);
}

bool txs_rename_dataset(txs_request *request, GError **error)
{
    return txs_dataset_rename(request->service->store, request->id,
                              txs_json_get_text(request->body, "name"), error) &&
           txs_get_dataset(request, error);
}

bool txs_delete_dataset(txs_request *request, GError **error)
{
    txs_service *service = request->service;
    if (!txs_dataset_remove(service->store, request->id, error)) {
        return false;
    }
    txs_runner_drop_ended(service->runner);
    txs_study_cache_forget(service->cache, request->id);
    txs_design_cache_forget(service->designs, request->id);
    txs_service_erase(service, txs_request_control(request));
    return txs_reply_empty(request);
}

bool txs_share_dataset(txs_request *request, GError **error)
{
    json_t *sharing =
        txs_sharing_replace(request->service->store, request->id, request->body, error);
    txs_runner_drop_ended(request->service->runner);
    return sharing != NULL && txs_reply_json(request, 200, sharing);
}

static txs_shared_study *open_study(txs_request *request, GError **error)
{
    return txs_study_cache_open(request->service->cache, request->id, txs_request_control(request),
                                error);
}

static bool compute_design(txs_request *request, GError **error)
{
    txs_design_cache *cache = request->service->designs;
    g_autofree char *key = txs_design_key(request->id, request->body);
    /* The same check may have been ahead of this one in the queue. */
    GBytes *reply = txs_design_cache_find(cache, key);
    if (reply == NULL) {
        g_autoptr(txs_shared_study) shared = open_study(request, error);
        g_autoptr(json_t) design = shared != NULL
                                       ? txs_dataset_design(shared->study, request->body,
                                                            txs_request_control(request), error)
                                       : NULL;
        if (design == NULL) {
            return false;
        }
        reply = txs_json_dump(design);
        txs_design_cache_add(cache, key, reply);
    }
    return txs_reply_bytes(request, TXS_JSON_TYPE, reply);
}

bool txs_check_design(txs_request *request, GError **error G_GNUC_UNUSED)
{
    g_autofree char *key = txs_design_key(request->id, request->body);
    GBytes *reply = txs_design_cache_find(request->service->designs, key);
    return reply != NULL ? txs_reply_bytes(request, TXS_JSON_TYPE, reply)
                         : txs_request_move(request, TXS_POOL_DESIGN, compute_design);
}

typedef bool (*study_view)(const txs_study *study, json_t *request, txs_writer *writer,
                           GError **error);

static bool reply_with_view(txs_request *request, study_view view, GError **error)
{
    json_object_update(request->body, request->query);
    g_autoptr(txs_shared_study) shared = open_study(request, error);
    return shared != NULL && view(shared->study, request->body,
                                  txs_reply_writer(request, txs_format_type(request->body)), error);
}

bool txs_get_series(txs_request *request, GError **error)
{
    return reply_with_view(request, txs_dataset_series, error);
}

bool txs_get_table(txs_request *request, GError **error)
{
    return reply_with_view(request, txs_dataset_table, error);
}
