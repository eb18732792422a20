#include "server/store/backup.h"

#include "server/store/migrate.h"
#include "server/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static bool fail_on(const char *path, GError **error)
{
    return txs_fail(error, TXS_ERROR_INTERNAL, "Cannot write %s: %s.", path, g_strerror(errno));
}

static bool refuse_existing(const char *path, GError **error)
{
    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           txs_fail(error, TXS_ERROR_CONFLICT, "%s already exists, and is never overwritten.",
                    path);
}

static bool sync_path(const char *path, GError **error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (file >= 0 && fsync(file) == 0) || fail_on(path, error);
    if (file >= 0) {
        close(file);
    }
    return synced;
}

static bool check_integrity(const char *path, GError **error)
{
    txs_db *db = txs_db_open(path, SQLITE_OPEN_READONLY, error);
    g_autofree char *verdict = txs_db_text(db, TXS_SQL("PRAGMA integrity_check(1)"), error);
    txs_db_close(db);
    return g_strcmp0(verdict, "ok") == 0 ||
           txs_fail(error, TXS_ERROR_CORRUPT, "The database is damaged: %s", verdict);
}

/* A connection that cannot write never checkpoints, so it needs no turn among the writers. */
static bool copy_into(const char *source, const char *empty_file, GError **error)
{
    txs_db *db = txs_db_open(source, SQLITE_OPEN_READONLY, error);
    if (txs_format_check(db, error) == 0) {
        txs_fail(error, TXS_ERROR_CORRUPT, "%s holds no taxashift database.", source);
    }
    txs_db_run(db, TXS_SQL("VACUUM INTO ?", txs_sql_text(empty_file)), error);
    txs_db_close(db);
    if (g_error_matches(*error, TXS_REFUSAL, TXS_DISK_FULL)) {
        g_clear_error(error);
        txs_fail(error, TXS_ERROR_LIMIT, "The disk has no room for the copy.");
    }
    return *error == NULL;
}

static bool copy_database(const char *source, const char *target, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *partial = g_strconcat(target, ".partial-XXXXXX", NULL);
    if (!refuse_existing(target, error)) {
        return false;
    }
    int file = g_mkstemp_full(partial, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0) {
        return fail_on(target, error);
    }
    close(file);
    bool copied = copy_into(source, partial, error) && check_integrity(partial, error) &&
                  sync_path(partial, error) && refuse_existing(target, error) &&
                  (g_rename(partial, target) == 0 || fail_on(target, error));
    g_unlink(partial);
    return copied && sync_path(folder, error);
}

bool txs_backup_write(const char *folder, const char *backup, GError **error)
{
    g_autofree char *database = g_build_filename(folder, TXS_DATABASE_NAME, NULL);
    return txs_format_find(database, error) && copy_database(database, backup, error);
}

bool txs_backup_restore(const char *backup, const char *folder, GError **error)
{
    g_autofree char *database = g_build_filename(folder, TXS_DATABASE_NAME, NULL);
    /* SQLite would play the log of an earlier database into the restored one. */
    g_autofree char *log = g_strconcat(database, "-wal", NULL);
    return refuse_existing(database, error) && refuse_existing(log, error) &&
           (g_mkdir_with_parents(folder, 0700) == 0 || fail_on(folder, error)) &&
           copy_database(backup, database, error);
}
