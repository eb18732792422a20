#include "tests/api/assess/jobs.h"
#include "tests/support/host.h"
#include "tests/support/studies.h"

#include <math.h>
#include <string.h>

#define SELECT "'type': 'select', 'dataset': 'study', 'treated': {'treatment': 1}"
#define FIT "'fit': {'dataset': 'study'}"
#define SMALL "'taxa': 24, 'subjects': 16, 'controls': 8, 'responders': 4, 'effect': 1.5"

START_TEST(results_do_not_depend_on_the_workers)
{
    static const char *const specs[] = {
        SELECT ", 'splits': 30",
        "'type': 'forecast', " FIT,
        "'type': 'counterfactual', " FIT ", 'scenarios': [{'name': 'a'}, {'name': 'b', "
        "'interventions': {'treatment': 1}}]",
    };
    g_autoptr(txs_study) study = txs_test_trial("'taxa': 70, 'responders': 9, 'missed': 0.1");
    g_auto(txs_output) serial = txs_test_job(study, "%s", specs[_i]);
    int idle = 3;
    txs_control shared = {.context = &idle, .share = txs_share_with_threads};
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec = txs_test_json("{%s}", specs[_i]);
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) parallel = {0};
    txs_assert_ok(txs_job_run(spec, &host, shared, &parallel, &error), error);
    ck_assert(json_equal(serial.result, parallel.result));
}
END_TEST

START_TEST(another_rate_needs_no_refit)
{
    g_autoptr(txs_study) study = txs_test_trial("'responders': 30, 'effect': 0.3");
    g_auto(txs_output) loose = txs_test_job(study, SELECT);
    g_auto(txs_output) strict = txs_test_job(study, SELECT ", 'fdr': 0.01");
    ck_assert(
        !json_equal(json_object_get(loose.result, "taxa"), json_object_get(strict.result, "taxa")));
    g_autoptr(json_t) query = txs_test_json("{'fdr': 0.01}");
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_test_revise(&loose, query, &error), error);
    ck_assert(json_equal(loose.result, strict.result));
}
END_TEST

START_TEST(values_after_the_origin_change_no_forecast)
{
    const char *spec =
        "'type': 'forecast', 'origin': 6, 'subjects': ['S1', 'S16'], 'fit': {'dataset': "
        "'study', 'prepare': {'subjects': ['S2', 'S3', 'S4', 'S12', 'S13', 'S14']}}";
    g_autoptr(txs_study) study = txs_test_trial(SMALL ", 'missed': 0.3, 'treated_depth': 0.3");
    g_auto(txs_output) before = txs_test_job(study, "%s", spec);
    for (size_t i = 0; i < study->num_samples; i++) {
        bool hidden = study->sample_subjects[i] % 15 == 0 && study->sample_times[i] > 6;
        for (size_t k = study->abundance.starts[i]; hidden && k < study->abundance.starts[i + 1];
             k++) {
            study->abundance.values[k] = (double)(1 + k % 977);
        }
    }
    g_auto(txs_output) after = txs_test_job(study, "%s", spec);
    ck_assert(json_equal(before.result, after.result));
    const json_t *times = json_object_get(txs_test_row(after.result, "series", 1), "times");
    ck_assert_double_eq(json_number_value(json_array_get(times, 0)), 7);
}
END_TEST

START_TEST(a_counterfactual_follows_pulses_doses_and_covariates)
{
    g_autoptr(txs_study) study = txs_test_trial(
        "'taxa': 24, 'subjects': 80, 'controls': 20, 'responders': 1, 'upward': true, 'effect': 1, "
        "'dose': 'per_step', 'host': 'two_level', 'host_share': 1, 'loads': true, 'persistence': "
        "0");
    g_auto(txs_output) output = txs_test_job(
        study, "'type': 'counterfactual', 'fit': {'dataset': 'study', 'prepare': "
               "{'covariates': ['host']}}, "
               "'taxa': ['tax1'], 'horizon': 3, 'scenarios': ["
               "{'name': 'off', 'interventions': {'treatment': 0}},"
               "{'name': 'pulse', 'interventions': {'treatment': [0, 1, 0]}},"
               "{'name': 'double', 'interventions': {'treatment': [0, 2, 0]}},"
               "{'name': 'A', 'interventions': {'treatment': 1}, 'covariates': {'host': 'A'}},"
               "{'name': 'B', 'interventions': {'treatment': 1}, 'covariates': {'host': 'B'}, "
               "'against': 'A'}]");
    double means[12];
    for (size_t i = 0; i < 12; i++) {
        means[i] = txs_json_get_number(txs_test_row(output.result, "differences", i), "mean");
    }
    ck_assert_double_eq(means[0], 0);
    ck_assert_double_eq_tol(means[1], 1.5, 0.6);
    ck_assert_double_eq_tol(means[2], 0, 0.3);
    ck_assert_double_eq_tol(means[4], 2 * means[1], 0.01);
    ck_assert_str_eq(txs_json_get_text(txs_test_row(output.result, "differences", 9), "against"),
                     "A");
    ck_assert_double_eq_tol(fabs(means[9]), 1.5, 0.7);
}
END_TEST

