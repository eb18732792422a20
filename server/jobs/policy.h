/* Who gets the next worker, and how much memory. Nothing here starts or stops anything. */
#pragma once

#include "server/jobs/state.h"

/* A use for a worker: to start `entry` if it is queued, else to join `offer` if that is set, else
 * to resume a paused thread. */
typedef struct {
    txs_scheduled_job *entry;
    txs_offer *offer;
} txs_assignment;

txs_assignment txs_policy_next(txs_scheduler *scheduler, txs_lane *lane);
bool txs_policy_should_give_way(txs_scheduled_job *entry);
bool txs_policy_should_shed_task(txs_scheduled_job *entry);
void txs_policy_charge(txs_scheduled_job *entry, double seconds);
double txs_policy_reserved(const txs_scheduler *scheduler);
/* The memory to keep from requests, for a job that lacks only what they hold. */
size_t txs_policy_earmark(const txs_scheduler *scheduler);
/* The memory that a thread takes: the job's own if `offer` is NULL, or else a helper. */
size_t txs_policy_bytes(const txs_scheduled_job *entry, const txs_offer *offer);
