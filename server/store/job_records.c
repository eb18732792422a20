#include "server/store/job_records.h"

#include "server/store/access.h"
#include "server/store/datasets.h"
#include "server/store/files.h"

#include <string.h>

#define FILTERED                                                                                   \
    " JOIN job_rights r ON r.id = j.id AND r.user = ?1"                                            \
    " WHERE j.type = ifnull(?2, j.type) AND j.status = ifnull(?3, j.status)"

static void link_dataset(txs_db *writer, const char *job, const char *dataset, GError **error)
{
    txs_db_run(writer,
               TXS_SQL("INSERT OR IGNORE INTO job_datasets (job, dataset) VALUES (?, ?)",
                       txs_sql_text(job), txs_sql_text(dataset)),
               error);
}

static void link_inputs(txs_db *writer, const char *job, const char *owner, const json_t *datasets,
                        GError **error)
{
    for (size_t i = 0; i < json_array_size(datasets); i++) {
        const char *dataset = json_string_value(json_array_get(datasets, i));
        txs_access_check(writer, owner, TXS_SEE, TXS_DATASET, dataset, error);
        link_dataset(writer, job, dataset, error);
    }
}

bool txs_refuse_full_queue(const txs_store *store, GError **error)
{
    return txs_refuse(error, TXS_TOO_MANY,
                      "You have %zu unfinished jobs, which is the limit. Wait for one to end, or "
                      "cancel one.",
                      txs_store_settings(store)->max_queued);
}

char *txs_job_record_add(txs_store *store, const txs_creator *creator, const json_t *spec,
                         txs_cost cost, txs_job_inputs inputs, GError **error)
{
    g_autofree char *id = txs_new_id('j');
    g_autofree char *text = txs_db_json(spec);
    const char *dataset = txs_json_get_text(spec, "dataset");
    if (dataset == NULL) {
        dataset = json_string_value(json_array_get(inputs.datasets, 0));
    }
    txs_store_check_disk(store, strlen(text), error);
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    txs_creation_record(db, creator, id, error);
    txs_storage_check(db, creator->user, strlen(text), error);
    int64_t unfinished =
        txs_db_integer(db,
                       TXS_SQL("SELECT count(*) FROM jobs INDEXED BY jobs_unfinished"
                               " WHERE owner = ? AND finished IS NULL AND NOT inherited",
                               txs_sql_text(creator->user)),
                       error);
    if ((size_t)unfinished >= txs_store_settings(store)->max_queued) {
        txs_refuse_full_queue(store, error);
    }
    txs_db_run(
        db,
        TXS_SQL("INSERT INTO jobs (id, owner, type, status, dataset, created, cost_operations,"
                " cost_bytes, bytes, spec, reads_files, author)"
                " VALUES (?, ?, ?, 'queued', ?, " TXS_SQL_NOW ", ?, ?, ?, ?, ?,"
                " (SELECT name FROM users WHERE id = ?2))",
                txs_sql_text(id), txs_sql_text(creator->user),
                txs_sql_text(txs_json_get_text(spec, "type")), txs_sql_text(dataset),
                txs_sql_real(cost.operations), txs_sql_real(cost.bytes), txs_sql_size(strlen(text)),
                txs_sql_text(text), txs_sql_integer(json_array_size(inputs.files) > 0)),
        error);
    link_inputs(db, id, creator->user, inputs.datasets, error);
    txs_files_use(db, creator->user, inputs.files, NULL, id, error);
    return txs_store_commit(db, error) ? g_steal_pointer(&id) : NULL;
}

json_t *txs_job_record_get(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    json_t *job = txs_db_row(
        db,
        TXS_SQL("SELECT j.id, j.type, j.status, j.progress, u.name AS owner, j.author, j.dataset,"
                " j.created, j.started, j.finished, j.spec, j.error"
                " FROM jobs j JOIN users u ON u.id = j.owner WHERE j.id = ?",
                txs_sql_text(id)),
        error);
    if (job == NULL) {
        txs_access_missing(TXS_JOB, id, error);
    }
    return job;
}

