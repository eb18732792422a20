/* Runs a parser that we do not trust in a child process, which can open no file or socket and has
 * capped memory, processor time and output.
 *
 * The child is this same program, started afresh from /proc/self/exe with a subcommand, so it
 * inherits no lock from a threaded parent. The program must not ignore SIGCHLD, or wait for
 * children that it did not start. */
#pragma once

#include "core/import/upload.h"

typedef struct {
    size_t bytes; /* of memory beyond the program's own, and of output */
    unsigned seconds;
} txs_sandbox_limits;

/* Returns what the subcommand made of the input. `file` is for messages. */
GBytes *txs_sandbox_run(const char *command, GBytes *input, txs_sandbox_limits limits,
                        const char *file, txs_control control, GError **error);

typedef GBytes *txs_sandboxed_parser(GBytes *input, txs_sandbox_limits limits);

/* The body of such a subcommand, whose name is argv[0]. Confines itself, runs `parse` and exits. */
G_NORETURN void txs_sandbox_serve(int argc, char **argv, txs_sandboxed_parser *parse);

/* A program that imports BIOM 2 files must answer this subcommand with this function. */
#define TXS_HDF5_COMMAND "read-hdf5"
int txs_command_read_hdf5(int argc, char **argv);
