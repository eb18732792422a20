/* Where the stages of one job are computed. They are those of api/base/job.h. */
#pragma once

#include "api/base/job.h"

typedef struct txs_execution txs_execution;

struct txs_execution {
    bool (*plan)(txs_execution *self, const json_t *spec, const txs_host *host, txs_control control,
                 size_t *num_tasks, GError **error);
    /* The execution keeps each task's output for the merge. */
    bool (*run_task)(txs_execution *self, size_t index, txs_control control, GError **error);
    /* For a task that ran on a cluster. Borrows its output. */
    bool (*add_output)(txs_execution *self, size_t index, GBytes *output, GError **error);
    /* The output may need the execution until it has been written. */
    bool (*merge)(txs_execution *self, txs_control control, txs_output *output, GError **error);
    void (*free)(txs_execution *self);
};

/* On the calling threads. */
txs_execution *txs_execution_here(void);
