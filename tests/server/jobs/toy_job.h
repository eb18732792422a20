/* A job whose behaviour a test dictates. Linked in place of api/base/job.c's stages, so that the
 * scheduler is tested with tasks that wait for the test, and not for the clock. */
#pragma once

#include "server/jobs/scheduler.h"
#include "tests/support/support.h"

typedef struct toy toy;

/* One stage or task; may call the control. */
typedef bool (*toy_work)(toy *job, size_t index, txs_control control, GError **error);

struct toy {
    /* Set by the test. */
    const char *id;
    const char *owner; /* NULL for "ann" */
    bool is_import;
    bool alone;
    txs_cost cost;
    size_t num_tasks;
    toy_work plan;
    toy_work task;
    toy_work merge;
    /* Atomic. */
    int go;       /* lets toy_spin return */
    int spinning; /* threads inside toy_spin */
    int entered;  /* calls of toy_spin */
    int started;
    int ended;
    int released;
    /* Readable once released. */
    json_t *spec;
    double progress;
    bool progress_fell;
    char *merged; /* the outputs' indices, in the order that the merge got them */
    GError *error;
};

json_t *toy_spec(toy *job);
void toy_submit(txs_scheduler *scheduler, toy *job);
void toy_clear(toy *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(toy, toy_clear)

/* Passes checkpoints until `go` is set or the job is cancelled. */
bool toy_spin(toy *job, size_t index, txs_control control, GError **error);

/* Waits for an atomic counter to reach a value, and fails the test after a minute. */
void toy_await(const int *counter, int least);

/* Lets the job go, and asserts that it succeeds. */
void toy_finish(toy *job);

/* A started scheduler, one at a time, and its budget. A limit of 0 is none. */
extern txs_memory_budget *toy_budget;
txs_scheduler *toy_scheduler(size_t workers, size_t memory_limit);
