#include "server/store/blobs.h"

#include "core/base/numeric.h"

#include <string.h>

#define BATCH_BYTES (8 * TXS_CHUNK_BYTES)
#define READ_BYTES (64 * TXS_CHUNK_BYTES)

static void write_batch(txs_staged_blob *blob, size_t start, const char *data, size_t size,
                        txs_control control, GError **error)
{
    txs_control_check(control, error);
    txs_store_check_disk(blob->store, blob->size - start, error);
    g_autoptr(txs_db) db = txs_store_writer(blob->store, TXS_LAZY, error);
    int64_t id = blob->id;
    if (id == 0) {
        id = txs_db_integer(
            db,
            TXS_SQL("INSERT INTO blobs (bytes, state) VALUES (?, 'staged') RETURNING id",
                    txs_sql_size(blob->size)),
            error);
    }
    for (size_t done = 0; done < size; done += TXS_CHUNK_BYTES) {
        txs_db_run(db,
                   TXS_SQL("INSERT INTO chunks (blob, start, data) VALUES (?, ?, ?)",
                           txs_sql_integer(id), txs_sql_size(start + done),
                           txs_sql_bytes(data + done, MIN(TXS_CHUNK_BYTES, size - done))),
                   error);
    }
    if (txs_store_commit(db, error)) {
        blob->id = id;
    }
}

txs_staged_blob txs_blob_stage(txs_store *store, GBytes *bytes, txs_control control, GError **error)
{
    txs_staged_blob blob = {.store = store};
    if (bytes == NULL) {
        return blob;
    }
    const char *data = g_bytes_get_data(bytes, &blob.size);
    write_batch(&blob, 0, data, MIN(BATCH_BYTES, blob.size), control, error);
    for (size_t start = BATCH_BYTES; start < blob.size && *error == NULL; start += BATCH_BYTES) {
        write_batch(&blob, start, data + start, MIN(BATCH_BYTES, blob.size - start), control,
                    error);
    }
    return blob;
}

txs_staged_blob txs_blob_stage_spool(txs_store *store, const txs_spool *spool, txs_control control,
                                     GError **error)
{
    size_t size = txs_spool_size(spool);
    txs_staged_blob blob = {.store = store, .size = size};
    char *batch = g_malloc(MIN(BATCH_BYTES, size));
    for (size_t start = 0; start < size && *error == NULL; start += BATCH_BYTES) {
        size_t length = MIN(BATCH_BYTES, size - start);
        txs_spool_read_part(spool, start, batch, length, error);
        write_batch(&blob, start, batch, length, control, error);
    }
    g_free(batch);
    return blob;
}

void txs_blob_unstage(txs_staged_blob *blob)
{
    /* If even this fails, the next start discards it. */
    g_autoptr(GError) error = NULL;
    if (blob->id != 0) {
        txs_store_change(
            blob->store, TXS_LAZY,
            TXS_SQL("UPDATE blobs SET state = 'dead' WHERE id = ? AND state = 'staged'",
                    txs_sql_integer(blob->id)),
            &error);
    }
}

txs_value txs_blob_keep(txs_db *writer, const txs_staged_blob *blob, GError **error)
{
    txs_value id = blob->id != 0 ? txs_sql_integer(blob->id) : txs_sql_text(NULL);
    txs_db_run(writer, TXS_SQL("UPDATE blobs SET state = 'kept' WHERE id = ?", id), error);
    return id;
}

static bool fail_removed(GError **error)
{
    return txs_fail(error, TXS_ERROR_NOT_FOUND, "It was deleted while it was being read.");
}

txs_blob txs_blob_find(txs_db *db, const json_t *row, const char *column, GError **error)
{
    if (*error != NULL) {
        return (txs_blob){0};
    }
    txs_blob blob = {.store = db->store, .id = json_integer_value(json_object_get(row, column))};
    g_autoptr(json_t) found = txs_db_row(
        db, TXS_SQL("SELECT bytes FROM blobs WHERE id = ?", txs_sql_integer(blob.id)), error);
    if (blob.id != 0 && found == NULL) {
        fail_removed(error);
    }
    blob.size = txs_json_get_size(found, "bytes");
    return blob;
}

