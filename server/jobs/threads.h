/* Threads taking, lending and giving up workers. */
#pragma once

#include "server/jobs/state.h"

void txs_entry_free(txs_scheduled_job *entry);
void txs_dispatch(txs_scheduler *scheduler);
void txs_answer_calls(void *unused, void *scheduler); /* a pool thread's body; takes the mutex */
void txs_entry_stop(txs_scheduled_job *entry);
/* These act on the calling thread, and take the mutex. */
bool txs_thread_checkpoint(txs_scheduled_job *entry);
void txs_thread_share(txs_loop *loop, bool of_tasks);
void txs_thread_set_remote(bool remote);
