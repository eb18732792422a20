/* What a host lent to a plan. With the spec, it is all that another process needs to plan again. */
#pragma once

#include "api/base/job.h"

typedef struct txs_loans txs_loans;

/* An empty list, whose host asks `lender` and keeps a copy of each answer. */
txs_loans *txs_loans_record(const txs_host *lender);

/* Is valid as long as the list. */
txs_host txs_loans_host(txs_loans *loans);

/* The host of a decoded list lends only what is on it. */
GBytes *txs_loans_encode(const txs_loans *loans);
txs_loans *txs_loans_decode(GBytes *bytes, GError **error);

void txs_loans_free(txs_loans *loans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_loans, txs_loans_free)
