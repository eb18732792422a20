/* `taxashift run`: one job without a server. */
#pragma once

/* argv[0] is the command's name. Parses its own options, and returns the exit status. */
int txs_command_run(int argc, char **argv);
