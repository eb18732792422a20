#include "server/store/store.h"

#include "server/base/lock.h"
#include "server/store/access.h"
#include "server/store/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct txs_store {
    const txs_settings *settings;
    char *path;
    const char *vfs;
    int daemon_lock;
    int write_lock;
    txs_db *writer;

    pthread_mutex_t mutex;
    GQueue idle_readers;
    /* Writers are served by ticket, so that one with many transactions starves no other. */
    pthread_cond_t turn_passed;
    guint64 next_ticket;
    guint64 current_ticket;
};

static int open_in_folder(const txs_store *store, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(store->settings->data, name, NULL);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) {
        int number = errno;
        g_autofree char *what = g_strconcat("open ", path, NULL);
        txs_fail_system(error, number, what);
    }
    return file;
}

static void take_turn(txs_store *store)
{
    pthread_mutex_lock(&store->mutex);
    guint64 ticket = store->next_ticket++;
    while (store->current_ticket != ticket) {
        pthread_cond_wait(&store->turn_passed, &store->mutex);
    }
    pthread_mutex_unlock(&store->mutex);
    TEMP_FAILURE_RETRY(flock(store->write_lock, LOCK_EX));
}

static void pass_turn(txs_store *store)
{
    flock(store->write_lock, LOCK_UN);
    TXS_LOCKED(&store->mutex);
    store->current_ticket++;
    pthread_cond_broadcast(&store->turn_passed);
}

