#include "api/base/result.h"

#include "api/base/tsv.h"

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

GBytes *txs_result_render(const txs_stored_result *stored, const json_t *query, GError **error)
{
    if (txs_result_serves(stored->origin, query)) {
        return g_bytes_ref(stored->text);
    }
    bool revises = txs_query_revises(query);
    g_assert(!revises || stored->origin != TXS_RESULT_OUTDATED);
    g_autoptr(json_t) result = txs_json_parse(stored->text, error);
    if (result == NULL || (revises && !stored->type->revise(result, stored->state, query, error))) {
        return NULL;
    }
    if (asks_for_table(query)) {
        g_autoptr(json_t) rows = stored->type->table(result, query);
        return txs_tsv_from_rows(rows);
    }
    if (stored->origin != TXS_RESULT_CURRENT) {
        json_array_insert_new(json_object_get(result, "notices"), 0,
                              json_pack("{s:s, s:s}", "code", origin_notices[stored->origin].code,
                                        "message", origin_notices[stored->origin].message));
    }
    return txs_json_dump(result);
}
