#include "server/service/pending_job.h"

#include "server/process/processes.h"
#include "server/service/revision.h"
#include "server/store/datasets.h"
#include "server/store/files.h"

#include <string.h>

void txs_pending_job_init(txs_pending_job *job, txs_store *store, txs_study_cache *cache,
                          const char *user)
{
    *job = (txs_pending_job){0};
    job->host = txs_job_host_init(&job->inputs, store, cache, user);
}

void txs_pending_job_clear(txs_pending_job *job)
{
    txs_job_host_clear(&job->inputs);
    txs_allowance_clear(&job->allowance);
    g_clear_pointer(&job->text, txs_spool_free);
    json_decref(job->spec);
}

static bool allow_reading(txs_pending_job *job, GError **error)
{
    return txs_job_host_note_files(&job->inputs, job->type, job->spec, error) &&
           txs_allowance_init(&job->allowance, job->inputs.file_bytes,
                              txs_memory_for_large(job->host.memory_limit), error);
}

static bool check(txs_pending_job *job, GError **error)
{
    if (!txs_job_check(job->spec, &job->host, &job->cost, error)) {
        return false;
    }
    job->type = txs_job_type_find(txs_json_get_text(job->spec, "type"));
    g_autoptr(GBytes) text = txs_json_dump(job->spec);
    /* The plan has a copy of the spec. */
    job->cost.bytes += (double)job->inputs.lent_bytes + 2 * txs_json_tree_bytes(text) +
                       (job->type->files == NULL ? (double)TXS_PROCESS_BYTES : 0);
    return txs_job_fits(job->spec, job->cost, job->host.memory_limit, error) &&
           allow_reading(job, error);
}

/* A table of abundances stands for its study, also in a revision that replaces every upload. */
static bool associate_files(const txs_pending_job *job, GError **error)
{
    const txs_job_host *inputs = &job->inputs;
    const char *revised = txs_json_get_text(job->spec, "revises");
    g_autoptr(json_t) earlier =
        revised != NULL ? txs_dataset_source(inputs->store, revised, error) : NULL;
    const json_t *specs[] = {job->spec, earlier};
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        const char *abundance = txs_json_get_text(specs[i], "abundance");
        if (abundance != NULL) {
            txs_files_associate(inputs->store, abundance, inputs->read.files, error);
        }
    }
    return *error == NULL;
}

bool txs_pending_job_check(txs_pending_job *job, const json_t *spec, txs_control control,
                           GError **error)
{
    txs_job_host *inputs = &job->inputs;
    inputs->control = control;
    job->spec = json_deep_copy(spec);
    if (txs_revision_complete(inputs->store, inputs->user, job->spec, error) && check(job, error)) {
        associate_files(job, error);
    }
    inputs->control = (txs_control){0};
    return *error == NULL;
}

bool txs_pending_job_restore(txs_pending_job *job, const json_t *record, GError **error)
{
    txs_store *store = job->inputs.store;
    const char *id = txs_json_get_text(record, "id");
    job->type = txs_job_type_find(txs_json_get_text(record, "type"));
    job->cost = (txs_cost){.bytes = txs_json_get_number(record, "cost_bytes"),
                           .operations = txs_json_get_number(record, "cost_operations")};
    job->spec = txs_job_record_spec(store, id, error);
    if (job->spec == NULL) {
        return false;
    }
    if (json_is_true(json_object_get(record, "outdated"))) {
        return check(job, error) && txs_job_record_update(store, id, job->spec, job->cost, error);
    }
    return allow_reading(job, error) &&
           (job->cost.bytes <= (double)job->host.memory_limit ||
            txs_fail(error, TXS_ERROR_LIMIT,
                     "This job needs more memory than the server has allowed since its restart."));
}

bool txs_pending_job_keep_spec(txs_pending_job *job, GError **error)
{
    g_autofree char *text = txs_db_json(job->spec);
    job->text = txs_spool_new(job->inputs.store, NULL);
    return txs_spool_append(job->text, text, strlen(text), error);
}

void txs_pending_job_queue(txs_pending_job *job)
{
    g_clear_pointer(&job->spec, json_decref);
    txs_job_host_release_studies(&job->inputs);
    if (job->type->files != NULL) {
        job->cost.bytes = (double)job->allowance.bytes;
        job->host.memory_limit = txs_allowance_for_readers(&job->allowance);
    } else {
        /* Estimates are generous, so one past the share of analyses may still fit in it. */
        job->cost.bytes =
            MIN(job->cost.bytes, (double)txs_memory_for_analyses(job->host.memory_limit));
    }
}

bool txs_pending_job_start(txs_pending_job *job, const char *id, GError **error)
{
    txs_store *store = job->inputs.store;
    if (job->text != NULL) {
        g_autoptr(GBytes) text = txs_spool_read(job->text, error);
        job->spec = text != NULL ? txs_json_parse(text, error) : NULL;
        return job->spec != NULL;
    }
    /* There may be room on the disk again by the time that it ends. */
    g_autoptr(GError) unwritten = NULL;
    txs_job_record_start(store, id, &unwritten);
    /* It may have changed hands in the queue, and reads as its present owner. */
    char *owner = txs_job_record_owner(store, id, error);
    if (owner == NULL) {
        return txs_fail(error, TXS_ERROR_CANCELLED, "The job has ended.");
    }
    g_free(job->inputs.user);
    job->inputs.user = owner;
    job->spec = txs_job_record_spec(store, id, error);
    return job->spec != NULL && txs_job_host_note_files(&job->inputs, job->type, job->spec, error);
}

bool txs_pending_job_grow(txs_pending_job *job, GError **failure)
{
    if (job->type->files != NULL) {
        return txs_allowance_raise(&job->allowance, failure);
    }
    if (job->outgrown == 0 || !g_error_matches(*failure, TXS_REFUSAL, TXS_UNAVAILABLE)) {
        return false;
    }
    job->cost.bytes = 2 * job->outgrown;
    job->outgrown = 0;
    g_clear_error(failure);
    return true;
}
