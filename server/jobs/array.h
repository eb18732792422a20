/* Sees one array through: submits it, collects its outputs, and submits again what was lost. */
#pragma once

#include "core/base/control.h"

/* Written into the folder once no element is needed any more. */
#define TXS_ARRAY_COMPLETE "complete"

typedef struct {
    const char *name;
    const char *folder;   /* holds the input */
    const char *checksum; /* of the input */
    const char *program;
    char *const *sbatch_options;
    size_t num_tasks;
    size_t num_elements;
    size_t max_attempts;
    void (*waits)(void *context, const char *reason); /* as in txs_job_hooks */
    void *context;
} txs_array;

bool txs_array_run(const txs_array *array, txs_control control, GBytes **outputs, GError **error);
