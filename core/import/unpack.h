/* Compressed files and zip archives, in memory. Every inflated byte counts against a budget. */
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

#define TXS_STARTS_WITH(bytes, magic) txs_starts_with(bytes, magic, sizeof(magic) - 1)
bool txs_starts_with(GBytes *bytes, const char *magic, size_t length);

/* gzip, bzip2, xz or zstd. Unpacking checks the stream's checksum. */
bool txs_is_packed(GBytes *bytes);
GBytes *txs_unpack(GBytes *packed, txs_budget *budget, GError **error);

/* The paths of the members. */
GPtrArray *txs_zip_list(GBytes *packed, txs_budget *budget, GError **error);

GBytes *txs_zip_read(GBytes *packed, const char *path, txs_budget *budget, GError **error);

/* Hands over each member whose path is `wanted`, in one pass. The handler returns false to fail. */
typedef bool (*txs_member_handler)(void *context, const char *path, GBytes *content);
bool txs_zip_read_all(GBytes *packed, bool (*wanted)(const char *path), txs_member_handler handler,
                      void *context, txs_budget *budget, GError **error);
