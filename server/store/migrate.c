#include "server/store/migrate.h"

#include "server/migration_resources.h"

#include <errno.h>
#include <unistd.h>

/* "TXSH", in the header of the file. */
#define APPLICATION_ID 0x54585348

static char **list_migrations(void)
{
    return g_resource_enumerate_children(txs_migrations_get_resource(), "/migrations", 0, NULL);
}

int txs_format_current(void)
{
    g_auto(GStrv) names = list_migrations();
    return (int)g_strv_length(names);
}

bool txs_format_find(const char *path, GError **error)
{
    return access(path, R_OK) == 0 ||
           txs_fail(error, TXS_ERROR_NOT_FOUND,
                    "Cannot read %s: %s. Name a folder that `taxashift serve` has used, and run as "
                    "the user who owns it.",
                    path, g_strerror(errno));
}

int txs_format_check(txs_db *db, GError **error)
{
    int64_t tables = txs_db_integer(db, TXS_SQL("SELECT count(*) FROM sqlite_schema"), error);
    int64_t application = txs_db_integer(db, TXS_SQL("PRAGMA application_id"), error);
    int format = (int)txs_db_integer(db, TXS_SQL("PRAGMA user_version"), error);
    if (application != APPLICATION_ID && (tables > 0 || format != 0)) {
        txs_fail(error, TXS_ERROR_CORRUPT, "This is not a taxashift database.");
    } else if (format > txs_format_current()) {
        txs_fail(error, TXS_ERROR_CORRUPT,
                 "The database was written by a newer version of taxashift: its format is %d, and "
                 "this version reads up to %d. It was left untouched.",
                 format, txs_format_current());
    }
    return format;
}

static GBytes *read_migration(int number, GError **error)
{
    g_auto(GStrv) names = list_migrations();
    size_t i = 0;
    while (names[i] != NULL && g_ascii_strtoll(names[i], NULL, 10) != number) {
        i++;
    }
    g_assert(names[i] != NULL);
    g_autofree char *path = g_strconcat("/migrations/", names[i], NULL);
    return g_resource_lookup_data(txs_migrations_get_resource(), path, 0, error);
}

bool txs_format_upgrade(txs_db *db, int format, GError **error)
{
    for (int next = format + 1; next <= txs_format_current() && *error == NULL; next++) {
        g_autoptr(GBytes) migration = read_migration(next, error);
        /* A resource's data end with a zero byte. */
        g_autofree char *script = g_strdup_printf(
            "BEGIN IMMEDIATE;\n%s\nPRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
            (const char *)g_bytes_get_data(migration, NULL), APPLICATION_ID, next);
        txs_db_script(db, script, error);
    }
    return *error == NULL;
}
