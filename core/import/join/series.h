/* Whether a subject's samples form one series. Its gut and skin, or its DNA and RNA, are two, which
 * must not be averaged or strung together. */
#pragma once

#include "core/import/join/join.h"

/* The picks, parted by their cells in some columns. */
typedef struct {
    size_t *parts; /* [pick]; TXS_NO_MATCH where one of the cells is missing */
    size_t num_parts;
    size_t num_placed;
} txs_partition;

txs_partition txs_partition_by(const txs_join *join, void *const *columns, size_t count);
void txs_partition_clear(txs_partition *partition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_partition, txs_partition_clear)

/* Whether some part has two labels in the column. */
bool txs_varies_within(const txs_join *join, const txs_partition *partition,
                       const txs_column *column);

/* The samples that share these columns of the subject and a time with an earlier one, and are not
 * said to be replicates; and those that have a time and no subject. */
size_t txs_join_count_clashes(const txs_join *join, const GPtrArray *subject);

/* Asks if another column tells such samples apart. */
bool txs_join_check_series(txs_join *join, const GPtrArray *subject);
