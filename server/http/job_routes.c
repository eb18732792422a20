#include "server/http/handlers.h"
#include "server/store/access.h"
#include "server/store/job_records.h"

#include <math.h>
#include <string.h>

static bool has_ended(const json_t *record)
{
    return !json_is_null(json_object_get(record, "finished"));
}

/* The spec and the error go out as they were stored, without being parsed. */
static void append_job(GString *out, txs_runner *runner, const json_t *record)
{
    g_autoptr(json_t) fields = json_copy((json_t *)record);
    json_object_del(fields, "spec");
    json_object_del(fields, "error");
    double progress = txs_json_get_number(record, "progress");
    if (strcmp(txs_json_get_text(record, "status"), "running") == 0) {
        /* If the runner no longer has it, it has ended since the record was read. */
        progress = txs_runner_progress(runner, txs_json_get_text(record, "id"), 1);
    }
    json_object_set_new(fields, "progress", json_real(floor(progress * 1000) / 1000));
    g_autoptr(GBytes) head = txs_json_dump(fields);
    const char *problem = txs_json_get_text(record, "error");
    g_string_append_len(out, g_bytes_get_data(head, NULL), (gssize)g_bytes_get_size(head) - 1);
    g_string_append_printf(out, ",\"error\":%s,\"spec\":%s}", problem != NULL ? problem : "null",
                           txs_json_get_text(record, "spec"));
}

static bool reply_with_record(txs_request *request, const json_t *record)
{
    GString *text = g_string_new(NULL);
    append_job(text, request->service->runner, record);
    return txs_reply_bytes(request, TXS_JSON_TYPE, g_string_free_to_bytes(text));
}

static bool reply_with_job(txs_request *request, GError **error)
{
    g_autoptr(json_t) record = txs_job_record_get(request->service->store, request->id, error);
    return record != NULL && reply_with_record(request, record);
}

bool txs_create_job(txs_request *request, GError **error)
{
    request->id =
        txs_runner_submit(request->service->runner, &request->creator, request->body, error);
    return request->id != NULL && txs_created_job(request, error);
}

static bool may_see_job(const txs_request *request, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(request->service->store, error);
    return txs_access_check(db, request->caller.user, TXS_SEE, TXS_JOB, request->id, error);
}

/* By the time of a retry, the caller may have lost sight of the job. */
bool txs_created_job(txs_request *request, GError **error)
{
    return may_see_job(request, error) && reply_with_job(request, error) &&
           txs_reply_created(request, 202, "jobs", request->id);
}

bool txs_get_job(txs_request *request, GError **error)
{
    txs_service *service = request->service;
    double seconds = txs_json_get_number(request->query, "wait");
    g_autoptr(json_t) record = txs_job_record_get(service->store, request->id, error);
    if (record == NULL || seconds == 0 || has_ended(record)) {
        return record != NULL && reply_with_record(request, record);
    }
    txs_request_defer(request, TXS_NO_POOL, reply_with_job);
    txs_waiters_add(service->waiters, request->id, seconds, request->socket, request);
    /* It may have ended before we began to wait. */
    g_autoptr(json_t) again = txs_job_record_get(service->store, request->id, error);
    if (again == NULL || has_ended(again)) {
        txs_waiters_notify(service->waiters, request->id);
    }
    return again != NULL;
}

bool txs_list_jobs(txs_request *request, GError **error)
{
    txs_page page = txs_request_page(request);
    g_autoptr(json_t) records = txs_job_record_list(request->service->store, request->caller.user,
                                                    request->query, page, error);
    if (records == NULL) {
        return false;
    }
    GString *text = g_string_new("{\"items\":[");
    for (size_t i = 0; i < MIN(json_array_size(records), page.limit); i++) {
        g_string_append(text, i > 0 ? "," : "");
        append_job(text, request->service->runner, json_array_get(records, i));
    }
    if (json_array_size(records) > page.limit) {
        g_string_append_printf(text, "],\"next\":\"%s\"}",
                               txs_json_get_text(json_array_get(records, page.limit - 1), "id"));
    } else {
        g_string_append(text, "],\"next\":null}");
    }
    return txs_reply_bytes(request, TXS_JSON_TYPE, g_string_free_to_bytes(text));
}

bool txs_cancel_job(txs_request *request, GError **error)
{
    return txs_runner_cancel(request->service->runner, request->id, error) &&
           reply_with_job(request, error);
}

bool txs_delete_job(txs_request *request, GError **error)
{
    if (!txs_job_record_remove(request->service->store, request->id, error)) {
        return false;
    }
    txs_runner_drop_ended(request->service->runner);
    txs_service_erase(request->service);
    return txs_reply_empty(request);
}

static bool find_output(const txs_request *request, txs_stored_output *output, GError **error)
{
    return txs_job_record_output(request->service->store, request->id,
                                 txs_query_revises(request->query), output, error) &&
           txs_query_check(request->query, output->type, error);
}

static bool keep_refit(txs_request *request, const json_t *spec G_GNUC_UNUSED,
                       txs_job_inputs inputs G_GNUC_UNUSED, txs_output *output, GError **error)
{
    return txs_job_record_keep_refit(request->service->store, request->id, output, error);
}

static bool render_result(txs_request *request, GError **error)
{
    txs_stored_output output;
    if (!find_output(request, &output, error)) {
        return false;
    }
    bool revises = txs_query_revises(request->query);
    if (revises && output.origin == TXS_RESULT_OUTDATED) {
        g_autoptr(json_t) spec = txs_job_record_spec(request->service->store, request->id, error);
        return spec != NULL &&
               txs_request_await(request, spec, keep_refit, TXS_POOL_VIEW, render_result, error);
    }
    g_autoptr(GBytes) result = txs_blob_read(output.result, error);
    g_autoptr(GBytes) state = revises ? txs_blob_read(output.state, error) : NULL;
    txs_stored_result stored = {output.type, output.origin, result, state};
    GBytes *text = *error == NULL ? txs_result_render(&stored, request->query, error) : NULL;
    return text != NULL && txs_reply_bytes(request, txs_format_type(request->query), text);
}

bool txs_get_result(txs_request *request, GError **error)
{
    txs_stored_output output;
    if (!find_output(request, &output, error)) {
        return false;
    }
    return txs_result_serves(output.origin, request->query)
               ? txs_reply_blob(request, TXS_JSON_TYPE, output.result)
               : txs_request_move(request, TXS_POOL_VIEW, render_result);
}