static bool claim_folder(txs_store *store, GError **error)
{
    const char *folder = store->settings->data;
    if (g_mkdir_with_parents(folder, 0700) != 0) {
        int number = errno;
        g_autofree char *what = g_strconcat("create the folder ", folder, NULL);
        return txs_fail_system(error, number, what);
    }
    store->daemon_lock = open_in_folder(store, "daemon.lock", error);
    if (store->daemon_lock < 0) {
        return false;
    }
    if (flock(store->daemon_lock, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK ? txs_fail(error, TXS_ERROR_CONFLICT,
                                               "Another taxashift is already serving %s.", folder)
                                    : txs_fail_system(error, errno, "lock the data folder");
    }
    /* SQLite would make the file readable by all; its logs copy the mode given here. */
    int database = open_in_folder(store, TXS_DATABASE_NAME, error);
    return database >= 0 && close(database) == 0;
}

static bool open_writer(txs_store *store, txs_store_role role, GError **error)
{
    store->writer = txs_db_open(store->path, SQLITE_OPEN_READWRITE, store->vfs, error);
    if (store->writer == NULL) {
        return false;
    }
    store->writer->store = store;
    int version = txs_format_check(store->writer, error);
    if (role == TXS_STORE_GUEST && version < txs_format_current()) {
        txs_fail(error, TXS_ERROR_CONFLICT,
                 "The database has an older format. Start this version's server on it first.");
    }
    if (*error == NULL && version > 0 && version < txs_format_current() &&
        !store->settings->no_upgrade_backup) {
        txs_backup_before_upgrade(store->settings->data, version, error);
    }
    if (version == 0) {
        txs_db_script(store->writer, "PRAGMA auto_vacuum = INCREMENTAL", error);
    }
    txs_db_script(store->writer,
                  "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 33554432;"
                  "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                  "PRAGMA temp_store = MEMORY",
                  error);
    return txs_format_upgrade(store->writer, version, error) &&
           txs_db_script(store->writer, "PRAGMA foreign_keys = ON", error) &&
           txs_access_install(store->writer, error) &&
           (version == txs_format_current() || txs_access_settle_jobs(store->writer, NULL, error));
}

txs_store *txs_store_open(const txs_settings *settings, txs_store_role role, GError **error)
{
    g_autoptr(txs_store) store = g_new0(txs_store, 1);
    store->settings = settings;
    store->path = g_build_filename(settings->data, TXS_DATABASE_NAME, NULL);
    store->daemon_lock = -1;
    store->write_lock = -1;
    pthread_mutex_init(&store->mutex, NULL);
    pthread_cond_init(&store->turn_passed, NULL);
    bool found =
        role == TXS_STORE_DAEMON ? claim_folder(store, error) : txs_format_find(store->path, error);
    store->write_lock = found ? open_in_folder(store, "write.lock", error) : -1;
    if (store->write_lock < 0) {
        return NULL;
    }
    take_turn(store);
    bool opened = open_writer(store, role, error);
    if (!opened && g_error_matches(*error, TXS_REFUSAL, TXS_DISK_FULL)) {
        /* This keeps the log's index in memory, where it is otherwise a file of its own. */
        store->vfs = "unix-excl";
        g_clear_error(error);
        txs_db_close(store->writer);
        opened = open_writer(store, role, error);
        g_warning("The disk is full. Until this process ends, no other can open the database.");
    }
    pass_turn(store);
    return opened ? g_steal_pointer(&store) : NULL;
}

void txs_store_close(txs_store *store)
{
    g_queue_clear_full(&store->idle_readers, (GDestroyNotify)txs_db_close);
    if (store->write_lock >= 0) {
        /* The last connection to close runs a checkpoint. */
        take_turn(store);
        txs_db_close(store->writer);
        pass_turn(store);
        close(store->write_lock);
    }
    if (store->daemon_lock >= 0) {
        close(store->daemon_lock);
    }
    pthread_cond_destroy(&store->turn_passed);
    pthread_mutex_destroy(&store->mutex);
    g_free(store->path);
    g_free(store);
}

const txs_settings *txs_store_settings(const txs_store *store)
{
    return store->settings;
}

txs_db *txs_store_reader(txs_store *store, GError **error)
{
    if (*error != NULL) {
        return NULL;
    }
    pthread_mutex_lock(&store->mutex);
    txs_db *db = g_queue_pop_head(&store->idle_readers);
    pthread_mutex_unlock(&store->mutex);
    if (db != NULL) {
        return db;
    }
    db = txs_db_open(store->path, SQLITE_OPEN_READONLY, store->vfs, error);
    if (db == NULL ||
        !txs_db_script(db, "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512", error) ||
        !txs_access_install(db, error)) {
        txs_db_close(db);
        return NULL;
    }
    db->store = store;
    return db;
}

txs_db *txs_store_writer(txs_store *store, txs_durability durability, GError **error)
{
    if (*error != NULL) {
        return NULL;
    }
    take_turn(store);
    txs_db_script(store->writer,
                  durability == TXS_DURABLE ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                                            : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
                  error);
    return store->writer;
}

bool txs_store_commit(txs_db *writer, GError **error)
{
    return txs_db_script(writer, "COMMIT", error);
}

void txs_store_release(txs_db *db)
{
    txs_store *store = db->store;
    if (!sqlite3_get_autocommit(db->handle)) {
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    }
    if (db == store->writer) {
        pass_turn(store);
    } else {
        TXS_LOCKED(&store->mutex);
        g_queue_push_head(&store->idle_readers, db);
    }
}

size_t txs_store_change(txs_store *store, txs_durability durability, txs_sql sql, GError **error)
{
    g_autoptr(txs_db) db = txs_store_writer(store, durability, error);
    size_t changed = txs_db_run(db, sql, error);
    return txs_store_commit(db, error) ? changed : 0;
}

bool txs_store_empty_log(txs_store *store)
{
    take_turn(store);
    sqlite3 *handle = store->writer->handle;
    /* A backup reads for minutes, and all writers would wait with us. */
    sqlite3_busy_timeout(handle, 20);
    int outcome = sqlite3_wal_checkpoint_v2(handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(handle, TXS_BUSY_MILLISECONDS);
    pass_turn(store);
    return outcome == SQLITE_OK;
}

size_t txs_store_free_disk(txs_store *store)
{
    struct statvfs disk;
    return fstatvfs(store->write_lock, &disk) == 0 ? disk.f_bavail * disk.f_frsize : SIZE_MAX;
}

bool txs_store_check_disk(txs_store *store, size_t bytes, GError **error)
{
    return *error == NULL &&
           (txs_store_free_disk(store) >= bytes + store->settings->min_free_disk ||
            txs_refuse_full_disk(error));
}
