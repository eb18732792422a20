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
    g_autofree char *table = txs_test_table(&output, NULL);
    ck_assert_ptr_ne(strchr(table, '\n'), strrchr(table, '\n'));
    if (checked != NULL) {
        *checked = g_steal_pointer(&owned);
    }
    return output;
}

txs_output txs_test_job(const txs_study *study, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *members = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return txs_test_run(study, txs_test_json("{%s}", members), NULL);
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

static const json_t *find(const json_t *list, const char *key, const char *value, size_t from,
                          size_t *index)
{
    for (*index = from; *index < json_array_size(list); ++*index) {
        if (g_str_equal(txs_json_get_text(json_array_get(list, *index), key), value)) {
            break;
        }
    }
    return json_array_get(list, *index);
}

const json_t *txs_test_taxon(const json_t *result, const char *id)
{
    size_t index = 0;
    return find(json_object_get(result, "taxa"), "taxon", id, 0, &index);
}

const json_t *txs_test_cell(const json_t *result, const char *key, size_t taxon, double time)
{
    g_autofree char *id = g_strdup_printf("tax%zu", taxon + 1);
    for (size_t index = 0;; index++) {
        const json_t *row = find(json_object_get(result, key), "taxon", id, index, &index);
        ck_assert_msg(row != NULL, "%s has no row for %s at %g", key, id, time);
        if (txs_json_get_number(row, "time") == time) {
            return row;
        }
    }
}

bool txs_test_has_notice(const json_t *result, const char *code)
{
    size_t index = 0;
    return find(json_object_get(result, "notices"), "code", code, 0, &index) != NULL;
}

static char *print(const json_t *value)
{
    char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_REAL_PRECISION(10));
    g_autoptr(GRegex) whole = g_regex_new("\\.0\\b", 0, 0, NULL);
    char *text =
        g_regex_replace_literal(whole, dumped != NULL ? dumped : "nothing", -1, 0, "", 0, NULL);
    free(dumped);
    return text;
}

void txs_assert_member(const json_t *object, const char *key, const char *expected)
{
    g_autoptr(json_t) wanted = txs_test_json("%s", expected);
    g_autofree char *left = print(json_object_get(object, key));
    g_autofree char *right = print(wanted);
    ck_assert_msg(g_str_equal(left, right), "%s is %s, not %s", key, left, right);
}
