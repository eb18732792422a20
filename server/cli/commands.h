/* The commands. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include "core/base/control.h"
#include "server/base/settings.h"

enum {
    TXS_EXIT_USAGE = 2
};

int txs_command_serve(int argc, char **argv);
int txs_command_job_process(int argc, char **argv);
int txs_command_openapi(int argc, char **argv);
int txs_command_user(int argc, char **argv);
int txs_command_token(int argc, char **argv);
int txs_command_backup(int argc, char **argv);
int txs_command_restore(int argc, char **argv);

/* Prints the error, if there is one. Returns `status` then, and otherwise 0. */
int txs_command_exit(const GError *error, int status);

/* From now on, SIGTERM, SIGINT and SIGHUP only cancel the returned control. */
txs_control txs_command_until_signal(void);

/* What --help shows of a command. `options` may be NULL. */
typedef struct {
    const char *arguments;
    const char *summary;
    const GOptionEntry *options;
    txs_settings_scope scope;
} txs_usage;

/* Parses the options, and leaves the command's name and its other arguments in argv. */
bool txs_command_parse(const txs_usage *usage, txs_settings *settings, int *argc, char ***argv,
                       GError **error);
