/* Runs jobs on one study, which has the id "study". */
#pragma once

#include "tests/support/support.h"

/* Runs a job that must succeed, and holds its result to the schema and its table to one row or
 * more. Takes the spec, and keeps what the job fills in if `checked` is not NULL. */
txs_output txs_test_run(const txs_study *study, json_t *spec, json_t **checked);

/* The error of a job that must fail. Takes the spec. */
GError *txs_test_refusal(const txs_study *study, json_t *spec);

/* The study that the `simulate` job makes from these fields. */
txs_study *txs_test_simulate(const char *fields);

/* Row `index` of the list `key`, borrowed. */
const json_t *txs_test_row(const json_t *result, const char *key, size_t index);
