/* The part of a spec that all training jobs share: `dataset`, `prepare`, `model` and `seed`. */
#pragma once

#include "api/base/job.h"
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

/* A new result with `scale`, `step`, `time_unit` and `notices`. */
json_t *txs_result_new(const txs_study *study, const txs_recipe *recipe, const GPtrArray *notices);
