/* A study made ready for comparing scenarios: prepared, checked against the question, and split.
 * Selections and counterfactuals both start here. */
#pragma once

#include "core/model/forecast.h"
#include "core/select/selection.h"
#include "core/select/splits.h"

/* A course of the interventions, and optionally of a subject's covariates. It owns its arrays. */
typedef struct {
    double *exposure; /* [lag][intervention]; NaN stands for the intervention's rest value */
    /* [covariate of the study]: a number or the index of a level; NaN, or NULL for all, keeps each
     * subject's own. */
    double *covariates;
} txs_scenario;

void txs_scenario_clear(txs_scenario *scenario);

/* Pointers are borrowed, and must outlive the experiment. */
typedef struct {
    const txs_study *study;
    const txs_prepare_options *prepare;
    const txs_model_options *model;
    const txs_scenario *scenarios;
    size_t num_scenarios;
    size_t horizon;
    const txs_covariate *group;     /* or NULL */
    const txs_covariate *moderator; /* or NULL */
    double moderator_values[2];
    size_t splits;
    uint64_t seed;
} txs_question;

typedef struct {
    txs_question question;
    txs_prepared *prepared;
    txs_splits *splits;
    bool *contrast;     /* [intervention]: those that differ between the scenarios */
    double *exposures;  /* [scenario][lag][intervention], with rest values filled in */
    double *covariates; /* [scenario][column], encoded; NaN keeps the subject's own */
    /* [series], with a moderator: how far each subject lies towards its second value (positive) or
     * its first (negative); 0 if it is at neither. */
    double *sides;
    bool causal;  /* false if the contrast is confounded with time */
    double drift; /* as in txs_halves */
} txs_experiment;

/* Fails if the training data cannot speak to the contrast at all. `notices` may be NULL. */
txs_experiment *txs_experiment_new(const txs_question *question, txs_control control,
                                   GPtrArray *notices, GError **error);
void txs_experiment_free(txs_experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_experiment, txs_experiment_free)

/* The interventions of the contrast, as words. The caller frees it. */
char *txs_contrast_words(const txs_experiment *experiment);

/* The splits are fitted in batches, each one task. */
size_t txs_experiment_num_batches(const txs_experiment *experiment);

/* Writes what one half's model gives, `size` values. Called from several threads at once. */
typedef bool (*txs_half_measure)(const void *data, const txs_model *model, const bool *subset,
                                 txs_control control, double *values, GError **error);

/* Fits both halves of a batch's splits, and returns their measures, [split][half][size] doubles. */
GBytes *txs_experiment_run_batch(const txs_experiment *experiment, size_t batch,
                                 txs_half_measure measure, const void *data, size_t size,
                                 txs_control control, GError **error);

/* Joins the batches' outputs into [split][half][size], which the caller frees. */
double *txs_experiment_join(const txs_experiment *experiment, GBytes *const *batches, size_t size,
                            GError **error);

/* Takes over `effects`, [split][half][lag][taxon]. `shift` asks for the composition shift. */
txs_halves *txs_experiment_halves(const txs_experiment *experiment, double *effects, bool shift);

/* The path from `start` under one of the scenarios. */
txs_path txs_experiment_path(const txs_experiment *experiment, txs_path start, size_t scenario);

/* The request for a model of effects, without its subsets. */
txs_training txs_experiment_training(const txs_experiment *experiment);

/* Adds the notice `extrapolated` for each intervention that leaves its observed range in
 * `exposures`, [step][intervention]. */
void txs_report_extrapolation(const txs_recipe *recipe, const double *exposures, size_t num_steps,
                              GPtrArray *notices);
