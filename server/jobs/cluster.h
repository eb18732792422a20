/* Runs a job's tasks as a Slurm array.
 *
 * All that is known of an array is in its folder and in Slurm's queue, both under a name made from
 * the job's id. So running a job again, as after a restart, picks up where it was. Every function
 * but txs_cluster_run accepts a NULL cluster, and all but txs_cluster_free are thread-safe. */
#pragma once

#include "server/jobs/cluster_settings.h"
#include "server/jobs/snapshot.h"

typedef struct txs_cluster txs_cluster;

typedef struct {
    const char *id;
    const json_t *spec;
    const txs_snapshot *snapshot;
    txs_cost cost;
    size_t num_tasks;
    void (*waits)(void *context, const char *reason); /* as in txs_job_hooks */
    void *context;
} txs_cluster_job;

txs_cluster *txs_cluster_new(const txs_cluster_settings *settings, GError **error);
void txs_cluster_free(txs_cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_cluster, txs_cluster_free)

bool txs_cluster_takes(const txs_cluster *cluster, txs_cost cost);

/* Waits until outputs[task] are all set. The caller frees those that are, also after a failure.
 * Cancelling the control ends only the waiting: the array and its files stay until discarded. */
bool txs_cluster_run(const txs_cluster *cluster, const txs_cluster_job *job, txs_control control,
                     GBytes **outputs, GError **error);

/* Cancels the job's array and removes its files, if there are any. */
void txs_cluster_discard(const txs_cluster *cluster, const char *id);

/* Does so for every job but those in a list that ends with NULL. */
void txs_cluster_discard_others(const txs_cluster *cluster, const char *const *ids);
