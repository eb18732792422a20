#include "server/store/users.h"

#include "server/store/access.h"
#include "server/store/tokens.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define USER_COLUMNS "name, admin AS 'admin:flag', created"
#define SELECT_USERS "SELECT " USER_COLUMNS " FROM users"

/* The same password, however a keyboard composed its accents. */
static char *normalised(const char *password)
{
    return g_utf8_normalize(password, -1, G_NORMALIZE_NFC);
}

static char *hash_password(const char *password, GError **error)
{
    g_autofree char *text = normalised(password);
    char hash[crypto_pwhash_STRBYTES];
    if (crypto_pwhash_str_alg(hash, text, strlen(text), crypto_pwhash_OPSLIMIT_INTERACTIVE,
                              crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13)) {
        txs_refuse(error, TXS_UNAVAILABLE, "The server is out of memory. Try again later.");
        return NULL;
    }
    return g_strdup(hash);
}

static void insert_user(txs_db *writer, const char *id, const char *name, const char *hash,
                        bool admin, GError **error)
{
    if (txs_db_run(writer,
                   TXS_SQL("INSERT INTO users (id, name, password_hash, admin, created)"
                           " VALUES (?, ?, ?, ?, " TXS_SQL_NOW ") ON CONFLICT DO NOTHING",
                           txs_sql_text(id), txs_sql_text(name), txs_sql_text(hash),
                           txs_sql_integer(admin)),
                   error) == 0) {
        txs_fail(error, TXS_ERROR_CONFLICT, "There is already a user named \"%s\".", name);
    }
}