json_t *txs_job_record_list(txs_store *store, const char *user, const json_t *filter, txs_page page,
                            GError **error)
{
    txs_value type = txs_sql_text(txs_json_get_text(filter, "type"));
    txs_value status = txs_sql_text(txs_json_get_text(filter, "status"));
    const char *dataset = txs_json_get_text(filter, "dataset");
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    if (dataset == NULL) {
        return txs_db_rows(db,
                           TXS_SQL("SELECT j.id FROM jobs j" FILTERED
                                   " AND j.id < ?4 ORDER BY j.id DESC LIMIT ?5",
                                   txs_sql_text(user), type, status, TXS_PAGE_VALUES(page)),
                           error);
    }
    return txs_db_rows(
        db,
        TXS_SQL("SELECT j.id FROM jobs j JOIN job_datasets l ON l.job = j.id" FILTERED
                " AND l.dataset = ?4 AND l.job < ?5"
                " ORDER BY l.job DESC LIMIT ?6",
                txs_sql_text(user), type, status, txs_sql_text(dataset), TXS_PAGE_VALUES(page)),
        error);
}

json_t *txs_job_record_datasets(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return txs_db_rows(
        db, TXS_SQL("SELECT dataset FROM job_datasets WHERE job = ?", txs_sql_text(id)), error);
}

json_t *txs_job_record_spec(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    g_autoptr(json_t) job = txs_db_row(
        db, TXS_SQL("SELECT spec AS 'spec:json' FROM jobs WHERE id = ?", txs_sql_text(id)), error);
    if (job == NULL) {
        txs_access_missing(TXS_JOB, id, error);
    }
    return json_incref(json_object_get(job, "spec"));
}

bool txs_job_record_output(txs_store *store, const char *id, txs_stored_output *output,
                           GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    g_autoptr(json_t) job =
        txs_db_row(db,
                   TXS_SQL("SELECT type, status, result, state, outdated, erratum,"
                           " error ->> 'detail' AS reason FROM jobs WHERE id = ?",
                           txs_sql_text(id)),
                   error);
    if (job == NULL) {
        return txs_access_missing(TXS_JOB, id, error);
    }
    const char *status = txs_json_get_text(job, "status");
    const char *reason = txs_json_get_text(job, "reason");
    if (strcmp(status, "succeeded") != 0) {
        return txs_fail(error, TXS_ERROR_CONFLICT, "Job %s has no result: its status is %s.%s%s",
                        id, status, reason != NULL ? " " : "", reason != NULL ? reason : "");
    }
    output->type = txs_job_type_find(txs_json_get_text(job, "type"));
    output->outdated = txs_json_get_size(job, "outdated") != 0;
    output->erratum = g_strdup(txs_json_get_text(job, "erratum"));
    output->result = txs_blob_find(db, job, "result", error);
    output->state = txs_blob_find(db, job, "state", error);
    return *error == NULL;
}

void txs_stored_output_clear(txs_stored_output *output)
{
    g_free(output->erratum);
}

bool txs_job_record_update(txs_store *store, const char *id, const json_t *spec, txs_cost cost,
                           GError **error)
{
    g_autofree char *text = txs_db_json(spec);
    return txs_store_change(
               store, TXS_LAZY,
               TXS_SQL("UPDATE jobs SET spec = ?, bytes = ?, cost_operations = ?, cost_bytes = ?,"
                       " outdated = 0 WHERE id = ? AND finished IS NULL",
                       txs_sql_text(text), txs_sql_size(strlen(text)),
                       txs_sql_real(cost.operations), txs_sql_real(cost.bytes), txs_sql_text(id)),
               error) > 0;
}

bool txs_job_record_start(txs_store *store, const char *id, GError **error)
{
    return txs_store_change(
               store, TXS_LAZY,
               TXS_SQL("UPDATE jobs SET status = 'running', started = ifnull(started, " TXS_SQL_NOW
                       ") WHERE id = ? AND finished IS NULL",
                       txs_sql_text(id)),
               error) > 0;
}

static char *owner_if_unfinished(txs_db *db, const char *id, GError **error)
{
    return txs_db_text(
        db, TXS_SQL("SELECT owner FROM jobs WHERE id = ? AND finished IS NULL", txs_sql_text(id)),
        error);
}

char *txs_job_record_owner(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return owner_if_unfinished(db, id, error);
}

static bool check_storage(txs_db *db, const char *id, size_t bytes, GError **error)
{
    g_autofree char *payer = txs_db_text(
        db, TXS_SQL("SELECT owner FROM jobs WHERE id = ? AND NOT inherited", txs_sql_text(id)),
        error);
    return payer != NULL ? txs_storage_check(db, payer, bytes, error) : *error == NULL;
}

static bool precheck_storage(txs_store *store, const char *id, size_t bytes, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return check_storage(db, id, bytes, error) && txs_store_check_disk(store, bytes, error);
}

