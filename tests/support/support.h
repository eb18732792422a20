/* Shared by the unit tests. Each test file defines txs_test_cases; main is here. */
#pragma once

#include "api/base/job.h"

#include <check.h>

/* Adds the file's tests, with tcase_add_test. */
void txs_test_cases(TCase *cases);

/* The path of a file under TAXASHIFT_REFERENCE, which the caller frees. */
char *txs_test_reference(const char *path);

/* Adds a test that reads reference data, or reports it as skipped if there is none. */
void txs_test_add_reference(TCase *cases, const TTest *test);

/* Parses JSON written with single quotes in place of double ones. */
json_t *txs_test_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define txs_assert_ok(condition, error)                                                            \
    do {                                                                                           \
        bool succeeded = (condition);                                                              \
        ck_assert_msg(succeeded, "%s", (error) != NULL ? (error)->message : "no error was set");   \
    } while (0)

/* Asserts that the error lists a fault with this code, and returns it. */
const txs_diagnostic *txs_assert_fault(const GError *error, const char *code);

/* The text that one of a fault's remedies gives, or NULL past the last. */
const char *txs_test_choice(const txs_diagnostic *fault, size_t index);
