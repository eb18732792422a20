#include "api/base/result.h"

#include "api/base/stored_json.h"

/* A revision decodes the state, works on a copy, and lists each taxon at each time. */
#define REVISION_BYTES_PER_STATE_BYTE 4

static bool asks_for_table(const json_t *query)
{
    return g_strcmp0(txs_json_get_text(query, "format"), "tsv") == 0;
}

static bool narrows(const json_t *query)
{
    return json_object_get(query, "measurement") != NULL || json_object_get(query, "taxon") != NULL;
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
    } else if (narrows(query) && !type->narrows) {
        txs_add_fault(error, (txs_place){0}, "unknown_field",
                      "The result of a %s job takes no measurement or taxon.", type->name);
    }
    const char *table = txs_json_get_text(query, "table");
    if (type->tables != NULL && table != NULL && txs_find_name(type->tables, table) < 0) {
        g_autofree char *names =
            txs_list_examples(type->tables, g_strv_length((char **)type->tables));
        txs_add_fault(error, TXS_FIELD("table"), "invalid_value", "The tables of a %s job are %s.",
                      type->name, names);
    }
    return *error == NULL;
}

bool txs_query_revises(const json_t *query)
{
    return json_object_get(query, "fdr") != NULL || json_object_get(query, "confidence") != NULL ||
           json_is_true(json_object_get(query, "mirrors")) || narrows(query);
}

bool txs_query_takes_stored(const json_t *query)
{
    return !asks_for_table(query) && !txs_query_revises(query);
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

static void add_erratum(json_t *result, const char *erratum)
{
    g_autoptr(GPtrArray) warning = txs_diagnostics_new();
    txs_warn(warning, "run_again", "%s Run the analysis again before you rely on it.", erratum);
    json_t *notices = txs_json_diagnostics(warning);
    json_array_extend(notices, json_object_get(result, "notices"));
    json_object_set_new(result, "notices", notices);
}

bool txs_result_render(const txs_stored_result *stored, const json_t *query, txs_writer *writer,
                       GError **error)
{
    bool revises = txs_query_revises(query);
    g_auto(txs_output) output = {0};
    if (!txs_stored_json_read(&output, stored->text, stored->type->long_lists, writer->control,
                              error) ||
        (revises && !revise(&output, stored, query, writer->control, error))) {
        return false;
    }
    if (stored->erratum != NULL) {
        add_erratum(output.result, stored->erratum);
        txs_writer_add_column(writer, "warning",
                              "run_again: an earlier version made this result and it may be wrong");
    }
    txs_result_write(stored->type, &output, query, writer);
    return true;
}
