/* Studies for tests, calibration and benchmarks, without a server. */
#pragma once

#include "api/base/job.h"

/* A host that lends this study under any id, and reads files by their paths. It borrows the study,
 * which may be NULL. */
txs_host txs_test_host(const txs_study *study);

/* A JSON object from members written in single quotes, which may be NULL. */
json_t *txs_test_members(const char *members);

/* Imports one of the studies under TAXASHIFT_REFERENCE. NULL if that is not set. */
txs_study *txs_reference_study(const char *name);

/* Runs an import whose files lie in one of those folders, which must exist. It changes the spec. */
txs_study *txs_reference_import(json_t *spec, const char *folder);

/* What a job type's table, or a view of a study, writes. The second gives NULL on a failure. */
char *txs_test_table(const txs_output *output, const json_t *query);
typedef bool txs_test_view(const txs_study *, json_t *, txs_writer *, GError **);
GBytes *txs_test_view_text(txs_test_view *view, const txs_study *study, json_t *request,
                           GError **error);

/* Check, plan, tasks and merge in one call, with the result gathered. */
bool txs_job_run(json_t *spec, const txs_host *host, txs_control control, txs_output *output,
                 GError **error);

/* Copies the long lists into the result, where a test can look items up. */
void txs_test_gather(txs_output *output);

/* Revises a result as the query asks, and gathers it. */
bool txs_test_revise(txs_output *output, const json_t *query, GError **error);

/* For benchmarks: runs a job, and prints its result as a host does, to nowhere. */
bool txs_job_run_to_text(json_t *spec, const txs_host *host, GError **error);