static txs_spool *spool_result(txs_store *store, const txs_output *output, txs_control control,
                               GError **error)
{
    txs_spool *text = txs_spool_new(store, NULL);
    if (*error == NULL) {
        g_auto(txs_writer) writer = txs_writer_to(txs_spool_append, text, control);
        txs_output_write(output, &writer);
        txs_writer_finish(&writer, error);
    }
    return text;
}

bool txs_job_record_succeed(txs_store *store, const char *id, const json_t *spec,
                            txs_job_inputs inputs, txs_output *output, txs_control control,
                            GError **error)
{
    g_autofree char *payer = txs_job_record_owner(store, id, error);
    if (payer == NULL) {
        return false;
    }
    g_auto(txs_dataset_draft) dataset = {0};
    if (output->study != NULL) {
        txs_dataset_stage(&dataset, store, payer, spec, inputs.files, output, control, error);
    }
    g_autoptr(txs_spool) text = spool_result(store, output, control, error);
    size_t bytes =
        txs_spool_size(text) + (output->state != NULL ? g_bytes_get_size(output->state) : 0);
    precheck_storage(store, id, bytes, error);
    g_auto(txs_staged_blob) result = txs_blob_stage_spool(store, text, control, error);
    g_auto(txs_staged_blob) state = txs_blob_stage(store, output->state, control, error);

    /* While that was written, the job may have ended or changed hands. */
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    g_autofree char *owner = owner_if_unfinished(db, id, error);
    if (owner == NULL) {
        return false;
    }
    link_inputs(db, id, owner, inputs.datasets, error);
    if (dataset.id != NULL) {
        txs_dataset_insert(db, &dataset, owner, error);
        link_dataset(db, id, dataset.id, error);
    }
    check_storage(db, id, bytes, error);
    txs_value kept_result = txs_blob_keep(db, &result, error);
    txs_value kept_state = txs_blob_keep(db, &state, error);
    txs_db_run(db,
               TXS_SQL("UPDATE jobs SET status = 'succeeded', progress = 1, finished = " TXS_SQL_NOW
                       ", dataset = ifnull(?, dataset), bytes = bytes + ?, result = ?, state = ?"
                       " WHERE id = ?",
                       txs_sql_text(dataset.id), txs_sql_size(bytes), kept_result, kept_state,
                       txs_sql_text(id)),
               error);
    return txs_store_commit(db, error);
}

static bool end_without_result(txs_store *store, const char *id, const char *status,
                               double progress, const GError *cause, GError **error)
{
    g_autoptr(json_t) document = cause != NULL ? txs_problem_for(cause) : NULL;
    g_autofree char *problem = document != NULL ? txs_db_json(document) : NULL;
    return txs_store_change(store, TXS_DURABLE,
                            TXS_SQL("UPDATE jobs SET status = ?, progress = ?, error = ?,"
                                    " finished = " TXS_SQL_NOW " WHERE id = ? AND finished IS NULL",
                                    txs_sql_text(status), txs_sql_real(progress),
                                    txs_sql_text(problem), txs_sql_text(id)),
                            error) > 0;
}

bool txs_job_record_fail(txs_store *store, const char *id, double progress, const GError *cause,
                         GError **error)
{
    return end_without_result(store, id, "failed", progress, cause, error);
}

bool txs_job_record_cancel(txs_store *store, const char *id, double progress, const GError *reason,
                           GError **error)
{
    return end_without_result(store, id, "cancelled", progress, reason, error);
}

bool txs_job_record_remove(txs_store *store, const char *id, GError **error)
{
    txs_store_change(store, TXS_DURABLE, TXS_SQL("DELETE FROM jobs WHERE id = ?", txs_sql_text(id)),
                     error);
    return *error == NULL;
}

bool txs_job_records_requeue(txs_store *store, bool crashed, GError **error)
{
    txs_store_change(store, TXS_DURABLE,
                     TXS_SQL("UPDATE jobs SET status = 'queued', started = NULL,"
                             " crashes = crashes + ? WHERE finished IS NULL AND status = 'running'",
                             txs_sql_integer(crashed)),
                     error);
    return *error == NULL;
}

json_t *txs_job_records_unfinished(txs_store *store, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return txs_db_rows(db,
                       TXS_SQL("SELECT id, owner, type, cost_operations, cost_bytes, crashes,"
                               " outdated AS 'outdated:flag' FROM jobs INDEXED BY jobs_unfinished"
                               " WHERE finished IS NULL ORDER BY id"),
                       error);
}
