#include "api/base/schema.h"
#include "api/base/writer.h"
#include "tests/support/support.h"

START_TEST(defaults_are_filled_in_at_every_depth)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec =
        txs_test_json("{'type': 'select', 'dataset': 'd', 'treated': {'a': {'length': 1}}}");
    txs_assert_ok(txs_schema_apply("SelectSpec", spec, "", &error), error);
    ck_assert_double_eq(txs_json_get_number(spec, "fdr"), 0.2);
    ck_assert_str_eq(txs_json_get_text(json_object_get(spec, "model"), "learner"), "linear");
    g_autoptr(json_t) nested = txs_test_json("{'type': 'forecast', 'fit': {'dataset': 'd'}}");
    txs_assert_ok(txs_schema_apply("ForecastSpec", nested, "", &error), error);
    const json_t *model = json_object_get(json_object_get(nested, "fit"), "model");
    ck_assert_uint_eq(txs_json_get_size(model, "abundance_lags"), 2);
}
END_TEST

START_TEST(every_fault_is_listed_with_its_field)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec = txs_test_json(
        "{'type': 'select', 'treated': {'a': 'on'}, 'fdr': 1, 'model': {'learner': 'forest'}, "
        "'prepare': {'prevalence': 1, 'covariates': ['x', 'x']}}");
    ck_assert(!txs_schema_apply("SelectSpec", spec, "", &error));
    ck_assert_uint_eq(txs_error_fault_count(error), 6);
    ck_assert_str_eq(txs_assert_fault(error, "missing_field")->field, "dataset");
    ck_assert_str_eq(txs_assert_fault(error, "wrong_type")->field, "treated.a");
    ck_assert_str_eq(txs_assert_fault(error, "out_of_range")->field, "fdr");
    ck_assert_str_eq(txs_test_choice(txs_assert_fault(error, "invalid_value"), 0), "linear");
    ck_assert_str_eq(txs_assert_fault(error, "unknown_field")->field, "prepare.prevalence");
    ck_assert_str_eq(txs_assert_fault(error, "repeated")->field, "prepare.covariates[1]");
}
END_TEST

START_TEST(names_stay_text_in_a_spreadsheet)
{
    g_autoptr(json_t) rows =
        txs_test_json("[{'taxon': '=cmd()', 'effect': -1.5}, {'taxon': 'a\\tb', 'effect': null}]");
    g_autoptr(GString) table = g_string_new(NULL);
    g_auto(txs_writer) writer = txs_writer_to_string(table);
    g_autoptr(GError) error = NULL;
    txs_write_rows(&writer, rows);
    ck_assert(txs_writer_finish(&writer, &error));
    ck_assert_str_eq(table->str, "taxon\teffect\n'=cmd()\t-1.5\n\"a\tb\"\tNA\n");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, defaults_are_filled_in_at_every_depth);
    tcase_add_test(cases, every_fault_is_listed_with_its_field);
    tcase_add_test(cases, names_stay_text_in_a_spreadsheet);
}
