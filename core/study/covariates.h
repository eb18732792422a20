/* Subject covariates as the columns that models see. */
#pragma once

#include "core/study/prepare.h"

#define TXS_MAX_COVARIATE_COLUMNS 64

/* Sets the recipe's encodings from the subjects marked in `trained`. */
bool txs_covariates_learn(txs_recipe *recipe, const txs_study *study,
                          const txs_prepare_options *options, const bool *trained, GError **error);

/* Sets the covariates of every series. A missing value becomes the average, with a notice. */
bool txs_covariates_apply(const txs_recipe *recipe, const txs_study *study, txs_panel *panel,
                          GPtrArray *notices, GError **error);
