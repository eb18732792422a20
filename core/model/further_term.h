/* What one more term would be estimated as, without fitting all terms again. */
#pragma once

#include "core/model/estimates.h"

/* `term` has a value for each of the design's rows, and is used up. Gives one estimate, or none if
 * the term repeats the fitted ones. The curves' residuals change meanwhile, and are put back.
 * Clearing is safe after a failure. */
bool txs_estimate_further_term(txs_estimates *estimates, txs_curves *curves, double *term,
                               txs_control control, GError **error);