char *txs_user_add(txs_store *store, const txs_creator *creator, const json_t *request,
                   GError **error)
{
    const char *name = txs_json_get_text(request, "name");
    const char *password = txs_json_get_text(request, "password");
    if (!g_ascii_isalnum(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-@")] != '\0') {
        txs_add_fault(error, TXS_FIELD("name"), "invalid_value",
                      "A user's name starts with a letter or digit, and has only a to z, A to Z, "
                      "digits and . _ - @.");
        return NULL;
    }
    g_autofree char *hash = password != NULL ? hash_password(password, error) : NULL;
    g_autofree char *id = txs_new_id('u');
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    txs_creation_record(db, creator, id, error);
    insert_user(db, id, name, hash, json_is_true(json_object_get(request, "admin")), error);
    return txs_store_commit(db, error) ? g_steal_pointer(&id) : NULL;
}

char *txs_user_find(txs_store *store, const char *name, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    char *id =
        txs_db_text(db, TXS_SQL("SELECT id FROM users WHERE name = ?", txs_sql_text(name)), error);
    if (id == NULL) {
        txs_fail(error, TXS_ERROR_NOT_FOUND, "There is no user named \"%.64s\".", name);
    }
    return id;
}

json_t *txs_user_get(txs_store *store, const char *id, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    json_t *user = txs_db_row(db, TXS_SQL(SELECT_USERS " WHERE id = ?", txs_sql_text(id)), error);
    if (user == NULL) {
        txs_fail(error, TXS_ERROR_NOT_FOUND, "That user has been removed.");
    }
    return user;
}

json_t *txs_user_list(txs_store *store, bool with_owns, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    if (!with_owns) {
        return txs_db_rows(db, TXS_SQL(SELECT_USERS " ORDER BY name"), error);
    }
    /* Jobs on a dataset follow it, so only those without one are counted. */
    return txs_db_rows(
        db,
        TXS_SQL("SELECT " USER_COLUMNS ", json_object("
                "'datasets', (SELECT count(DISTINCT family) FROM datasets WHERE owner = u.id),"
                " 'files', (SELECT count(*) FROM files WHERE owner = u.id),"
                " 'jobs', (SELECT count(*) FROM jobs WHERE owner = u.id AND dataset IS NULL)"
                ") AS 'owns:json' FROM users u ORDER BY name"),
        error);
}

bool txs_user_set_password(txs_store *store, const char *id, const char *password,
                           const char *spared, GError **error)
{
    g_autofree char *hash = hash_password(password, error);
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    txs_db_run(db,
               TXS_SQL("UPDATE users SET password_hash = ? WHERE id = ?", txs_sql_text(hash),
                       txs_sql_text(id)),
               error);
    txs_db_run(db,
               TXS_SQL("DELETE FROM tokens WHERE user = ? AND expires IS NOT NULL AND id IS NOT ?",
                       txs_sql_text(id), txs_sql_text(spared)),
               error);
    return txs_store_commit(db, error);
}

static json_t *read_credentials(txs_store *store, const char *name, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return txs_db_row(
        db, TXS_SQL("SELECT id, password_hash FROM users WHERE name = ?", txs_sql_text(name)),
        error);
}

char *txs_user_account(txs_store *store, const char *name, GError **error)
{
    g_autoptr(json_t) user = read_credentials(store, name, error);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strconcat(lower, "\n", txs_json_get_text(user, "password_hash"), NULL);
}

char *txs_user_verify(txs_store *store, const char *name, const char *password, GError **error)
{
    g_autoptr(json_t) user = read_credentials(store, name, error);
    const char *hash = txs_json_get_text(user, "password_hash");
    if (hash == NULL) {
        g_free(hash_password(password, error));
        return NULL;
    }
    g_autofree char *text = normalised(password);
    return crypto_pwhash_str_verify(hash, text, strlen(text)) == 0
               ? g_strdup(txs_json_get_text(user, "id"))
               : NULL;
}

static void bequeath(txs_db *writer, const char *id, const char *heir, GError **error)
{
    txs_value from = txs_sql_text(id);
    txs_value to = txs_sql_text(heir);
    txs_db_run(writer, TXS_SQL("UPDATE files SET owner = ? WHERE owner = ?", to, from), error);
    txs_db_run(writer, TXS_SQL("UPDATE datasets SET owner = ? WHERE owner = ?", to, from), error);
    txs_db_run(writer, TXS_SQL("UPDATE jobs SET owner = ? WHERE owner = ?", to, from), error);
    txs_db_run(writer,
               TXS_SQL("DELETE FROM shares WHERE user = ?1 AND dataset IN (SELECT id FROM datasets "
                       "WHERE owner = ?1)",
                       to),
               error);
}

bool txs_user_remove(txs_store *store, const char *name, const char *heir_name, GError **error)
{
    g_autofree char *id = txs_user_find(store, name, error);
    g_autofree char *heir = heir_name != NULL ? txs_user_find(store, heir_name, error) : NULL;
    txs_value user = txs_sql_text(id);
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    if (txs_db_integer(db, TXS_SQL("SELECT count(*) FROM users WHERE admin AND id <> ?", user),
                       error) == 0) {
        return txs_fail(error, TXS_ERROR_CONFLICT, "The last administrator cannot be removed.");
    }
    /* An heir need not see the datasets of others on which this user ran jobs. */
    txs_db_run(db,
               TXS_SQL("UPDATE jobs SET owner = d.owner, inherited = 1 FROM datasets d"
                       " WHERE d.id = jobs.dataset AND jobs.owner = ?1 AND d.owner <> ?1",
                       user),
               error);
    if (heir != NULL) {
        bequeath(db, id, heir, error);
    }
    if (txs_stored_bytes(db, id, error) > 0) {
        return txs_fail(error, TXS_ERROR_CONFLICT,
                        "This user owns datasets, files or jobs. Name another user as the heir.");
    }
    txs_db_run(db, TXS_SQL("DELETE FROM users WHERE id = ?", user), error);
    txs_access_settle_jobs(db, NULL, error);
    return txs_store_commit(db, error);
}

bool txs_users_bootstrap(txs_store *store, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, TXS_DURABLE, error);
    if (txs_db_integer(db, TXS_SQL("SELECT count(*) FROM users"), error) > 0) {
        return true;
    }
    g_autofree char *id = txs_new_id('u');
    insert_user(db, id, "admin", NULL, true, error);
    g_autoptr(json_t) token = txs_token_insert(db, id, TXS_ADMIN_TOKEN_NAME, false, 0, error);
    if (token == NULL) {
        return false;
    }
    /* The file comes first: after a crash in between, the next start does both again. */
    g_autofree char *path =
        g_build_filename(txs_store_settings(store)->data, TXS_ADMIN_TOKEN_NAME, NULL);
    g_autofree char *line = g_strconcat(txs_json_get_text(token, "token"), "\n", NULL);
    remove(path); /* an older file would lend its mode */
    return g_file_set_contents_full(path, line, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error) &&
           txs_store_commit(db, error);
}
