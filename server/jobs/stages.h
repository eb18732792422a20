/* One job from plan to merge, with its progress and its memory. Takes the mutex itself. */
#pragma once

#include "server/jobs/state.h"

/* Where the job is to be computed. */
txs_execution *txs_entry_execution(txs_scheduled_job *entry, GError **error);

bool txs_entry_compute(txs_scheduled_job *entry, txs_execution *execution, txs_output *output,
                       GError **error);
