/* The memory for reading uploads. What they hold is known only once they are read, so reading
 * starts with a guess from their size, and starts again with more if it runs into that. */
#pragma once

#include "core/base/error.h"

typedef struct {
    size_t bytes; /* to reserve, with the files themselves */
    size_t file_bytes;
    size_t limit;
    char *refusal; /* that of the attempt before */
} txs_allowance;

/* Refuses files that leave no room within the limit. Clearing is safe after a failure. */
bool txs_allowance_init(txs_allowance *allowance, size_t file_bytes, size_t limit, GError **error);
void txs_allowance_clear(txs_allowance *allowance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_allowance, txs_allowance_clear)

/* The memory limit to give the readers. */
size_t txs_allowance_for_readers(const txs_allowance *allowance);

/* True, with the allowance raised and the failure cleared, if more memory may mend it. Otherwise a
 * failure for want of memory is made to name the limit. */
bool txs_allowance_raise(txs_allowance *allowance, GError **failure);
