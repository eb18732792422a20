#include "server/store/tokens.h"

#include <sodium.h>

/* Of each kind, per user. */
#define MAX_TOKENS 100

#define SELECT_TOKENS                                                                              \
    "SELECT t.id, t.name, u.name AS user, t.read_only AS 'read_only:flag', t.created, t.expires"   \
    " FROM tokens t JOIN users u ON u.id = t.user"

static char *new_secret(void)
{
    unsigned char noise[24];
    char hex[2 * sizeof noise + 1];
    randombytes_buf(noise, sizeof noise);
    return g_strconcat("txs_", sodium_bin2hex(hex, sizeof hex, noise, sizeof noise), NULL);
}

/* A secret is random, so a fast hash without salt is enough. */
static char *hash_secret(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

static bool flag(const json_t *row, const char *name)
{
    return json_is_true(json_object_get(row, name));
}

bool txs_token_authenticate(txs_store *store, const char *secret, txs_caller *caller,
                            GError **error)
{
    g_autofree char *hash = hash_secret(secret);
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    json_t *row = txs_db_row(
        db,
        TXS_SQL("SELECT u.id AS user, u.name, t.id AS token, u.admin AS 'admin:flag',"
                " u.password_hash IS NOT NULL AS 'has_password:flag',"
                " t.read_only AS 'read_only:flag', t.expires IS NOT NULL AS 'signed_in:flag'"
                " FROM tokens t JOIN users u ON u.id = t.user"
                " WHERE t.secret_hash = ? AND (t.expires IS NULL OR t.expires > " TXS_SQL_NOW ")",
                txs_sql_text(hash)),
        error);
    *caller = (txs_caller){
        .row = row,
        .user = txs_json_get_text(row, "user"),
        .name = txs_json_get_text(row, "name"),
        .token = txs_json_get_text(row, "token"),
        .admin = flag(row, "admin"),
        .has_password = flag(row, "has_password"),
        .read_only = flag(row, "read_only"),
        .signed_in = flag(row, "signed_in"),
    };
    return row != NULL || txs_refuse(error, TXS_UNAUTHORIZED,
                                     "This token is unknown, was revoked or has expired.");
}

void txs_caller_clear(txs_caller *caller)
{
    json_decref(caller->row);
    *caller = (txs_caller){0};
}

static bool fail_missing(const char *id, GError **error)
{
    return txs_fail(error, TXS_ERROR_NOT_FOUND, "There is no token with the id \"%.27s\".", id);
}

static json_t *with_secret(txs_db *db, const char *id, const char *secret, GError **error)
{
    json_t *token =
        txs_db_row(db, TXS_SQL(SELECT_TOKENS " WHERE t.id = ?", txs_sql_text(id)), error);
    if (token == NULL) {
        fail_missing(id, error);
        return NULL;
    }
    json_object_set_new(token, "token", json_string(secret));
    return token;
}

json_t *txs_token_insert(txs_db *writer, const char *user, const char *name, bool read_only,
                         size_t lifetime, GError **error)
{
    g_autofree char *id = txs_new_id('t');
    g_autofree char *secret = new_secret();
    g_autofree char *hash = hash_secret(secret);
    txs_db_run(
        writer,
        TXS_SQL("INSERT INTO tokens (id, user, name, secret_hash, read_only, created, expires)"
                " VALUES (?, ?, ?, ?, ?, " TXS_SQL_NOW
                ", " TXS_SQL_TIME("'now', nullif(?, 0) || ' seconds'") ")",
                txs_sql_text(id), txs_sql_text(user), txs_sql_text(name), txs_sql_text(hash),
                txs_sql_integer(read_only), txs_sql_size(lifetime)),
        error);
    return with_secret(writer, id, secret, error);
}

json_t *txs_token_add(txs_store *store, const txs_creator *creator, const char *user,
                      const json_t *request, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    if (txs_db_integer(db,
                       TXS_SQL("SELECT count(*) FROM tokens WHERE user = ? AND expires IS NULL",
                               txs_sql_text(user)),
                       error) >= MAX_TOKENS) {
        txs_fail(error, TXS_ERROR_CONFLICT, "A user can have %d named tokens. Revoke one first.",
                 MAX_TOKENS);
    }
    g_autoptr(json_t) token = txs_token_insert(db, user, txs_json_get_text(request, "name"),
                                               flag(request, "read_only"), 0, error);
    txs_creation_record(db, creator, txs_json_get_text(token, "id"), error);
    return txs_store_commit(db, error) ? g_steal_pointer(&token) : NULL;
}

json_t *txs_token_sign_in(txs_store *store, const char *user, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    g_autoptr(json_t) token = txs_token_insert(db, user, "sign-in", false,
                                               txs_store_settings(store)->session_lifetime, error);
    txs_db_run(db,
               TXS_SQL("DELETE FROM tokens WHERE id IN (SELECT id FROM tokens WHERE user = ?"
                       " AND expires IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?)",
                       txs_sql_text(user), txs_sql_integer(MAX_TOKENS)),
               error);
    return txs_store_commit(db, error) ? g_steal_pointer(&token) : NULL;
}

json_t *txs_token_reissue(txs_store *store, const char *id, GError **error)
{
    g_autofree char *secret = new_secret();
    g_autofree char *hash = hash_secret(secret);
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    txs_db_run(db,
               TXS_SQL("UPDATE tokens SET secret_hash = ? WHERE id = ?", txs_sql_text(hash),
                       txs_sql_text(id)),
               error);
    g_autoptr(json_t) token = with_secret(db, id, secret, error);
    return txs_store_commit(db, error) ? g_steal_pointer(&token) : NULL;
}

json_t *txs_token_list(txs_store *store, const char *user, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return txs_db_rows(db,
                       TXS_SQL(SELECT_TOKENS " WHERE t.user = ifnull(?, t.user)"
                                             " AND t.expires IS NULL ORDER BY t.id",
                               txs_sql_text(user)),
                       error);
}

bool txs_token_revoke(txs_store *store, const char *id, const char *user, GError **error)
{
    return txs_store_change(store, TXS_DURABLE,
                            TXS_SQL("DELETE FROM tokens WHERE id = ? AND user = ifnull(?, user)",
                                    txs_sql_text(id), txs_sql_text(user)),
                            error) > 0 ||
           fail_missing(id, error);
}

void txs_tokens_expire(txs_store *store, GError **error)
{
    txs_store_change(store, TXS_LAZY, TXS_SQL("DELETE FROM tokens WHERE expires <= " TXS_SQL_NOW),
                     error);
}
