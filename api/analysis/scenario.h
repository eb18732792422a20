/* Scenarios, times, groups and claims: what selections and counterfactuals share in their specs. */
#pragma once

#include "api/analysis/training.h"
#include "core/select/claim.h"

/* If the spec has no horizon, sets it to the length of the lists in its `scenarios`. Without lists
 * it is `fallback`, if that is `needed` or a scenario counts in steps and no times are given. */
void txs_horizon_fill_in(json_t *spec, const json_t *scenarios, size_t fallback, bool needed);

/* Appends the spec's `times`, or else those of its horizon, to a list of doubles. */
void txs_times_read(const json_t *spec, double step, GArray *times);

/* Appends the courses of one of the spec's Scenario objects to a list of txs_prescription. `names`
 * are the interventions, and end with NULL. */
void txs_prescriptions_read(const json_t *spec, const json_t *scenario, char *const *names,
                            double step, const char *field, GArray *prescriptions, GError **error);

/* How many times a question will report, at most. */
size_t txs_times_estimate(const txs_question *question, const txs_setup *setup);

/* A design's scenario as it was computed: a Scenario with courses, or a rest value, for each
 * intervention. */
json_t *txs_scenario_json(const txs_design *design, size_t scenario);
json_t *txs_courses_json(txs_courses courses);

/* The times that a design reports. */
json_t *txs_times_json(const txs_design *design);

/* The study's interventions, borrowed, in a new list that ends with NULL. */
char **txs_intervention_names(const txs_study *study);

/* A new [covariate] array that keeps every subject's own values. */
double *txs_own_covariates(const txs_study *study);

/* Reads a value of a covariate: the number, or the index of the level. NaN with a fault. */
double txs_covariate_value_read(const json_t *value, const txs_covariate *covariate,
                                const char *field, GError **error);

/* The covariate that the spec's `group` names, or else the dataset's; NULL if there is none. One
 * subject's sites are a group in any case. */
const txs_covariate *txs_group_read(const json_t *spec, const txs_study *study, GError **error);

/* Whether the study has a column that looks like a cage, and nobody has said if it is one. */
bool txs_group_is_undecided(const json_t *spec, const txs_study *study);

/* For a job's check: refuses a group that is undecided, and fills in the dataset's. */
void txs_group_check(json_t *spec, const txs_study *study, GError **error);

/* The spec's `randomised`, or else the dataset's. */
bool txs_randomised_read(const json_t *spec, const txs_study *study);

json_t *txs_claim_json(const txs_claim *claim);