START_TEST(a_result_claims_no_more_than_its_design_allows)
{
    static const struct {
        const char *settings;
        const char *phrase;
        const char *notice;
    } designs[] = {
        {"'responders': 5", "responded to treatment", NULL},
        {"'controls': 0", "changed during treatment", "confounded_with_time"},
        {"'taxa': 10", "responded to treatment, relative to the community",
         "relative_to_community"},
        {"'responders': 45, 'upward': true", "responded to treatment, relative to the community",
         "relative_to_community"},
        {"'responders': 45, 'upward': true, 'loads': true", "responded to treatment", NULL},
    };
    g_autoptr(txs_study) study = txs_test_trial(designs[_i].settings);
    g_auto(txs_output) output = txs_test_job(study, SELECT);
    ck_assert_str_eq(txs_json_get_text(json_object_get(output.result, "claim"), "phrase"),
                     designs[_i].phrase);
    ck_assert_ptr_nonnull(strstr(txs_json_get_text(output.result, "summary"), designs[_i].phrase));
    ck_assert(designs[_i].notice == NULL || txs_test_has_notice(output.result, designs[_i].notice));
}
END_TEST

START_TEST(a_scenario_outside_the_observed_range_is_noticed)
{
    g_autoptr(txs_study) study = txs_test_trial(SMALL);
    g_auto(txs_output) inside =
        txs_test_job(study, "'type': 'forecast', " FIT ", 'interventions': {'treatment': 1}");
    g_auto(txs_output) outside =
        txs_test_job(study, "'type': 'forecast', " FIT ", 'interventions': {'treatment': 3}");
    ck_assert(!txs_test_has_notice(inside.result, "extrapolated"));
    ck_assert(txs_test_has_notice(outside.result, "extrapolated"));
}
END_TEST

static const struct {
    const char *settings;
    const char *spec;
    const char *code;
} refusals[] = {
    {SMALL, "'type': 'select', 'dataset': 'study', 'treated': {'diet': 1}", "unknown_intervention"},
    {SMALL, SELECT ", 'control': {'treatment': 1}", "scenarios_agree"},
    {SMALL, SELECT ", 'control': {'treatment': [0, 0]}, 'horizon': 3", "wrong_length"},
    {SMALL, SELECT ", 'prepare': {'subjects': ['nobody']}", "unknown_subject"},
    {SMALL, SELECT ", 'prepare': {'rank': 'genus'}", "no_taxonomy"},
    {SMALL, SELECT ", 'prepare': {'until': 3}", "never_changes"},
    {SMALL, SELECT ", 'prepare': {'until': 0}", "no_training_rows"},
    {SMALL, SELECT ", 'prepare': {'until': -1}", "no_samples_left"},
    {SMALL, SELECT ", 'model': {'settings': {'rounds': 3}}", "unknown_field"},
    {"'controls': 28", SELECT, "too_few_exposed"},
    {"'subjects': 24, 'controls': 12, 'cage_size': 6", SELECT, "too_few_exposed"},
    {"'controls': 26, 'host': 'two_level'",
     SELECT ", 'moderator': {'covariate': 'host', 'values': ['A', 'B']}", "too_few_exposed"},
    {"'host': 'two_level'", SELECT ", 'moderator': {'covariate': 'host', 'values': ['A', 'C']}",
     "unknown_level"},
    {SMALL, "'type': 'forecast', " FIT ", 'origin': -5", "no_history"},
    {SMALL, "'type': 'forecast', " FIT ", 'taxa': ['tax99']", "unknown_taxon"},
    {SMALL, "'type': 'counterfactual', " FIT ", 'scenarios': [{'name': 'a', 'against': 'b'}]",
     "unknown_scenario"},
    {"'host': 'numeric'",
     "'type': 'counterfactual', " FIT ", 'scenarios': [{'name': 'a', 'covariates': {'host': 1}}]",
     "covariate_not_modelled"},
};

