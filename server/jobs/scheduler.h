/* The scheduler: runs checked specs as plan, tasks and merge, on a fixed number of workers.
 *
 * - Workers go to the owner who has had the least time, then to that owner's job that has had the
 *   least. Work gives way at its checkpoints, so a long task holds up nobody.
 * - Idle workers join the parallel loops of any stage.
 * - A job, and each further task of it at work, takes its estimate from the budget.
 * - With processes, each analysis runs in one. It gets more than its estimate while there is room,
 *   and is ended when there is none.
 * - Imports have workers of their own, and wait for an analysis only if memory is short.
 * - With a cluster, the tasks of large jobs run there.
 *
 * It stores nothing: whoever submits a job keeps it, and submits it again after a restart. Every
 * function but txs_scheduler_free is thread-safe and quick. */
#pragma once

#include "api/base/job.h"
#include "server/base/memory.h"
#include "server/jobs/cluster_settings.h"
#include "server/process/isolation.h"

typedef struct txs_scheduler txs_scheduler;

typedef struct {
    size_t workers;               /* 0 for one per processor */
    txs_memory_budget *budget;    /* borrowed */
    txs_processes *processes;     /* borrowed; NULL to compute in this one */
    txs_cluster_settings cluster; /* zeroed for none */
} txs_scheduler_settings;

/* Hooks run on the scheduler's threads, with none of its locks held, so they may block and may
 * call it. All but `started` and `ended` may be NULL. */
typedef struct {
    /* Comes before any of the job's own code runs. Returns its spec as txs_job_check left it,
     * borrowed until `release`, so that a queued job need hold none; or NULL to fail the job. */
    const json_t *(*started)(void *context, GError **error);
    /* The fraction done, in rising steps of at least 0.001. One call at a time; keep it short. */
    void (*progressed)(void *context, double fraction);
    /* Why the cluster keeps the job waiting, as a borrowed sentence; NULL once it no longer does.
     */
    void (*waits)(void *context, const char *reason);
    /* Either `output` or `error` is set; both are borrowed, but fields may be stolen from the
     * output. A cancelled job ends with TXS_ERROR_CANCELLED, whether it started or not. */
    void (*ended)(void *context, txs_output *output, const GError *error);
    /* The last call for every job. With no `ended` before it, the scheduler was freed first and
     * the job is to run again. */
    void (*release)(void *context);
    /* These two are needed only with processes. The first says that the job needs this much, and
     * ends with TXS_UNAVAILABLE since other work holds it. The second is that of txs_overseer. */
    void (*outgrew)(void *context, double bytes);
    const txs_shared_study *(*find_shared)(void *context, const txs_study *study);
} txs_job_hooks;

/* All of it is copied. The two contexts must live until `release`. */
typedef struct {
    const char *id;     /* unique, and the same after a restart */
    const char *owner;  /* jobs of one owner share one turn */
    bool reads_uploads; /* and so has the imports' workers */
    txs_cost cost;
    txs_host host;
    /* For a job suspected of killing the process: no other analysis, and no other such job, runs
     * beside it. Later analyses wait until it ends. */
    bool alone;
    txs_job_hooks hooks;
    void *context;
} txs_submission;

typedef struct {
    size_t workers;
    size_t busy_workers;
    size_t queued_jobs;
    size_t running_jobs;
    size_t cluster_jobs; /* among the running */
    double reserved_bytes;
} txs_scheduler_load;

/* Fails only if the cluster cannot be used. Copies the settings. */
txs_scheduler *txs_scheduler_new(const txs_scheduler_settings *settings, GError **error);

/* Nothing runs before this. Submit the jobs that the last run left unfinished first: what the
 * cluster still holds for any other job is then cancelled and removed. */
void txs_scheduler_start(txs_scheduler *scheduler);

void txs_scheduler_submit(txs_scheduler *scheduler, const txs_submission *submission);

/* Returns at once; `ended` follows on another thread. False if there is no such job, or if it is
 * already ending in another way. */
bool txs_scheduler_cancel(txs_scheduler *scheduler, const char *id);

/* Looks again for work, since others may have given memory back. */
void txs_scheduler_tick(txs_scheduler *scheduler);

/* The memory that a job holds, or waits for; 0 if there is no such job. */
double txs_scheduler_job_bytes(txs_scheduler *scheduler, const char *id);

txs_scheduler_load txs_scheduler_get_load(txs_scheduler *scheduler);

/* Stops all work at its next checkpoint, waits for it, and releases every job. Arrays on the
 * cluster go on, for the next start to pick up. */
void txs_scheduler_free(txs_scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_scheduler, txs_scheduler_free)
