/* What the machine, and whatever confines the process, allow. */
#pragma once

#include <stddef.h>

/* The least of the machine's memory, the limits of the process's control groups (systemd's and a
 * container's, of either version), and Slurm's allocation. `root` holds proc and sys. */
size_t txs_available_memory(const char *root);
