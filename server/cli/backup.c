/* `taxashift backup` and `taxashift restore`. */
#include "server/store/backup.h"
#include "server/cli/commands.h"

static bool parse(const char *summary, txs_settings *settings, int argc, char **argv,
                  GError **error)
{
    const txs_usage usage = {"FILE", summary, NULL, TXS_SETTINGS_DATA};
    return txs_command_parse(&usage, settings, &argc, &argv, error) &&
           (argc == 2 ||
            txs_fail(error, TXS_ERROR_INVALID, "Usage: taxashift %s --data DIR FILE", argv[0]));
}

int txs_command_backup(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_settings) settings = {0};
    if (!parse("Writes everything that users stored to FILE, which must not exist, and checks the\n"
               "copy. A server may be running.",
               &settings, argc, argv, &error)) {
        return txs_command_exit(error, TXS_EXIT_USAGE);
    }
    txs_backup_write(settings.data, argv[1], txs_command_until_signal(), &error);
    return txs_command_exit(error, 1);
}

int txs_command_restore(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_settings) settings = {0};
    if (!parse("Checks the backup FILE, and copies it into a data folder that has no database.\n"
               "Passwords and tokens work as they did when it was made.",
               &settings, argc, argv, &error)) {
        return txs_command_exit(error, TXS_EXIT_USAGE);
    }
    txs_backup_restore(argv[1], settings.data, txs_command_until_signal(), &error);
    return txs_command_exit(error, 1);
}
