#include "api/base/result.h"

#include "api/base/stored_json.h"

/* A revision decodes the state, works on a copy, and lists each taxon at each time. */
#define REVISION_BYTES_PER_STATE_BYTE 4

static const struct {
    const char *code;
    const char *message;
} origin_notices[] = {
    [TXS_RESULT_OUTDATED] = {"run_again",
                             "An earlier method made this result. It could be wrong where visits "
                             "were unevenly spaced, even in the direction of a change. Run the "
                             "analysis again before you rely on it."},
    [TXS_RESULT_REFITTED] = {"refitted",
                             "An earlier method made the stored result, so the analysis was run "
                             "again for this request, with the same settings and today's method. "
                             "These numbers can differ from the stored ones, and replace them."},
};

static bool asks_for_table(const json_t *query)
{
    return g_strcmp0(txs_json_get_text(query, "format"), "tsv") == 0;
}

bool txs_query_check(const json_t *query, const txs_job_type *type, GError **error)
{
    if (asks_for_table(query) && type->table == NULL) {
        txs_add_fault(error, TXS_FIELD("format"), "invalid_value",
                      "The result of a %s job has no table.", type->name);
    }
    if (json_object_size(query) > 1 && type->revise == NULL) {
        txs_add_fault(error, (txs_place){0}, "unknown_field",
                      "The result of a %s job takes no parameter but format.", type->name);
    }
    const char *table = txs_json_get_text(query, "table");
    if (type->other_table != NULL && table != NULL && strcmp(table, "effects") != 0 &&
        strcmp(table, type->other_table) != 0) {
        txs_add_fault(error, TXS_FIELD("table"), "invalid_value",
                      "The tables of a %s job are effects and %s.", type->name, type->other_table);
    }
    return *error == NULL;
}

bool txs_query_revises(const json_t *query)
{
    return json_object_get(query, "fdr") != NULL || json_object_get(query, "confidence") != NULL ||
           json_is_true(json_object_get(query, "mirrors"));
}

bool txs_result_serves(txs_result_origin origin, const json_t *query)
{
    return origin == TXS_RESULT_CURRENT && !asks_for_table(query) && !txs_query_revises(query);
}

void txs_result_write(const txs_job_type *type, const txs_output *output, const json_t *query,
                      txs_writer *writer)
{
    if (asks_for_table(query)) {
        type->table(output, query, writer);
    } else {
        txs_output_write(output, writer);
    }
}

static bool revise(txs_output *output, const txs_stored_result *stored, const json_t *query,
                   txs_control control, GError **error)
{
    output->state = stored->state != NULL ? g_bytes_ref(stored->state) : g_bytes_new(NULL, 0);
    double bytes = REVISION_BYTES_PER_STATE_BYTE * (double)g_bytes_get_size(output->state);
    return txs_control_reserve(control, bytes, error) &&
           stored->type->revise(output, query, control, error);
}

bool txs_result_render(const txs_stored_result *stored, const json_t *query, txs_writer *writer,
                       GError **error)
{
    bool revises = txs_query_revises(query);
    g_assert(!revises || stored->origin != TXS_RESULT_OUTDATED);
    g_auto(txs_output) output = {0};
    if (!txs_stored_json_read(&output, stored->text, stored->type->long_lists, writer->control,
                              error) ||
        (revises && !revise(&output, stored, query, writer->control, error))) {
        return false;
    }
    if (stored->origin != TXS_RESULT_CURRENT) {
        json_array_insert_new(json_object_get(output.result, "notices"), 0,
                              json_pack("{s:s, s:s}", "code", origin_notices[stored->origin].code,
                                        "message", origin_notices[stored->origin].message));
    }
    txs_result_write(stored->type, &output, query, writer);
    return true;
}
