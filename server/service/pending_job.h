/* A job between its check and its start: what it reads, and the memory that it needs. While it is
 * queued it holds no spec in memory, since a user may queue hundreds of large ones. */
#pragma once

#include "server/service/allowance.h"
#include "server/service/job_host.h"

typedef struct {
    const txs_job_type *type;
    json_t *spec;    /* NULL while it is queued */
    txs_spool *text; /* of the spec, for a job that has no record */
    txs_job_host inputs;
    txs_host host;
    txs_cost cost;
    double outgrown;         /* what it needed when it was stopped for want of free memory, or 0 */
    txs_allowance allowance; /* for a job that reads uploads */
} txs_pending_job;

/* The job must not move after this. Clearing is safe after any failure. */
void txs_pending_job_init(txs_pending_job *job, txs_store *store, txs_study_cache *cache,
                          const char *user);
void txs_pending_job_clear(txs_pending_job *job);

/* Checks a copy of a user's spec, with memory from the control. */
bool txs_pending_job_check(txs_pending_job *job, const json_t *spec, txs_control control,
                           GError **error);

/* Takes a row of txs_job_records_unfinished, and checks an outdated spec again. Sets the type even
 * if it fails. */
bool txs_pending_job_restore(txs_pending_job *job, const json_t *record, GError **error);

/* Puts the checked spec aside, for a job that gets no record. */
bool txs_pending_job_keep_spec(txs_pending_job *job, GError **error);

/* Drops the spec, and sets the cost and the host for the scheduler. */
void txs_pending_job_queue(txs_pending_job *job);

/* Gets the spec back, and marks the record as running. Fails with TXS_ERROR_CANCELLED if that has
 * ended. */
bool txs_pending_job_start(txs_pending_job *job, const char *id, GError **error);

/* True, with the failure cleared, if the job may get past it with more memory, which queueing it
 * again asks for. */
bool txs_pending_job_grow(txs_pending_job *job, GError **failure);
