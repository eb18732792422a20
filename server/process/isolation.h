/* Runs a job in a process of its own, so that whatever it does there, it fails alone.
 *
 * Each thread of the daemon that works on the job stands for one in the process: it passes that
 * one's checkpoints, progress and loops on to its own control, so the scheduler treats the job like
 * any other. A further thread measures the process every few milliseconds, and ends it if it holds
 * more memory than it is granted, or ignores a cancellation. */
#pragma once

#include "server/process/execution.h"
#include "server/process/processes.h"
#include "server/process/shared_study.h"

/* The hooks are called from any thread. */
typedef struct {
    void *context;
    /* Grants the job this much memory in all, or says why not. */
    bool (*hold)(void *context, double bytes, GError **error);
    /* False once the job is to stop. Does not wait. */
    bool (*is_wanted)(void *context);
    /* What holds a study that the job's host has lent; borrowed. */
    const txs_shared_study *(*find_shared)(void *context, const txs_study *study);
    size_t workers;
} txs_overseer;

/* Its host lends no uploads. */
txs_execution *txs_execution_isolated(txs_processes *processes, txs_overseer overseer,
                                      GError **error);
