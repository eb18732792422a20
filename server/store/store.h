/* The store: everything that users keep, in one SQLite file of the data folder.
 *
 * - A function that adds or removes something has it on disk when it returns.
 * - Readers never wait. Writers take turns, also across processes, because SQLite before 3.51.3
 *   can damage a WAL file when one connection writes while another checkpoints.
 * - No transaction is long: see blobs.h.
 *
 * All functions are thread-safe. Like those of db.h, they do nothing once *error is set. */
#pragma once

#include "server/base/settings.h"
#include "server/store/migrate.h"

#define TXS_ADMIN_TOKEN_NAME "admin.token"

typedef struct txs_store txs_store;

typedef enum {
    /* Creates or upgrades the database, and keeps any other daemon out. */
    TXS_STORE_DAEMON,
    /* For a command, whether a daemon runs or not. The database must exist and be current. */
    TXS_STORE_GUEST,
} txs_store_role;

/* Borrows the settings. */
txs_store *txs_store_open(const txs_settings *settings, txs_store_role role, GError **error);
void txs_store_close(txs_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_store, txs_store_close)

const txs_settings *txs_store_settings(const txs_store *store);

typedef enum {
    TXS_DURABLE, /* survives a power cut */
    TXS_LAZY,    /* survives a crash, and is durable from the next durable commit */
} txs_durability;

/* Lends a connection, to be held in a g_autoptr. The writer comes with a transaction begun, which
 * is rolled back unless it is committed. */
txs_db *txs_store_reader(txs_store *store, GError **error);
txs_db *txs_store_writer(txs_store *store, txs_durability durability, GError **error);
bool txs_store_commit(txs_db *writer, GError **error);
void txs_store_release(txs_db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_db, txs_store_release)

/* Runs one statement as a transaction. Returns the number of rows changed. */
size_t txs_store_change(txs_store *store, txs_durability durability, txs_sql sql, GError **error);

/* Empties the write-ahead log, with the old pages in it. False if a reader was in the way. */
bool txs_store_empty_log(txs_store *store);

/* Refuses to take `bytes` more of the disk if less than --min-free-disk would be left. */
bool txs_store_check_disk(txs_store *store, size_t bytes, GError **error);
size_t txs_store_free_disk(txs_store *store);
