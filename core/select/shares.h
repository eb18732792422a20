/* How common each taxon was among the exposed and the controls, before the start and at its peak.
 */
#pragma once

#include "core/select/evidence.h"

/* Sets the shares and prevalences of evidence whose peaks are set. `places` (size_t) are those of
 * its taxa in the recipe. */
bool txs_shares_write(txs_evidence *evidence, const txs_analysis *analysis, const GArray *places,
                      GError **error);

/* A new [place]: the share of `samples` that hold each taxon of `places`, or NaN if none can say.
 */
double *txs_prevalences(const txs_design *design, const GArray *places, const GArray *samples,
                        GError **error);
