/* Slurm's commands. An array is known by its name, not by its id, so that nothing is lost if the
 * daemon dies between submitting it and noting that it did. */
#pragma once

#include "core/base/control.h"

/* Fails unless the three commands are on the PATH. */
bool txs_slurm_check(GError **error);

/* In these three, `options` are the site's arguments for sbatch. The other two commands go to the
 * clusters that those name. */

/* Runs `program task FOLDER N` in `folder`, with its messages in N.log, for each N that is
 * `wanted`. Fails with TXS_ERROR_INVALID unless the refusal is of a kind that may pass. */
bool txs_slurm_submit(const char *name, const char *folder, const char *program,
                      char *const *options, const bool *wanted, size_t num_elements,
                      txs_control control, GError **error);

/* Sets active[N] to whether element N waits or runs. If some wait and none runs, sets `reason` to
 * Slurm's word for why, which the caller frees. Cancels the elements that Slurm holds after a
 * failure. */
bool txs_slurm_list(const char *name, char *const *options, bool *active, size_t num_elements,
                    char **reason, txs_control control, GError **error);

bool txs_slurm_cancel(const char *name, char *const *options, GError **error);

/* Whether an element that waits for this reason asks for what it can never be given. */
bool txs_slurm_is_hopeless(const char *reason);