START_TEST(a_question_that_cannot_be_answered_is_refused)
{
    g_autoptr(txs_study) study = txs_test_trial(refusals[_i].settings);
    g_autoptr(GError) error = txs_test_refusal(study, txs_test_json("{%s}", refusals[_i].spec));
    txs_assert_fault(error, refusals[_i].code);
}
END_TEST

START_TEST(a_column_that_looks_like_a_cage_needs_a_decision)
{
    g_autoptr(txs_study) study = txs_test_trial(SMALL ", 'cage_size': 2");
    study->suspected_group = g_steal_pointer(&study->group);
    g_autoptr(GError) error = txs_test_refusal(study, txs_test_json("{" SELECT "}"));
    ck_assert_str_eq(txs_test_choice(txs_assert_fault(error, "group_undecided"), 0), "cage");
    g_auto(txs_output) caged = txs_test_job(study, SELECT ", 'group': 'cage'");
    g_auto(txs_output) independent = txs_test_job(study, SELECT ", 'group': null");
    ck_assert_uint_eq(txs_json_get_size(json_object_get(caged.result, "design"), "exposed_units"),
                      4);
    ck_assert_uint_eq(
        txs_json_get_size(json_object_get(independent.result, "design"), "exposed_units"), 8);
}
END_TEST

static void add_twin(txs_study *study)
{
    g_autofree double *readings = g_new(double, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        readings[i] = study->sample_subjects[i] >= 8 && study->sample_times[i] >= 6;
    }
    txs_test_add_column(study, "twin", readings);
}

START_TEST(interventions_that_go_together_are_only_compared_together)
{
    g_autoptr(txs_study) study = txs_test_trial(SMALL ", 'loads': true");
    add_twin(study);
    g_autoptr(GError) error = txs_test_refusal(study, txs_test_json("{" SELECT "}"));
    txs_assert_fault(error, "interventions_confounded");
    g_auto(txs_output) both = txs_test_job(
        study, "'type': 'select', 'dataset': 'study', 'treated': {'treatment': 1, 'twin': 1}");
    ck_assert_str_eq(txs_json_get_text(json_object_get(both.result, "claim"), "phrase"),
                     "responded to treatment and twin");
}
END_TEST

START_TEST(the_arm_is_no_covariate)
{
    g_autoptr(txs_study) study = txs_reference_study("diet");
    g_autoptr(GError) error = txs_test_refusal(
        study, txs_test_json("{'type': 'select', 'dataset': 'study', 'treated': {'Animal': 1}, "
                             "'control': {'Plant': 1}, 'prepare': {'covariates': ['arm']}}"));
    txs_assert_fault(error, "covariate_repeats_intervention");
}
END_TEST

START_TEST(taxa_that_stay_put_do_not_fall_because_most_others_rise)
{
    g_autoptr(txs_study) study = txs_reference_study("postpartum");
    g_auto(txs_output) output =
        txs_test_job(study, "'type': 'select', 'dataset': 'study', 'treated': {'postpartum': 1}");
    g_autoptr(json_t) directions = json_object();
    for (size_t j = 0; j < json_array_size(json_object_get(output.result, "taxa")); j++) {
        const json_t *row = txs_test_row(output.result, "taxa", j);
        json_object_set(directions, txs_json_get_text(row, "taxon"),
                        json_object_get(row, "direction"));
    }
    ck_assert_pstr_eq(txs_json_get_text(directions, "Lactobacillus"), "down");
    ck_assert_pstr_eq(txs_json_get_text(directions, "Prevotella"), "up");
    ck_assert(json_is_null(json_object_get(directions, "Actinomyces")));
    ck_assert(txs_test_has_notice(output.result, "relative_to_community"));
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, results_do_not_depend_on_the_workers, 0, 3);
    tcase_add_test(cases, another_rate_needs_no_refit);
    tcase_add_test(cases, values_after_the_origin_change_no_forecast);
    tcase_add_test(cases, a_counterfactual_follows_pulses_doses_and_covariates);
    tcase_add_loop_test(cases, a_result_claims_no_more_than_its_design_allows, 0, 5);
    tcase_add_test(cases, a_scenario_outside_the_observed_range_is_noticed);
    tcase_add_loop_test(cases, a_question_that_cannot_be_answered_is_refused, 0,
                        G_N_ELEMENTS(refusals));
    tcase_add_test(cases, a_column_that_looks_like_a_cage_needs_a_decision);
    tcase_add_test(cases, interventions_that_go_together_are_only_compared_together);
    txs_test_add_reference(cases, taxa_that_stay_put_do_not_fall_because_most_others_rise);
    txs_test_add_reference(cases, the_arm_is_no_covariate);
}
