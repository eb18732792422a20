/* One SQLite connection, with its prepared statements. Rows come back as JSON objects.
 *
 * Errors are sticky: every call does nothing once *error is set, and the connection may then be
 * NULL. A transaction is thus a plain list of statements, and its commit says whether all worked.
 */
#pragma once

#include "server/base/problem.h"

#include <sqlite3.h>
#include <stdint.h>

#define TXS_BUSY_MILLISECONDS 10000

typedef struct {
    sqlite3 *handle;
    GHashTable *statements; /* by the address of their text */
    struct txs_store *store;
} txs_db;

/* `flags` and `vfs` are those of sqlite3_open_v2. */
txs_db *txs_db_open(const char *path, int flags, const char *vfs, GError **error);
void txs_db_close(txs_db *db);

/* Runs any number of statements that have no parameters. */
bool txs_db_script(txs_db *db, const char *sql, GError **error);

/* Turns the connection's last failure into an error. Returns false. */
bool txs_db_fail(txs_db *db, GError **error);

/* A parameter. Its data are borrowed. */
typedef struct {
    int type;
    const void *data;
    int64_t integer; /* or the size of a blob */
    double real;
} txs_value;

txs_value txs_sql_text(const char *text); /* NULL stays NULL */
txs_value txs_sql_integer(int64_t value);
txs_value txs_sql_size(size_t value);
txs_value txs_sql_real(double value);
txs_value txs_sql_bytes(const void *data, size_t size);

#define TXS_SQL_TIME(modifiers) "strftime('%Y-%m-%dT%H:%M:%fZ', " modifiers ")"
#define TXS_SQL_NOW TXS_SQL_TIME("'now'")

/* A statement and its parameters. The text must be a literal. */
typedef struct {
    const char *text;
    const txs_value *values; /* from 1, as SQLite counts them */
    size_t count;
} txs_sql;

#define TXS_SQL(text, ...)                                                                         \
    ((txs_sql){"" text, (const txs_value[]){{0}, __VA_ARGS__},                                     \
               sizeof((const txs_value[]){{0}, __VA_ARGS__}) / sizeof(txs_value) - 1})

/* A new list of rows. A column named `x:json` is parsed, and `x:flag` is a boolean; both are x. */
json_t *txs_db_rows(txs_db *db, txs_sql sql, GError **error);

/* The first row, or NULL, which is no error. */
json_t *txs_db_row(txs_db *db, txs_sql sql, GError **error);

/* The first column of the first row; 0 or NULL if there is none. */
int64_t txs_db_integer(txs_db *db, txs_sql sql, GError **error);
char *txs_db_text(txs_db *db, txs_sql sql, GError **error);

/* Returns the number of rows changed. */
size_t txs_db_run(txs_db *db, txs_sql sql, GError **error);

/* The statement, ready to step; the caller resets it. */
sqlite3_stmt *txs_db_bind(txs_db *db, txs_sql sql, GError **error);

/* Text to store for a JSON value, from which every number reads back exactly. */
char *txs_db_json(const json_t *value);
