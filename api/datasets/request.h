/* An ImportSpec as the core takes it. */
#pragma once

#include "api/base/job.h"
#include "core/import/import.h"

/* The encoding that a spec gives one of its files, or NULL. */
const char *txs_encoding_of(const json_t *spec, const char *field);

typedef struct {
    txs_import_request request;
    GPtrArray *owned;  /* what the request points to, for g_free */
    GPtrArray *tables; /* the same, of GHashTable */
} txs_import_plan;

/* Opens the files. The spec must outlive the plan. */
txs_import_plan *txs_import_plan_new(const json_t *spec, const txs_host *host, GError **error);
void txs_import_plan_free(txs_import_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_import_plan, txs_import_plan_free)
