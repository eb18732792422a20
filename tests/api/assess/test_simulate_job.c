#include "api/base/schema.h"
#include "tests/api/assess/jobs.h"

START_TEST(the_default_is_a_demo_with_its_truth)
{
    g_autoptr(json_t) spec = NULL;
    g_auto(txs_output) output = txs_test_run(NULL, txs_test_json("{'type': 'simulate'}"), &spec);
    ck_assert_uint_eq(json_object_size(spec), json_object_size(json_object_get(
                                                  txs_schema_find("SimulateSpec"), "properties")));
    ck_assert_uint_eq(output.study->num_taxa, 60);
    for (size_t j = 0; j < 60; j++) {
        const json_t *row = txs_test_row(output.result, "truth", j);
        ck_assert(json_is_true(json_object_get(row, "responds")) == (j < 12));
        ck_assert(json_is_true(json_object_get(row, "host_dependent")) == (j < 4));
        ck_assert(j < 12 ? txs_json_get_size(row, "onset") == j % 3
                         : json_is_null(json_object_get(row, "onset")));
    }
    g_auto(txs_output) again = txs_test_run(NULL, json_deep_copy(spec), NULL);
    ck_assert_double_eq(txs_study_total(again.study), txs_study_total(output.study));
}
END_TEST

START_TEST(a_preset_adapts_to_the_given_sizes)
{
    g_autoptr(json_t) spec = NULL;
    g_auto(txs_output) output =
        txs_test_run(NULL,
                     txs_test_json("{'type': 'simulate', 'taxa': 10, 'subjects': 5, 'steps': 4, "
                                   "'min_delay': 3, 'max_length': 2}"),
                     &spec);
    ck_assert_uint_eq(txs_json_get_size(spec, "responders"), 2);
    ck_assert_uint_eq(txs_json_get_size(spec, "controls"), 2);
    ck_assert_uint_eq(txs_json_get_size(spec, "last_start"), 1);
    ck_assert_uint_eq(txs_json_get_size(spec, "max_delay"), 3);
    ck_assert_uint_eq(txs_json_get_size(spec, "min_length"), 2);
}
END_TEST

START_TEST(the_uneven_preset_doubles_its_gaps)
{
    g_auto(txs_output) output = txs_test_run(
        NULL, txs_test_json("{'type': 'simulate', 'preset': 'uneven', 'missed': 0}"), NULL);
    const double days[] = {0, 7, 8, 9, 11, 15, 23, 39};
    ck_assert_uint_eq(output.study->num_samples, 40 * G_N_ELEMENTS(days));
    ck_assert_mem_eq(output.study->sample_times, days, sizeof days);
}
END_TEST

START_TEST(impossible_and_oversized_worlds_are_refused)
{
    g_autoptr(GError) contradiction =
        txs_test_refusal(NULL, txs_test_json("{'type': 'simulate', 'taxa': 5, 'responders': 6}"));
    ck_assert_str_eq(txs_assert_fault(contradiction, "out_of_range")->field, "responders");
    g_autoptr(GError) size = txs_test_refusal(
        NULL, txs_test_json("{'type': 'simulate', 'taxa': 20000, 'subjects': 10000}"));
    ck_assert_int_eq(size->code, TXS_ERROR_LIMIT);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, the_default_is_a_demo_with_its_truth);
    tcase_add_test(cases, a_preset_adapts_to_the_given_sizes);
    tcase_add_test(cases, the_uneven_preset_doubles_its_gaps);
    tcase_add_test(cases, impossible_and_oversized_worlds_are_refused);
}
