/* Scenarios, groups and claims: what selections and counterfactuals share in their specs. */
#pragma once

#include "api/analysis/training.h"
#include "core/select/experiment.h"

/* The length of the longest list in a Scenario, or 0. */
size_t txs_scenario_length(const json_t *scenario);

/* Returns the spec's horizon. If it has none, first sets it to `listed`, or else `fallback`. */
size_t txs_horizon_fill_in(json_t *spec, size_t listed, size_t fallback);

/* Reads a Scenario into a new [lag][intervention] array, with NaN for the rest value. Adds faults,
 * and returns the array all the same. `names` are the interventions, and end with NULL. */
double *txs_exposure_read(const json_t *scenario, char *const *names, size_t horizon,
                          const char *field, GError **error);

/* The study's interventions, borrowed, in a new list that ends with NULL. */
char **txs_intervention_names(const txs_study *study);

/* A new [covariate] array that keeps every subject's own values. */
double *txs_own_covariates(const txs_study *study);

/* Reads a value of a covariate: the number, or the index of the level. NaN with a fault. */
double txs_covariate_value_read(const json_t *value, const txs_covariate *covariate,
                                const char *field, GError **error);

/* The covariate that the spec's `group` names, or else the dataset's; NULL if there is none. */
const txs_covariate *txs_group_read(const json_t *spec, const txs_study *study, GError **error);

/* Whether the study has a column that looks like a cage, and nobody has said if it is one. */
bool txs_group_is_undecided(const json_t *spec, const txs_study *study);

/* A Claim. `moderator` may be NULL. */
json_t *txs_claim_json(bool causal, bool relative, const char *contrast, const char *moderator);
