/* What the machine, and whatever confines the process, allow. */
#pragma once

#include <stddef.h>

/* The least of the machine's memory, the limits of the process's control groups (systemd's and a
 * container's, of either version), Slurm's allocation and txs_address_room. `root` holds proc and
 * sys. */
size_t txs_available_memory(const char *root);

/* What `ulimit -v` and `ulimit -d` leave for data, or SIZE_MAX. */
size_t txs_address_room(void);

/* The exit status of a process that the system refused memory. */
#define TXS_EXIT_NO_MEMORY 75

/* Fits the allocator to any limit on addresses. From now on, an allocation that fails ends the
 * process with that status and a message that names the limit. */
void txs_prepare_allocator(void);

/* A process's memory, in bytes. */
typedef struct {
    size_t mapped;
    size_t resident;
    size_t own; /* resident, and of no file */
} txs_memory_use;

/* From an open /proc/PID/statm, or for this process. Zeros if the process has ended. */
txs_memory_use txs_memory_use_read(int statm);
txs_memory_use txs_memory_use_now(void);

/* Keeps the allocator from holding on to much that was freed, in a process with this limit. */
void txs_bound_heaps(size_t max_memory);
