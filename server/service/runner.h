/* The runner joins the scheduler to the store: it stores each job before the scheduler gets it, and
 * stores what the scheduler reports. Thread-safe. */
#pragma once

#include "server/base/metrics.h"
#include "server/jobs/scheduler.h"
#include "server/service/study_cache.h"
#include "server/service/waiters.h"
#include "server/store/job_records.h"

typedef struct txs_runner txs_runner;

/* Borrows its arguments. Nothing runs before txs_runner_start. */
txs_runner *txs_runner_new(txs_store *store, txs_memory_budget *budget, txs_study_cache *cache,
                           txs_waiters *waiters, txs_metrics *metrics, GError **error);

/* Takes up the jobs that the last run left unfinished. One under which the server has died twice
 * runs alone, and fails once the server has died under it --max-crashes more times. */
bool txs_runner_start(txs_runner *runner, GError **error);

/* Interrupts the running jobs, and queues them for the next start. After this, only
 * txs_runner_progress and txs_runner_waiting may be called. */
void txs_runner_stop(txs_runner *runner);
void txs_runner_free(txs_runner *runner);

/* Checks a spec, which may take as long as loading its dataset, and queues it. Returns its
 * id. The check reserves its memory from the control. */
char *txs_runner_submit(txs_runner *runner, const txs_creator *creator, const json_t *spec,
                        txs_control control, GError **error);

/* A request that waits for a job, and stands in for its record. Hooks run on any thread. */
typedef struct {
    void *context;
    /* The job is cancelled once this is false. Must be quick, and not call the runner. */
    bool (*wanted)(void *context);
    bool (*keep)(void *context, const json_t *spec, txs_job_inputs inputs, txs_output *output,
                 GError **error);
    /* The last call. `error` is borrowed, and NULL if the output was kept. */
    void (*done)(void *context, const GError *error);
} txs_awaiter;

/* Checks and runs a job like any other, but leaves no record of it. If this fails, no hook is
 * called. */
bool txs_runner_await(txs_runner *runner, const char *user, const json_t *spec, txs_control control,
                      txs_awaiter awaiter, GError **error);

/* Cancels the awaited jobs that are no longer wanted, and starts those that now have memory. Call
 * it several times a second. */
void txs_runner_tick(txs_runner *runner);

/* Does nothing to a job that has ended. Its user is told the reason, unless that is NULL. */
bool txs_runner_cancel(txs_runner *runner, const char *id, const GError *reason, GError **error);

/* Whether the job is queued or running. */
bool txs_runner_holds(txs_runner *runner, const char *id);

/* A QueuedJob for each of those, oldest first, with the id of its `author`. */
json_t *txs_runner_list(txs_runner *runner);

/* Stops the work on every job whose record has been removed or ended. */
void txs_runner_drop_ended(txs_runner *runner);

/* The fraction done of a job that the scheduler holds, or else `otherwise`. */
double txs_runner_progress(txs_runner *runner, const char *id, double otherwise);

/* Why a job that has begun must wait, as a new text; or NULL. */
char *txs_runner_waiting(txs_runner *runner, const char *id);

txs_scheduler_load txs_runner_load(txs_runner *runner);

/* Tries again to store the failures that a full disk had no room for. */
void txs_runner_retry_failures(txs_runner *runner);
