/* What a plan read from its host. With the spec, another process can plan again from it. */
#pragma once

#include "api/base/job.h"

typedef struct txs_snapshot txs_snapshot;

/* An empty snapshot, whose host asks `source` and keeps a copy of each answer. */
txs_snapshot *txs_snapshot_record(const txs_host *source);

/* Is valid as long as the snapshot. */
txs_host txs_snapshot_host(txs_snapshot *snapshot);

/* The host of a decoded snapshot gives only what is in it. */
GBytes *txs_snapshot_encode(const txs_snapshot *snapshot);
txs_snapshot *txs_snapshot_decode(GBytes *bytes, GError **error);

void txs_snapshot_free(txs_snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_snapshot, txs_snapshot_free)
