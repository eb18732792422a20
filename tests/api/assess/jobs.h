/* Runs jobs on one study, which has the id "study". */
#pragma once

#include "tests/support/support.h"

/* Runs a job that must succeed, and holds its result to the schema and its table to one row or
 * more. Takes the spec, and keeps what the job fills in if `checked` is not NULL. */
txs_output txs_test_run(const txs_study *study, json_t *spec, json_t **checked);

/* The same for a spec given as members in single quotes. */
txs_output txs_test_job(const txs_study *study, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The error of a job that must fail. Takes the spec. */
GError *txs_test_refusal(const txs_study *study, json_t *spec);

/* The study that the `simulate` job makes from these fields. */
txs_study *txs_test_simulate(const char *fields);

/* Row `index` of the list `key`, borrowed. */
const json_t *txs_test_row(const json_t *result, const char *key, size_t index);

/* The row of `taxa` with this id, borrowed, or NULL. */
const json_t *txs_test_taxon(const json_t *result, const char *id);

/* The first row of the list `key` for a simulated taxon, by its index, at a time. Borrowed. */
const json_t *txs_test_cell(const json_t *result, const char *key, size_t taxon, double time);

bool txs_test_has_notice(const json_t *result, const char *code);

/* Asserts that a member equals some JSON in single quotes. Numbers are compared as they print. */
void txs_assert_member(const json_t *object, const char *key, const char *expected);
