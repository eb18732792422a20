/* How long computations meet whoever runs them: cancellation, progress, memory and one parallel
 * loop.
 *
 * The core starts no threads. It offers each loop to the owner of the control, who may lend idle
 * workers. Loop bodies write to their own slots only, so no result depends on who ran them. */
#pragma once

#include "core/base/error.h"

typedef struct txs_loop txs_loop;

/* Any hook may be NULL; a zeroed control runs serially and is never cancelled. Hooks are called
 * from any thread that works on the computation. */
typedef struct {
    void *context;
    /* False once the work is cancelled. It may block, to let other work go first. */
    bool (*checkpoint)(void *context);
    /* Adds to the fraction done. The calls of one computation sum to at most `weight`. */
    void (*advance)(void *context, double fraction);
    /* Calls txs_loop_step on this thread, and on any others, until it returns false; returns when
     * all those calls have. Loops nest. */
    void (*share)(void *context, txs_loop *loop);
    double weight;
    /* Grants more memory until the computation ends, or fails. */
    bool (*reserve)(void *context, double bytes, GError **error);
} txs_control;

/* False, with TXS_ERROR_CANCELLED, once the work is cancelled. */
bool txs_control_check(txs_control control, GError **error);

/* Call it before allocating much that no job's estimate covers. After a failure the owner of the
 * control may start the computation again, so change nothing that lasts before the last call. */
bool txs_control_reserve(txs_control control, double bytes, GError **error);

/* Reports that `fraction` of this control's work has just been done. */
void txs_control_advance(txs_control control, double fraction);

/* A control for a stage that makes up `fraction` of the work; 0 reports no progress. */
txs_control txs_control_part(txs_control control, double fraction);

typedef bool (*txs_loop_body)(void *data, size_t index, GError **error);

/* Runs `body` for each index below `count`, checking for cancellation and reporting progress.
 * Stops at a failure, and gives the error of the lowest index that failed. */
bool txs_parallel_for(txs_control control, size_t count, txs_loop_body body, void *data,
                      GError **error);

/* Runs one iteration. False when none was left to start. Thread-safe. */
bool txs_loop_step(txs_loop *loop);

/* The iterations not yet started. Thread-safe. */
size_t txs_loop_remaining(txs_loop *loop);

/* A `share` hook for programs without a scheduler. `context` points to an int: the number of
 * extra threads that may run at once. */
void txs_share_with_threads(void *context, txs_loop *loop);
