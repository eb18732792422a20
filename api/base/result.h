/* Stored results, as a query asks for them. A query fits ResultQuery, with its defaults filled in.
 */
#pragma once

#include "api/base/job.h"

typedef struct {
    const txs_job_type *type;
    const char *erratum; /* what is known to be wrong with it, or NULL */
    GBytes *text;
    GBytes *state; /* needed only by a query that revises */
} txs_stored_result;

/* Refuses what a result of this type cannot give. */
bool txs_query_check(const json_t *query, const txs_job_type *type, GError **error);

/* Whether the query asks for other numbers than the stored ones. */
bool txs_query_revises(const json_t *query);

/* Whether the stored text answers the query as it is. */
bool txs_query_takes_stored(const json_t *query);

/* Takes a checked query, and reserves its memory from the writer's control. An erratum becomes the
 * first notice, `run_again`, or the last column of a table. */
bool txs_result_render(const txs_stored_result *stored, const json_t *query, txs_writer *writer,
                       GError **error);

/* Writes a result in the query's `format`. */
void txs_result_write(const txs_job_type *type, const txs_output *output, const json_t *query,
                      txs_writer *writer);
