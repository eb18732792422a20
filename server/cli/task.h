/* `taxashift task`: one element of a cluster array, file in and file out. */
#pragma once

/* argv[0] is the command's name. Parses its own options, and returns the exit status. */
int txs_command_task(int argc, char **argv);
