#include "tests/api/assess/jobs.h"

#include "api/base/schema.h"
#include "tests/support/host.h"

txs_output txs_test_run(const txs_study *study, json_t *spec, json_t **checked)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) owned = spec;
    txs_host host = txs_test_host(study);
    txs_output output = {0};
    txs_assert_ok(txs_job_run(spec, &host, (txs_control){0}, &output, &error), error);

    const txs_job_type *type = txs_job_type_find(txs_json_get_text(spec, "type"));
    g_autoptr(GString) schema = g_string_new(type->schema);
    g_string_replace(schema, "Spec", "Result", 1);
    txs_assert_ok(txs_schema_apply(type->schema, spec, "", &error), error);
    txs_assert_ok(txs_schema_apply(schema->str, output.result, "", &error), error);
    g_autoptr(json_t) rows = type->table(output.result, NULL);
    ck_assert_uint_gt(json_array_size(rows), 0);
    if (checked != NULL) {
        *checked = g_steal_pointer(&owned);
    }
    return output;
}

GError *txs_test_refusal(const txs_study *study, json_t *spec)
{
    GError *error = NULL;
    g_autoptr(json_t) owned = spec;
    txs_host host = txs_test_host(study);
    host.memory_limit = 1 << 30;
    g_auto(txs_output) output = {0};
    ck_assert(!txs_job_run(owned, &host, (txs_control){0}, &output, &error));
    return error;
}

txs_study *txs_test_simulate(const char *fields)
{
    g_auto(txs_output) output =
        txs_test_run(NULL, txs_test_json("{'type': 'simulate', %s}", fields), NULL);
    return txs_study_ref(output.study);
}

const json_t *txs_test_row(const json_t *result, const char *key, size_t index)
{
    const json_t *row = json_array_get(json_object_get(result, key), index);
    ck_assert_msg(row != NULL, "%s has no row %zu", key, index);
    return row;
}
