/* The sensitivity job. */
#include "tests/api/assess/jobs.h"

static const char uneven_study[] =
    "'preset': 'trial', 'taxa': 30, 'responders': 4, 'subjects': 20, "
    "'effect': 1.5, 'taxon_sd': 2.5, 'min_depth': 1000, 'max_depth': 3000";

static json_t *contrast(const char *type, const char *fields)
{
    return txs_test_json("{'type': '%s', 'dataset': 'study', 'treated': {'treatment': 1}, "
                         "'splits': 10, %s}",
                         type, fields);
}

START_TEST(each_variant_is_the_selection_with_its_settings)
{
    g_autoptr(txs_study) study = txs_test_simulate(uneven_study);
    g_auto(txs_output) output = txs_test_run(
        study,
        contrast("sensitivity", "'vary': {'min_prevalence': [0.2, 0.95], 'abundance_lags': [2], "
                                "'intervention_lags': [4.0]}"),
        NULL);
    ck_assert_uint_eq(json_array_size(json_object_get(output.result, "variants")), 4);
    g_auto(txs_output) last = txs_test_run(
        study, contrast("select", "'prepare': {'transform': 'clr', 'min_prevalence': 0.95}"), NULL);
    size_t untested = 0;
    double previous = 1;
    for (size_t j = 0; j < json_array_size(json_object_get(output.result, "taxa")); j++) {
        const json_t *row = txs_test_row(output.result, "taxa", j);
        const json_t *own = txs_test_taxon(last.result, txs_json_get_text(row, "taxon"));
        const char *direction = txs_json_get_text(own, "direction");
        const char *expected = own != NULL && direction == NULL ? "unselected" : direction;
        ck_assert_pstr_eq(json_string_value(txs_test_row(row, "outcomes", 3)), expected);
        ck_assert_uint_eq(txs_json_get_size(row, "tested"), own != NULL ? 4 : 2);
        ck_assert_double_le(txs_json_get_number(row, "share"), previous);
        previous = txs_json_get_number(row, "share");
        untested += own == NULL;
    }
    ck_assert_uint_gt(untested, 0);
    ck_assert_double_eq(txs_json_get_number(txs_test_row(output.result, "taxa", 0), "share"), 1);
}
END_TEST

START_TEST(only_the_given_settings_have_to_work)
{
    g_autoptr(txs_study) study = txs_test_simulate(uneven_study);
    study->scale = TXS_SCALE_TRANSFORMED;
    g_auto(txs_output) output = txs_test_run(
        study,
        contrast("sensitivity", "'vary': {'transform': ['clr'], 'min_prevalence': [0.2], "
                                "'abundance_lags': [2], 'intervention_lags': [4]}"),
        NULL);
    ck_assert_ptr_null(txs_json_get_text(txs_test_row(output.result, "variants", 0), "error"));
    ck_assert_ptr_nonnull(txs_json_get_text(txs_test_row(output.result, "variants", 1), "error"));

    g_autoptr(txs_study) tiny = txs_test_simulate("'subjects': 2, 'taxa': 5");
    g_autoptr(GError) error = txs_test_refusal(tiny, contrast("sensitivity", "'vary': {}"));
    txs_assert_fault(error, "too_few_exposed");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, each_variant_is_the_selection_with_its_settings);
    tcase_add_test(cases, only_the_given_settings_have_to_work);
}
