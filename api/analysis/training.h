/* The part of a spec that all training jobs share: `dataset`, `prepare`, `model` and `seed`. */
#pragma once

#include "api/base/job.h"
#include "core/base/diagnostic.h"
#include "core/study/prepare.h"

typedef struct {
    txs_study *study;
    txs_prepare_options prepare;
    txs_model_options model; /* its settings' names are borrowed from the schema */
    uint64_t seed;
} txs_setup;

/* Opens the study and reads the options of a spec that fits its schema. Adds a fault for each name
 * that the study lacks. The spec must outlive the setup. Clearing is safe after a failure. */
bool txs_setup_read(txs_setup *setup, const json_t *spec, const txs_host *host, GError **error);
void txs_setup_clear(txs_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_setup, txs_setup_clear)

/* For a job's check: txs_setup_read, after filling in the learner's settings in `spec`. */
bool txs_setup_check(txs_setup *setup, json_t *spec, const txs_host *host, GError **error);

/* Writes the transform and the step that the setup's study leads to into the spec. */
void txs_setup_fill_in(const txs_setup *setup, json_t *spec);

/* Adds the fault unknown_KIND, with examples of the `known` names, which end with NULL. */
void txs_refuse_name(const char *field, const char *kind, const char *name, char *const *known,
                     GError **error);

/* Marks the listed subjects, with a fault for each unknown one. NULL if `names` is no list. */
bool *txs_subjects_read(const json_t *names, const txs_study *study, const char *field,
                        GError **error);

/* The index of a covariate, or -1 with a fault. */
gssize txs_covariate_read(const char *name, const txs_study *study, const char *field,
                          GError **error);

/* Reads a `prepare` object that fits the Prepare schema. Release with txs_prepare_options_clear. */
bool txs_prepare_options_read(txs_prepare_options *options, const json_t *prepare,
                              const txs_study *study, GError **error);
void txs_prepare_options_clear(txs_prepare_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_prepare_options, txs_prepare_options_clear)

/* Checks a `model` object that fits the Model schema, and fills in its learner's settings. */
bool txs_model_options_check(json_t *model, const char *path, GError **error);
txs_model_options txs_model_options_read(const json_t *checked_model);

/* The size of the training data, with an upper bound for the taxa that pass the filter. */
txs_shape txs_setup_shape(const txs_setup *setup);

/* The cost of preparing the study and making `num_fits` fits on it. */
txs_cost txs_setup_cost(const txs_setup *setup, txs_shape shape, size_t num_fits);

/* The cost of response curves with so many `cells` (times by taxa by comparisons), and their
 * splits. */
txs_cost txs_analysis_cost(const txs_setup *setup, txs_shape shape, double cells, size_t splits);

/* Refuses a schedule too detailed to analyse. */
bool txs_courses_check(const txs_study *study, GError **error);
double txs_courses_bytes(const txs_study *study);

/* The memory of a design, with its panel and its terms. */
double txs_design_bytes(txs_shape shape);

/* The memory that a result takes for naming so many taxa so many times each. */
double txs_names_bytes(const txs_study *study, double taxa, double repeats);

#define TXS_MAX_RESULT_VALUES 20000000

/* Adds the cost of a result with so many values, or refuses it and names the `remedy`. */
bool txs_result_size_check(double numbers, const char *remedy, txs_cost *cost, GError **error);
/* The same for values in long lists, which are never whole as JSON. */
bool txs_long_lists_check(double numbers, const char *remedy, txs_cost *cost, GError **error);

/* A new result with `scale`, `step`, `time_unit` and `notices`. */
json_t *txs_result_new(const txs_study *study, const txs_recipe *recipe, const GPtrArray *notices);
