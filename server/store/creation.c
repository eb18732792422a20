#include "server/store/creation.h"

#include <sodium.h>

char *txs_new_id(char prefix)
{
    guint64 noise = 0;
    randombytes_buf(&noise, sizeof noise);
    return g_strdup_printf("%c%014" G_GINT64_MODIFIER "x%012" G_GINT64_MODIFIER "x", prefix,
                           (guint64)g_get_real_time(), noise >> 16);
}

char *txs_creation_recall(txs_store *store, const txs_creator *creator, GError **error)
{
    if (creator->key == NULL) {
        return NULL;
    }
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    g_autoptr(json_t) earlier = txs_db_row(
        db,
        TXS_SQL("SELECT fingerprint, made FROM idempotency_keys WHERE user = ? AND key = ?",
                txs_sql_text(creator->user), txs_sql_text(creator->key)),
        error);
    if (earlier != NULL &&
        g_strcmp0(txs_json_get_text(earlier, "fingerprint"), creator->fingerprint) != 0) {
        txs_add_fault(error, TXS_FIELD("Idempotency-Key"), "key_reused",
                      "This Idempotency-Key was already used for a different request.");
        return NULL;
    }
    return g_strdup(txs_json_get_text(earlier, "made"));
}

bool txs_creation_record(txs_db *writer, const txs_creator *creator, const char *id, GError **error)
{
    if (creator->key != NULL &&
        txs_db_run(writer,
                   TXS_SQL("INSERT INTO idempotency_keys (user, key, fingerprint, made, created)"
                           " VALUES (?, ?, ?, ?, " TXS_SQL_NOW ") ON CONFLICT DO NOTHING",
                           txs_sql_text(creator->user), txs_sql_text(creator->key),
                           txs_sql_text(creator->fingerprint), txs_sql_text(id)),
                   error) == 0) {
        txs_fail(error, TXS_ERROR_CONFLICT, "Another request has used this Idempotency-Key.");
    }
    return *error == NULL;
}

void txs_creation_keys_expire(txs_store *store, GError **error)
{
    txs_store_change(
        store, TXS_LAZY,
        TXS_SQL("DELETE FROM idempotency_keys WHERE created < " TXS_SQL_TIME("'now', '-1 day'")),
        error);
}

size_t txs_stored_bytes(txs_db *db, const char *user, GError **error)
{
    return (size_t)txs_db_integer(
        db,
        TXS_SQL("SELECT (SELECT ifnull(sum(bytes), 0) FROM files WHERE owner = ?1)"
                " + (SELECT ifnull(sum(bytes), 0) FROM datasets WHERE owner = ?1)"
                " + (SELECT ifnull(sum(bytes), 0) FROM jobs WHERE owner = ?1 AND dormant = 0"
                " AND inherited = 0)",
                txs_sql_text(user)),
        error);
}

bool txs_storage_check(txs_db *db, const char *user, size_t bytes, GError **error)
{
    size_t stored = txs_stored_bytes(db, user, error);
    if (*error != NULL) {
        return false;
    }
    size_t limit = txs_store_settings(db->store)->max_storage;
    if (stored + bytes <= limit) {
        return true;
    }
    g_autofree char *needed = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *used = g_format_size_full(stored, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *allowed = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return txs_fail(error, TXS_ERROR_LIMIT,
                    "This needs %s of storage, and you already use %s of your %s. Delete datasets, "
                    "jobs or uploads that you no longer need.",
                    needed, used, allowed);
}

bool txs_storage_precheck(txs_store *store, const char *user, size_t bytes, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return txs_storage_check(db, user, bytes, error) && txs_store_check_disk(store, bytes, error);
}
