/* gzip and zip, in memory. Every inflated byte counts against a budget. */
#pragma once

#include "core/import/upload.h"

typedef struct {
    const char *file;
    size_t limit;
    size_t used;
    txs_control control;
} txs_budget;

/* False, with TXS_ERROR_LIMIT, once the budget is spent. */
bool txs_budget_spend(txs_budget *budget, size_t bytes, GError **error);

GBytes *txs_gunzip(GBytes *packed, txs_budget *budget, GError **error);

/* The paths of the members. */
GPtrArray *txs_zip_list(GBytes *packed, txs_budget *budget, GError **error);

GBytes *txs_zip_read(GBytes *packed, const char *path, txs_budget *budget, GError **error);
