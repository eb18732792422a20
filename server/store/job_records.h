/* Stored jobs. Callers check access first; lists hold only what the user sees.
 *
 * A job goes from queued to running to one of its three ends, and the first end wins. */
#pragma once

#include "api/base/result.h"
#include "server/store/blobs.h"
#include "server/store/creation.h"

/* What a job reads, as lists of ids. The first dataset is the one that the job is shown with. */
typedef struct {
    json_t *datasets;
    json_t *files;
} txs_job_inputs;

/* Stores a checked job as queued, and returns its id. Refuses one past --max-queued. */
char *txs_job_record_add(txs_store *store, const txs_creator *creator, const json_t *spec,
                         txs_cost cost, txs_job_inputs inputs, GError **error);

/* The refusal for a user with --max-queued unfinished jobs. Returns false. */
bool txs_refuse_full_queue(const txs_store *store, GError **error);

/* The fields of a Job, in which `spec` and `error` are still text. */
json_t *txs_job_record_get(txs_store *store, const char *id, GError **error);
/* Rows with an `id`. `filter` may have `dataset`, `type` and `status`. */
json_t *txs_job_record_list(txs_store *store, const char *user, const json_t *filter, txs_page page,
                            GError **error);

json_t *txs_job_record_spec(txs_store *store, const char *id, GError **error);

/* Rows with the `dataset` of each that the job reads. */
json_t *txs_job_record_datasets(txs_store *store, const char *id, GError **error);

typedef struct {
    const txs_job_type *type;
    bool outdated; /* its state is of a method that is gone */
    char *erratum; /* what is known to be wrong with it, or NULL */
    txs_blob result;
    txs_blob state;
} txs_stored_output;

void txs_stored_output_clear(txs_stored_output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_stored_output, txs_stored_output_clear)

/* Fails with TXS_ERROR_CONFLICT unless the job has succeeded. */
bool txs_job_record_output(txs_store *store, const char *id, txs_stored_output *output,
                           GError **error);

/* These six return false or NULL, with no error, if the job has ended or is gone. */
char *txs_job_record_owner(txs_store *store, const char *id, GError **error);
/* Replaces an outdated spec by the one that was checked again. */
bool txs_job_record_update(txs_store *store, const char *id, const json_t *spec, txs_cost cost,
                           GError **error);
bool txs_job_record_start(txs_store *store, const char *id, GError **error);
/* Also stores the output's study as a dataset. */
bool txs_job_record_succeed(txs_store *store, const char *id, const json_t *spec,
                            txs_job_inputs inputs, txs_output *output, txs_control control,
                            GError **error);
bool txs_job_record_fail(txs_store *store, const char *id, double progress, const GError *cause,
                         GError **error);
bool txs_job_record_cancel(txs_store *store, const char *id, double progress, const GError *reason,
                           GError **error);

bool txs_job_record_remove(txs_store *store, const char *id, GError **error);

/* Queues the running jobs again. After a crash, each of them is a suspect. */
bool txs_job_records_requeue(txs_store *store, bool crashed, GError **error);

/* The unfinished jobs, oldest first: id, owner (an id), type, cost_operations, cost_bytes, crashes
 * and outdated. */
json_t *txs_job_records_unfinished(txs_store *store, GError **error);
