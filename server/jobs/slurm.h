/* Slurm's commands. An array is known by its name, not by its id, so that nothing is lost if the
 * daemon dies between submitting it and noting that it did. */
#pragma once

#include "core/base/control.h"

/* Fails unless the three commands are on the PATH. */
bool txs_slurm_check(GError **error);

/* Runs `program task FOLDER N` in `folder`, with its messages in N.log, for each N that is
 * `wanted`. `options` are more arguments for sbatch. */
bool txs_slurm_submit(const char *name, const char *folder, const char *program,
                      char *const *options, const bool *wanted, size_t num_elements,
                      txs_control control, GError **error);

/* Sets active[N] to whether element N waits or runs. */
bool txs_slurm_list(const char *name, bool *active, size_t num_elements, txs_control control,
                    GError **error);

bool txs_slurm_cancel(const char *name, GError **error);
