/* Runs a parser that we do not trust in a child process, which can open no file or socket and has
 * capped memory, processor time and output.
 *
 * The child is this same program, started afresh from /proc/self/exe, so it inherits no lock from a
 * threaded parent. A constructor takes it over before main, so main need call nothing. The program
 * must not ignore SIGCHLD, or wait for children that it did not start. */
#pragma once

#include "core/import/upload.h"

typedef struct {
    size_t bytes; /* of memory beyond the program's own, and of output */
    unsigned seconds;
} txs_sandbox_limits;

/* Returns what the parser of this name made of the input. `file` is for messages. */
GBytes *txs_sandbox_run(const char *parser, GBytes *input, txs_sandbox_limits limits,
                        const char *file, txs_control control, GError **error);

typedef GBytes *txs_sandboxed_parser(GBytes *input, txs_sandbox_limits limits);

/* Call from a constructor. In a child that was started for `parser`, runs `parse` and exits. */
void txs_sandbox_serve(const char *parser, txs_sandboxed_parser *parse);
