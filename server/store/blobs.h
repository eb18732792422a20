/* Large values, kept in chunks so that no transaction is long.
 *
 * A blob is staged in many transactions, and kept by the one that first refers to it. Removing
 * that row marks it dead, and a sweep then frees it, again in many transactions. */
#pragma once

#include "server/store/spool.h"

#define TXS_CHUNK_BYTES ((size_t)256 << 10)

/* An id of 0 stands for no blob. Ids are never used twice. */
typedef struct {
    txs_store *store;
    int64_t id;
    size_t size;
} txs_blob;

/* A blob that is marked dead at the end of its scope, unless txs_blob_keep was committed. */
typedef txs_blob txs_staged_blob;
void txs_blob_unstage(txs_staged_blob *blob);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_staged_blob, txs_blob_unstage)

/* NULL bytes give no blob. */
txs_staged_blob txs_blob_stage(txs_store *store, GBytes *bytes, txs_control control,
                               GError **error);
txs_staged_blob txs_blob_stage_spool(txs_store *store, const txs_spool *spool, txs_control control,
                                     GError **error);

/* Marks the blob as kept, and returns its id as a parameter; NULL for no blob. */
txs_value txs_blob_keep(txs_db *writer, const txs_staged_blob *blob, GError **error);

/* The blob whose id is in this column of a row. */
txs_blob txs_blob_find(txs_db *db, const json_t *row, const char *column, GError **error);

/* Fails with TXS_ERROR_NOT_FOUND if the blob was removed meanwhile. No blob gives NULL. The
 * first reserves its memory from the control. */
GBytes *txs_blob_read(txs_blob blob, txs_control control, GError **error);
bool txs_blob_read_part(txs_blob blob, size_t start, void *buffer, size_t size, GError **error);

/* Marks as dead what an earlier run was staging. Call it before anything is staged. */
void txs_blobs_discard_staged(txs_store *store);

/* Frees the dead blobs, and gives their space back to the disk. */
void txs_blobs_sweep(txs_store *store, txs_control control, GError **error);

/* True if there are dead ones. */
bool txs_blobs_await_sweep(txs_store *store);
