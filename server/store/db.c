#include "server/store/db.h"

#include <errno.h>
#include <string.h>

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

txs_db *txs_db_open(const char *path, int flags, const char *vfs, GError **error)
{
    if (*error != NULL) {
        return NULL;
    }
    txs_db *db = g_new0(txs_db, 1);
    db->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    if (sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, vfs) != SQLITE_OK) {
        txs_fail(error, TXS_ERROR_INTERNAL, "Cannot open %s: %s.", path,
                 sqlite3_errmsg(db->handle));
        txs_db_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db->handle, TXS_BUSY_MILLISECONDS);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    return db;
}

void txs_db_close(txs_db *db)
{
    if (db != NULL) {
        g_hash_table_unref(db->statements);
        sqlite3_close(db->handle);
        g_free(db);
    }
}

bool txs_db_fail(txs_db *db, GError **error)
{
    /* SQLite reports a quota or a file size limit as a plain I/O error, and does not keep the
     * errno of a failed commit. */
    int number = errno;
    int code = sqlite3_errcode(db->handle);
    if (code == SQLITE_FULL ||
        (code == SQLITE_IOERR && (number == ENOSPC || number == EDQUOT || number == EFBIG))) {
        return txs_refuse_full_disk(error);
    }
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return txs_fail(error, damaged ? TXS_ERROR_CORRUPT : TXS_ERROR_INTERNAL,
                    "The database failed: %s.", sqlite3_errmsg(db->handle));
}

bool txs_db_script(txs_db *db, const char *sql, GError **error)
{
    return *error == NULL &&
           (sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK || txs_db_fail(db, error));
}

txs_value txs_sql_text(const char *text)
{
    return (txs_value){.type = SQLITE_TEXT, .data = text};
}

txs_value txs_sql_integer(int64_t value)
{
    return (txs_value){.type = SQLITE_INTEGER, .integer = value};
}

txs_value txs_sql_size(size_t value)
{
    return txs_sql_integer((int64_t)value);
}

txs_value txs_sql_real(double value)
{
    return (txs_value){.type = SQLITE_FLOAT, .real = value};
}

txs_value txs_sql_bytes(const void *data, size_t size)
{
    return (txs_value){.type = SQLITE_BLOB, .data = data, .integer = (int64_t)size};
}

static int bind_value(sqlite3_stmt *statement, int index, txs_value value)
{
    switch (value.type) {
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, value.data, -1, SQLITE_STATIC);
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value.integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value.real);
    default:
        return sqlite3_bind_blob64(statement, index, value.data, (sqlite3_uint64)value.integer,
                                   SQLITE_STATIC);
    }
}

sqlite3_stmt *txs_db_bind(txs_db *db, txs_sql sql, GError **error)
{
    if (*error != NULL) {
        return NULL;
    }
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql.text);
    if (statement == NULL) {
        if (sqlite3_prepare_v3(db->handle, sql.text, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                               NULL) != SQLITE_OK) {
            txs_db_fail(db, error);
            return NULL;
        }
        g_hash_table_insert(db->statements, (void *)sql.text, statement);
    }
    g_assert((size_t)sqlite3_bind_parameter_count(statement) == sql.count);
    for (size_t i = 1; i <= sql.count; i++) {
        if (bind_value(statement, (int)i, sql.values[i]) != SQLITE_OK) {
            txs_db_fail(db, error);
            return NULL;
        }
    }
    return statement;
}

static json_t *column_value(sqlite3_stmt *statement, int column, const char *conversion)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER: {
        int64_t value = sqlite3_column_int64(statement, column);
        return strcmp(conversion, ":flag") == 0 ? json_boolean(value) : json_integer(value);
    }
    case SQLITE_FLOAT:
        return txs_json_number(sqlite3_column_double(statement, column));
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        return strcmp(conversion, ":json") == 0 ? json_loads(text, 0, NULL) : json_string(text);
    }
    default:
        return json_null();
    }
}

static json_t *read_row(sqlite3_stmt *statement, GError **error)
{
    json_t *row = json_object();
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        size_t length = strcspn(name, ":");
        if (json_object_setn_new(row, name, length, column_value(statement, i, name + length))) {
            txs_fail(error, TXS_ERROR_CORRUPT, "A stored %.*s is damaged.", (int)length, name);
        }
    }
    return row;
}

json_t *txs_db_rows(txs_db *db, txs_sql sql, GError **error)
{
    sqlite3_stmt *statement = txs_db_bind(db, sql, error);
    if (statement == NULL) {
        return NULL;
    }
    g_autoptr(json_t) rows = json_array();
    int step = SQLITE_DONE;
    while ((step = sqlite3_step(statement)) == SQLITE_ROW) {
        json_array_append_new(rows, read_row(statement, error));
    }
    if (step != SQLITE_DONE) {
        txs_db_fail(db, error);
    }
    sqlite3_reset(statement);
    return *error == NULL ? g_steal_pointer(&rows) : NULL;
}

json_t *txs_db_row(txs_db *db, txs_sql sql, GError **error)
{
    g_autoptr(json_t) rows = txs_db_rows(db, sql, error);
    return json_incref(json_array_get(rows, 0));
}

int64_t txs_db_integer(txs_db *db, txs_sql sql, GError **error)
{
    g_autoptr(json_t) row = txs_db_row(db, sql, error);
    return json_integer_value(json_object_iter_value(json_object_iter(row)));
}

char *txs_db_text(txs_db *db, txs_sql sql, GError **error)
{
    g_autoptr(json_t) row = txs_db_row(db, sql, error);
    return g_strdup(json_string_value(json_object_iter_value(json_object_iter(row))));
}

size_t txs_db_run(txs_db *db, txs_sql sql, GError **error)
{
    g_autoptr(json_t) rows = txs_db_rows(db, sql, error);
    return rows != NULL ? (size_t)sqlite3_changes64(db->handle) : 0;
}

char *txs_db_json(const json_t *value)
{
    /* Fifteen digits print 0.1 as it was typed, but do not hold every double. GLib frees with
     * free(), as jansson's text needs. */
    g_autofree char *brief = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));
    g_autoptr(json_t) read_back = json_loads(brief, 0, NULL);
    return json_equal(value, read_back) ? g_steal_pointer(&brief) : json_dumps(value, JSON_COMPACT);
}
