/* Whether a study's design can answer a question, and what the answer may claim. */
#pragma once

#include "core/select/experiment.h"

/* For an experiment whose scenarios are filled in: chooses the time terms, sets `sides`, `causal`
 * and `drift`, and adds a fault for each part of the question that the data cannot speak to. */
void txs_experiment_vet(txs_experiment *experiment, GPtrArray *notices, GError **error);
