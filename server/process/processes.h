/* The processes in which the daemon runs its analyses. Each is this same program, started with
 * TXS_JOB_PROCESS_COMMAND, and has one job at a time. Starting one takes longer than a small job,
 * so a few are kept for the next. Thread-safe. */
#pragma once

#include "core/base/error.h"

#define TXS_JOB_PROCESS_COMMAND "job-process"

/* What a process takes beside its job's own estimate. */
#define TXS_PROCESS_BYTES ((size_t)12 << 20)

typedef struct txs_processes txs_processes;
typedef struct txs_process txs_process;

txs_processes *txs_processes_new(size_t max_memory);
void txs_processes_free(txs_processes *processes);

/* The most memory that the idle ones keep, together. */
size_t txs_processes_idle_limit(const txs_processes *processes);

txs_process *txs_process_take(txs_processes *processes, GError **error);

/* Keeps it if it is `reusable` and small, and otherwise ends it. */
void txs_process_return(txs_processes *processes, txs_process *process, bool reusable);

/* A channel that no other thread is using, or -1. */
int txs_process_take_channel(txs_process *process);
void txs_process_return_channel(txs_process *process, int channel);

/* The memory that it holds now, apart from the files that it maps. */
size_t txs_process_bytes(const txs_process *process);

void txs_process_kill(const txs_process *process);

/* Ends a process that has stopped answering, and says what became of it. Returns false. */
bool txs_process_fail(const txs_process *process, GError **error);
