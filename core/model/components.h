/* Learning a covariance's variance components, from the residuals of some of an outcome's columns.
 */
#pragma once

#include "core/model/covariance.h"
#include "core/study/outcome.h"

/* `matrix` holds `width` terms for each of the design's rows. The caller frees the weights, also
 * after a failure. */
bool txs_covariance_learn(txs_covariance *covariance, const txs_design *design,
                          const txs_outcome *outcome, const double *matrix, size_t width,
                          txs_control control, GError **error);
