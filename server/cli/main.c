#include "core/base/numeric.h"
#include "core/import/sandbox.h"
#include "server/base/machine.h"
#include "server/cli/commands.h"
#include "server/cli/run.h"
#include "server/cli/task.h"
#include "server/process/processes.h"

#include <jansson.h>
#include <locale.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL for a hidden command */
} commands[] = {
    {"serve", txs_command_serve, "Serve the REST API and the front end"},
    {"run", txs_command_run, "Run one job without a server"},
    {"openapi", txs_command_openapi, "Print every job's fields and defaults, as OpenAPI"},
    {"user", txs_command_user, "Add, list and remove users, and set their passwords"},
    {"token", txs_command_token, "Create, list and revoke API tokens"},
    {"backup", txs_command_backup, "Copy the database to one file, even while it is served"},
    {"restore", txs_command_restore, "Make a new data folder from a backup"},
    {"task", txs_command_task, "Run one element of a cluster array (started by the server)"},
    {TXS_JOB_PROCESS_COMMAND, txs_command_job_process, NULL},
    {TXS_HDF5_COMMAND, txs_command_read_hdf5, NULL},
};

static void print_usage(FILE *out)
{
    fputs("Usage:\n  taxashift COMMAND [OPTION...]\n\n"
          "Finds which taxa an intervention moved, when, and in which hosts.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].summary != NULL) {
            fprintf(out, "  %-12s%s\n", commands[i].name, commands[i].summary);
        }
    }
    fputs("\nOptions:\n  -h, --help  Show this text; after a command, show its options\n"
          "  --version   Show the version\n",
          out);
}

static void prepare_process(const char *command)
{
    g_autofree char *name = g_strconcat("taxashift ", command, NULL);
    g_set_prgname(name);
    /* Only the character set: numbers are read and written the same in every locale. */
    setlocale(LC_CTYPE, "");
    txs_numeric_init();
    /* A file size limit then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    json_object_seed(0);
    txs_prepare_allocator();
    if (sodium_init() < 0) {
        g_error("libsodium cannot start.");
    }
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(first, commands[i].name) == 0) {
            prepare_process(first);
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    if (strcmp(first, "--version") == 0) {
        puts("taxashift " TXS_VERSION);
        return 0;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        print_usage(stdout);
        return 0;
    }
    if (argc > 1) {
        fprintf(stderr, "taxashift: There is no command \"%s\".\n\n", first);
    }
    print_usage(stderr);
    return TXS_EXIT_USAGE;
}
