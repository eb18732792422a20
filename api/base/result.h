/* Stored results, as a query asks for them. A query fits ResultQuery, with its defaults filled in.
 */
#pragma once

#include "api/base/job.h"

typedef enum {
    TXS_RESULT_CURRENT,
    TXS_RESULT_OUTDATED, /* made by an earlier method; its state cannot be read */
    TXS_RESULT_REFITTED, /* today's, standing in for an outdated one */
} txs_result_origin;

typedef struct {
    const txs_job_type *type;
    txs_result_origin origin;
    GBytes *text;
    GBytes *state; /* needed only by a query that revises */
} txs_stored_result;

/* Refuses what a result of this type cannot give. */
bool txs_query_check(const json_t *query, const txs_job_type *type, GError **error);

/* Whether the query asks for other numbers than the stored ones. */
bool txs_query_revises(const json_t *query);

/* Whether the stored text answers the query as it is. */
bool txs_result_serves(txs_result_origin origin, const json_t *query);

/* Takes a checked query, and reserves its memory from the writer's control. An outdated result
 * must not be revised. */
bool txs_result_render(const txs_stored_result *stored, const json_t *query, txs_writer *writer,
                       GError **error);

/* Writes a result in the query's `format`. */
void txs_result_write(const txs_job_type *type, const txs_output *output, const json_t *query,
                      txs_writer *writer);
