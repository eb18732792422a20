/* Learning a covariance's variance components, from the residuals of some of an outcome's columns.
 */
#pragma once

#include "core/model/covariance.h"
#include "core/study/outcome.h"

/* `terms` has a row for each of the design's. The caller frees the weights, also
 * after a failure. */
bool txs_covariance_learn(txs_covariance *covariance, const txs_design *design,
                          const txs_outcome *outcome, const txs_sparse *terms, txs_control control,
                          GError **error);
