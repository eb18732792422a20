/* How the scheduler reaches a Slurm cluster. */
#pragma once

#include <stddef.h>

/* Turns a txs_cost into seconds of one core. */
#define TXS_OPERATIONS_PER_SECOND 5e10

typedef struct {
    /* A folder that the nodes see under the same path; NULL for no cluster. */
    const char *folder;
    /* Tells this server's files from those of others in that folder: its data folder. */
    const char *instance;
    /* The path of taxashift on the nodes; NULL for that of the running program. */
    const char *program;
    /* More arguments for sbatch, split as a shell would: "--partition=long --time=4:00:00". */
    const char *sbatch_options;
    /* A job estimated to need fewer seconds of one core stays local. */
    double min_seconds;
    /* The most elements in one job's array. */
    size_t max_elements;
    /* How often an element is tried before its job fails. */
    size_t attempts;
} txs_cluster_settings;
