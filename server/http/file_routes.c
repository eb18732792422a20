#include "api/datasets/datasets.h"
#include "server/http/handlers.h"
#include "server/service/allowance.h"
#include "server/store/files.h"

bool txs_upload_file(txs_request *request, GError **error)
{
    if (request->body_size == 0) {
        return txs_add_fault(error, (txs_place){.file = txs_json_get_text(request->query, "name")},
                             "empty_file", "The file is empty.");
    }
    request->id = txs_file_add(request->service->store, &request->creator,
                               txs_json_get_text(request->query, "name"), request->raw_body,
                               txs_request_control(request), error);
    return request->id != NULL && txs_created_file(request, error);
}

bool txs_created_file(txs_request *request, GError **error)
{
    return txs_get_file(request, error) && txs_reply_created(request, 201, "files", request->id);
}

bool txs_get_file(txs_request *request, GError **error)
{
    json_t *file = txs_file_get(request->service->store, request->id, error);
    return file != NULL && txs_reply_json(request, 200, file);
}

bool txs_list_files(txs_request *request, GError **error)
{
    json_t *files = txs_file_list(request->service->store, request->caller.user,
                                  txs_request_page(request), error);
    return files != NULL && txs_reply_page(request, files);
}

bool txs_download_file(txs_request *request, GError **error)
{
    g_autofree char *name = NULL;
    txs_blob content = txs_file_content(request->service->store, request->id, &name, error);
    if (*error != NULL) {
        return false;
    }
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *disposition = g_strconcat("attachment; filename*=UTF-8''", escaped, NULL);
    txs_reply_header(request, "Content-Disposition", disposition);
    return txs_reply_blob(request, "application/octet-stream", content);
}

bool txs_preview_file(txs_request *request, GError **error)
{
    txs_control control = txs_request_control(request);
    g_autofree char *name = NULL;
    g_auto(txs_allowance) allowance = {0};
    txs_blob stored = txs_file_content(request->service->store, request->id, &name, error);
    txs_allowance_init(&allowance, stored.size,
                       txs_memory_for_large(request->service->settings->max_memory), error);
    g_autoptr(GBytes) content = txs_blob_read(stored, control, error);
    while (content != NULL &&
           txs_control_reserve(control, (double)(allowance.bytes - request->reserved), error)) {
        json_t *preview = txs_file_preview(content, name, request->query,
                                           txs_allowance_for_readers(&allowance), control, error);
        if (preview != NULL || !txs_allowance_raise(&allowance, error)) {
            return preview != NULL && txs_reply_json(request, 200, preview);
        }
    }
    return false;
}

bool txs_delete_file(txs_request *request, GError **error)
{
    if (!txs_file_remove(request->service->store, request->id, error)) {
        return false;
    }
    txs_service_erase(request->service, txs_request_control(request));
    return txs_reply_empty(request);
}
