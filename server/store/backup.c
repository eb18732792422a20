#include "server/store/backup.h"

#include "server/store/migrate.h"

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

static int is_cancelled(void *control)
{
    g_autoptr(GError) error = NULL;
    return !txs_control_check(*(const txs_control *)control, &error);
}

static txs_db *open_to_read(const char *path, txs_control *control, GError **error)
{
    const int steps_between_checks = 100;
    txs_db *db = txs_db_open(path, SQLITE_OPEN_READONLY, NULL, error);
    if (db != NULL) {
        sqlite3_progress_handler(db->handle, steps_between_checks, is_cancelled, control);
    }
    return db;
}

static bool check_integrity(const char *path, txs_control control, GError **error)
{
    txs_db *db = open_to_read(path, &control, error);
    g_autofree char *verdict = txs_db_text(db, TXS_SQL("PRAGMA integrity_check(1)"), error);
    txs_db_close(db);
    return g_strcmp0(verdict, "ok") == 0 ||
           txs_fail(error, TXS_ERROR_CORRUPT, "The database is damaged: %s", verdict);
}

/* A connection that cannot write never checkpoints, so it needs no turn among the writers. */
static bool copy_into(const char *source, const char *empty_file, txs_control control,
                      GError **error)
{
    txs_db *db = open_to_read(source, &control, error);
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

static bool copy_database(const char *source, const char *target, txs_control control,
                          GError **error)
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
    bool copied = copy_into(source, partial, control, error) &&
                  check_integrity(partial, control, error) && sync_path(partial, error) &&
                  refuse_existing(target, error) &&
                  (g_rename(partial, target) == 0 || fail_on(target, error));
    g_autofree char *journal = g_strconcat(partial, "-journal", NULL);
    g_unlink(journal);
    g_unlink(partial);
    if (!copied && is_cancelled(&control)) {
        g_clear_error(error);
        txs_fail(error, TXS_ERROR_CANCELLED, "Stopped. No copy was made.");
    }
    return copied && sync_path(folder, error);
}

bool txs_backup_write(const char *folder, const char *backup, txs_control control, GError **error)
{
    g_autofree char *database = g_build_filename(folder, TXS_DATABASE_NAME, NULL);
    return txs_format_find(database, error) && copy_database(database, backup, control, error);
}

bool txs_backup_before_upgrade(const char *folder, int format, GError **error)
{
    g_autofree char *backup =
        g_strdup_printf("%s/before-upgrade-from-format-%d.db", folder, format);
    /* One that is there is of an upgrade that failed or was undone, so the database is newer. */
    g_autofree char *fresh = g_strconcat(backup, ".new", NULL);
    g_unlink(fresh);
    if (!txs_backup_write(folder, fresh, (txs_control){0}, error) ||
        !(g_rename(fresh, backup) == 0 || fail_on(backup, error)) || !sync_path(folder, error)) {
        g_prefix_error(error,
                       "The database was not upgraded, since it could not be backed up first. "
                       "Mend that, or make a backup elsewhere and give --no-upgrade-backup. ");
        return false;
    }
    g_message(
        "The database as it was before the upgrade is in %s. Delete that file once all is well: "
        "it keeps whatever users delete from now on.",
        backup);
    return true;
}

bool txs_backup_restore(const char *backup, const char *folder, txs_control control, GError **error)
{
    g_autofree char *database = g_build_filename(folder, TXS_DATABASE_NAME, NULL);
    /* SQLite would play the log of an earlier database into the restored one. */
    g_autofree char *log = g_strconcat(database, "-wal", NULL);
    return refuse_existing(database, error) && refuse_existing(log, error) &&
           (g_mkdir_with_parents(folder, 0700) == 0 || fail_on(folder, error)) &&
           copy_database(backup, database, control, error);
}
