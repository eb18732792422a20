#include "api/datasets/datasets.h"
#include "server/http/handlers.h"
#include "server/store/files.h"

bool txs_upload_file(txs_request *request, GError **error)
{
    if (request->body_size == 0) {
        return txs_add_fault(error, (txs_place){.file = txs_json_get_text(request->query, "name")},
                             "empty_file",
                             "The file is empty. Send its bytes as the body of the request.");
    }
    request->id = txs_file_add(request->service->store, &request->creator,
                               txs_json_get_text(request->query, "name"), request->upload,
                               request->body_size, error);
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
    g_autofree char *name = NULL;
    g_autoptr(GBytes) content =
        txs_blob_read(txs_file_content(request->service->store, request->id, &name, error), error);
    json_t *preview = content != NULL ? txs_file_preview(content, name, request->query,
                                                         txs_request_control(request), error)
                                      : NULL;
    return preview != NULL && txs_reply_json(request, 200, preview);
}

bool txs_delete_file(txs_request *request, GError **error)
{
    if (!txs_file_remove(request->service->store, request->id, error)) {
        return false;
    }
    txs_service_erase(request->service);
    return txs_reply_empty(request);
}
