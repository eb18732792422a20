/* Contrasts of the curves, fitted again on each half of some splits. */
#pragma once

#include "core/model/curves.h"

/* `first_halves` is [split][unit] and `contrasts` is [contrast][axis]. Writes
 * [split][half][contrast][taxon], with NaN where a half cannot estimate a contrast. */
bool txs_curves_in_halves(const txs_curves *curves, const bool *first_halves, size_t num_splits,
                          const double *contrasts, size_t count, txs_control control,
                          double *effects, GError **error);
