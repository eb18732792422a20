#include "server/http/handlers.h"
#include "server/store/access.h"
#include "server/store/job_records.h"
#include "server/store/users.h"

#include <math.h>
#include <string.h>

static bool has_ended(const json_t *record)
{
    return !json_is_null(json_object_get(record, "finished"));
}

/* The spec and the error go out as they were stored, without being parsed. */
static void write_job(txs_writer *writer, txs_runner *runner, const json_t *record)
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
    g_autofree char *waiting = txs_runner_waiting(runner, txs_json_get_text(record, "id"));
    json_object_set_new(fields, "waiting", waiting != NULL ? json_string(waiting) : json_null());
    const char *problem = txs_json_get_text(record, "error");
    txs_write_object_start(writer, fields, "error");
    txs_write(writer, problem != NULL ? problem : "null");
    txs_write(writer, ",\"spec\":");
    txs_write(writer, txs_json_get_text(record, "spec"));
    txs_write(writer, "}");
}

static bool reply_with_record(txs_request *request, const json_t *record)
{
    write_job(txs_reply_writer(request, TXS_JSON_TYPE), request->service->runner, record);
    return true;
}

static bool reply_with_job(txs_request *request, GError **error)
{
    g_autoptr(json_t) record = txs_job_record_get(request->service->store, request->id, error);
    return record != NULL && reply_with_record(request, record);
}

bool txs_create_job(txs_request *request, GError **error)
{
    request->id = txs_runner_submit(request->service->runner, &request->creator, request->body,
                                    txs_request_control(request), error);
    return request->id != NULL && txs_created_job(request, error);
}

static bool has_right(const txs_request *request, txs_right right, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(request->service->store, error);
    return txs_access_check(db, request->caller.user, right, TXS_JOB, request->id, error);
}

/* By the time of a retry, the caller may have lost sight of the job. */
bool txs_created_job(txs_request *request, GError **error)
{
    return has_right(request, TXS_SEE, error) && reply_with_job(request, error) &&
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
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    txs_waiters_add(service->waiters, request->id, deadline, request->socket, request);
    /* It may have ended before we began to wait. */
    g_autoptr(json_t) again = txs_job_record_get(service->store, request->id, error);
    if (again == NULL || has_ended(again)) {
        txs_waiters_notify(service->waiters, request->id);
    }
    return again != NULL;
}

/* Reads one job at a time, since each spec can be large. */
bool txs_list_jobs(txs_request *request, GError **error)
{
    txs_service *service = request->service;
    txs_page page = txs_request_page(request);
    g_autoptr(json_t) rows =
        txs_job_record_list(service->store, request->caller.user, request->query, page, error);
    if (rows == NULL) {
        return false;
    }
    const json_t *last =
        json_array_remove(rows, page.limit) == 0 ? json_array_get(rows, page.limit - 1) : NULL;
    g_autoptr(json_t) next = json_pack("{s:s?}", "next", txs_json_get_text(last, "id"));
    txs_writer *writer = txs_reply_writer(request, TXS_JSON_TYPE);
    txs_write_object_start(writer, next, "items");
    txs_write(writer, "[");
    for (size_t i = 0, written = 0; i < json_array_size(rows) && *error == NULL; i++) {
        g_autoptr(json_t) record = txs_job_record_get(
            service->store, txs_json_get_text(json_array_get(rows, i), "id"), error);
        if (record != NULL) {
            txs_write(writer, written++ > 0 ? "," : "");
            write_job(writer, service->runner, record);
        } else if (g_error_matches(*error, TXS_ERROR, TXS_ERROR_NOT_FOUND)) {
            g_clear_error(error);
        }
    }
    txs_write(writer, "]}");
    return *error == NULL;
}

bool txs_list_queue(txs_request *request, GError **error)
{
    g_autoptr(json_t) jobs = txs_runner_list(request->service->runner);
    for (size_t i = 0; i < json_array_size(jobs) && *error == NULL; i++) {
        json_t *job = json_array_get(jobs, i);
        g_autoptr(json_t) user =
            txs_user_get(request->service->store, txs_json_get_text(job, "author"), error);
        if (g_error_matches(*error, TXS_ERROR, TXS_ERROR_NOT_FOUND)) {
            g_clear_error(error);
        }
        json_object_set(job, "author", user != NULL ? json_object_get(user, "name") : json_null());
    }
    return *error == NULL && txs_reply_json(request, 200, json_pack("{s:O}", "items", jobs));
}

/* An administrator may stop what is in the queue, and is shown nothing of it. */
bool txs_cancel_job(txs_request *request, GError **error)
{
    txs_runner *runner = request->service->runner;
    if (has_right(request, TXS_CHANGE, error)) {
        return txs_runner_cancel(runner, request->id, NULL, error) &&
               reply_with_job(request, error);
    }
    if (!request->caller.admin || !txs_runner_holds(runner, request->id)) {
        return false;
    }
    g_clear_error(error);
    g_autoptr(GError) reason = NULL;
    txs_fail(&reason, TXS_ERROR_CONFLICT, "The administrator %s stopped this job.",
             request->caller.name);
    return txs_runner_cancel(runner, request->id, reason, error) && txs_reply_empty(request);
}

bool txs_delete_job(txs_request *request, GError **error)
{
    if (!txs_job_record_remove(request->service->store, request->id, error)) {
        return false;
    }
    txs_runner_drop_ended(request->service->runner);
    txs_service_erase(request->service, txs_request_control(request));
    return txs_reply_empty(request);
}

static bool find_output(const txs_request *request, txs_stored_output *output, GError **error)
{
    if (!txs_job_record_output(request->service->store, request->id, output, error) ||
        !txs_query_check(request->query, output->type, error)) {
        return false;
    }
    return !output->outdated || !txs_query_revises(request->query) ||
           txs_fail(error, TXS_ERROR_CONFLICT,
                    "An earlier method made this result, so it can be shown only as it was stored. "
                    "Run the analysis again for other numbers.");
}

static bool render_result(txs_request *request, GError **error)
{
    g_auto(txs_stored_output) output = {0};
    if (!find_output(request, &output, error)) {
        return false;
    }
    txs_writer *writer = txs_reply_writer(request, txs_format_type(request->query));
    g_autoptr(GBytes) result = txs_blob_read(output.result, writer->control, error);
    g_autoptr(GBytes) state = txs_query_revises(request->query)
                                  ? txs_blob_read(output.state, writer->control, error)
                                  : NULL;
    txs_stored_result stored = {output.type, output.erratum, result, state};
    return *error == NULL && txs_result_render(&stored, request->query, writer, error);
}

bool txs_get_result(txs_request *request, GError **error)
{
    g_auto(txs_stored_output) output = {0};
    if (!find_output(request, &output, error)) {
        return false;
    }
    return output.erratum == NULL && txs_query_takes_stored(request->query)
               ? txs_reply_blob(request, TXS_JSON_TYPE, output.result)
               : txs_request_move(request, TXS_POOL_VIEW, render_result);
}