bool txs_blob_read_part(txs_blob blob, size_t start, void *buffer, size_t size, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(blob.store, error);
    sqlite3_stmt *chunks = txs_db_bind(
        db,
        TXS_SQL("SELECT start, data FROM chunks WHERE blob = ?1 AND start < ?2 + ?3 AND start >="
                " (SELECT max(start) FROM chunks WHERE blob = ?1 AND start <= ?2) ORDER BY start",
                txs_sql_integer(blob.id), txs_sql_size(start), txs_sql_size(size)),
        error);
    if (chunks == NULL) {
        return false;
    }
    size_t done = 0;
    int step = SQLITE_DONE;
    while (done < size && (step = sqlite3_step(chunks)) == SQLITE_ROW) {
        size_t first = (size_t)sqlite3_column_int64(chunks, 0);
        const char *data = sqlite3_column_blob(chunks, 1);
        size_t end = first + (size_t)sqlite3_column_bytes(chunks, 1);
        size_t next = start + done;
        if (first > next || end <= next) {
            break;
        }
        size_t length = MIN(end - next, size - done);
        memcpy((char *)buffer + done, data + (next - first), length);
        done += length;
    }
    if (step != SQLITE_ROW && step != SQLITE_DONE) {
        txs_db_fail(db, error);
    }
    sqlite3_reset(chunks);
    return done == size || fail_removed(error);
}

GBytes *txs_blob_read(txs_blob blob, txs_control control, GError **error)
{
    if (*error != NULL || blob.id == 0 || !txs_control_reserve(control, (double)blob.size, error)) {
        return NULL;
    }
    char *data = txs_with_huge_pages(g_try_malloc(MAX(blob.size, 1)), blob.size);
    if (data == NULL) {
        txs_refuse(error, TXS_UNAVAILABLE, "The server is out of memory. Try again later.");
        return NULL;
    }
    for (size_t start = 0; start < blob.size; start += READ_BYTES) {
        if (!txs_control_check(control, error) ||
            !txs_blob_read_part(blob, start, data + start, MIN(READ_BYTES, blob.size - start),
                                error)) {
            g_free(data);
            return NULL;
        }
    }
    return g_bytes_new_take(data, blob.size);
}

#define SOME_DEAD "(SELECT id FROM blobs WHERE state = 'dead' ORDER BY id LIMIT 16)"

static bool sweep_batch(txs_store *store, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_LAZY, error);
    size_t removed =
        txs_db_run(db,
                   TXS_SQL("DELETE FROM chunks WHERE rowid IN"
                           " (SELECT rowid FROM chunks WHERE blob IN " SOME_DEAD " LIMIT 8)"),
                   error);
    removed += txs_db_run(db,
                          TXS_SQL("DELETE FROM blobs WHERE id IN " SOME_DEAD
                                  " AND NOT EXISTS (SELECT 1 FROM chunks WHERE blob = blobs.id)"),
                          error);
    return txs_store_commit(db, error) && removed > 0;
}

static bool shrink_batch(txs_store *store, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_LAZY, error);
    int64_t before = txs_db_integer(db, TXS_SQL("PRAGMA freelist_count"), error);
    txs_db_script(db, "PRAGMA incremental_vacuum(512)", error);
    int64_t after = txs_db_integer(db, TXS_SQL("PRAGMA freelist_count"), error);
    return txs_store_commit(db, error) && after > 0 && after < before;
}

void txs_blobs_sweep(txs_store *store, txs_control control, GError **error)
{
    while (txs_control_check(control, error) && sweep_batch(store, error)) {
    }
    while (txs_control_check(control, error) && shrink_batch(store, error)) {
    }
}

bool txs_blobs_await_sweep(txs_store *store)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_db) db = txs_store_reader(store, &error);
    return txs_db_integer(db, TXS_SQL("SELECT EXISTS " SOME_DEAD), &error) != 0;
}

void txs_blobs_discard_staged(txs_store *store)
{
    g_autoptr(GError) error = NULL;
    txs_store_change(store, TXS_LAZY,
                     TXS_SQL("UPDATE blobs SET state = 'dead' WHERE state = 'staged'"), &error);
    if (error != NULL) {
        g_warning("%s", error->message);
    }
}
