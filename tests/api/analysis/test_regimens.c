/* Doses, ramps, repeats and pairs whose responses do not simply scale and add. */
#include "tests/api/assess/jobs.h"
#include "tests/api/datasets/fixture.h"
#include "tests/support/studies.h"
#include "tests/support/trials.h"

#define SELECT "'type': 'select', 'dataset': 'study', 'fdr': 1e-4"
#define WEEKS "0 7 14 21 28"

/* The effect is in proportion to the dose, or full from the lowest on, or only at the highest. */
START_TEST(each_dose_has_a_curve_of_its_own)
{
    const double doses[] = {0.1, 1, 2};
    const double least_doses[] = {0, 0.1, 2};
    txs_trial_settings settings = txs_test_quiet();
    settings.response = (txs_response){TXS_RESPONSE_LASTING, .least_dose = least_doses[_i]};
    settings.noise_sd = 0.15; /* or the size factors' own slight bend would show */
    txs_arm arms[5] = {{12, WEEKS, TXS_UNTREATED}};
    for (size_t k = 0; k < 3; k++) {
        arms[k + 1] = (txs_arm){12, WEEKS, {{14, INFINITY, doses[k], 0}}};
    }
    g_autoptr(txs_trial) trial = txs_test_enrol(settings, arms);
    g_autoptr(txs_study) study = txs_test_arms(settings, arms);
    size_t taxon = txs_test_responder(trial);
    for (size_t k = 0; k < 3; k++) {
        g_auto(txs_output) output = txs_test_job(
            study, SELECT ", 'treated': {'treatment': [{'from': 0, 'dose': %g}]}", doses[k]);
        const json_t *row = txs_test_cell(output.result, "effects", taxon, 14);
        double truth = 1.5 * (_i == 0 ? doses[k] : doses[k] >= least_doses[_i]);
        double reference = txs_json_get_number(row, "reference");
        ck_assert_double_eq_tol(fabs(txs_json_get_number(row, "effect") - reference), truth, 0.3);
        ck_assert_double_eq_tol(fabs(txs_json_get_number(row, "observed") - reference), truth, 0.3);
    }
}
END_TEST

/* The first taxon triples under both interventions. Alone, each does half of that, or nothing. */
START_TEST(two_interventions_together_have_a_curve_of_their_own)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.responders[0] = settings.responders[1] = 0;
    const txs_planned_course first = {14, INFINITY, 1, 0};
    const txs_planned_course second = {14, INFINITY, 1, 1};
    g_autoptr(txs_study) study = txs_test_arms(settings, (txs_arm[]){{8, WEEKS, TXS_UNTREATED},
                                                                     {8, WEEKS, {first}},
                                                                     {8, WEEKS, {second}},
                                                                     {8, WEEKS, {first, second}},
                                                                     {0}});
    const double alone = _i == 0 ? 0.5 : 0;
    const double shares[] = {0, alone, alone, 1};
    for (size_t i = 0; i < study->num_samples; i++) {
        double share = study->sample_times[i] > 14 ? shares[study->sample_subjects[i] / 8] : 0;
        txs_test_scale_reads(study, i, 0, 1, pow(3, share));
    }
    const struct {
        const char *question;
        double share;
    } cases[] = {
        {"'treated': {'treatment': 1}", alone},
        {"'treated': {'treatment2': 1}", alone},
        {"'treated': {'treatment': 1, 'treatment2': 1}", 1},
        {"'treated': {'treatment': 1, 'treatment2': 1}, 'control': {'treatment': 1}", 1 - alone}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_auto(txs_output) output = txs_test_job(study, SELECT ", %s", cases[k].question);
        const json_t *row = txs_test_cell(output.result, "effects", 0, 14);
        double truth = cases[k].share * log(3) + txs_json_get_number(row, "reference");
        ck_assert_double_eq_tol(txs_json_get_number(row, "effect"), truth, 0.15);
        ck_assert_double_eq_tol(txs_json_get_number(row, "observed"), truth, 0.15);
    }
}
END_TEST

/* The first course triples a taxon while it lasts. The second, at one of two times, does nothing.
 */
START_TEST(a_later_course_has_a_curve_of_its_own)
{
    const char *visits = "0 7 14 21 28 35";
    txs_trial_settings settings = txs_test_quiet();
    settings.responders[0] = 0;
    g_autoptr(txs_study) study =
        txs_test_arms(settings, (txs_arm[]){{8, visits, {{0, 7, 1, 0}, {14, 21, 1, 0}}},
                                            {8, visits, {{0, 7, 1, 0}, {21, 28, 1, 0}}},
                                            {8, visits, TXS_UNTREATED},
                                            {0}});
    for (size_t i = 0; i < study->num_samples; i++) {
        txs_test_scale_reads(study, i, 0, 1,
                             study->sample_subjects[i] < 16 && study->sample_times[i] == 7 ? 3 : 1);
    }
    g_auto(txs_output) output = txs_test_job(
        study, SELECT ", 'treated': {'treatment': [{'from': 0, 'to': 7}, {'from': 14, 'to': 21}]}");
    for (int time = 7; time <= 21; time += 7) {
        const json_t *row = txs_test_cell(output.result, "effects", 0, time);
        ck_assert_double_eq_tol(txs_json_get_number(row, "effect"), time == 7 ? log(3) : 0, 0.15);
    }
}
END_TEST

/* The first taxon triples at every step of the ramp. One subject misses the second. */
START_TEST(a_ramp_in_a_column_is_asked_as_it_was_given)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.responders[0] = 0;
    settings.as_columns = true;
    txs_arm ramp = {11, WEEKS, {{0, 7, 5, 0}, {7, 14, 10, 0}, {14, 21, 20, 0}}};
    txs_arm gap = ramp;
    gap.subjects = 1;
    gap.visits = "0 7 21 28";
    g_autoptr(txs_study) study =
        txs_test_arms(settings, (txs_arm[]){ramp, gap, {12, WEEKS, TXS_UNTREATED}, {0}});
    for (size_t i = 0; i < study->num_samples; i++) {
        txs_test_scale_reads(study, i, 0, 1, study->interventions->readings[i] > 0 ? 3 : 1);
    }
    g_auto(txs_output) output = txs_test_job(study, SELECT);
    ck_assert_uint_eq(
        json_array_size(json_object_get(json_object_get(output.result, "treated"), "treatment")),
        3);
    for (int time = 7; time <= 28; time += 7) {
        const json_t *row = txs_test_cell(output.result, "effects", 0, time);
        ck_assert_double_eq_tol(txs_json_get_number(row, "effect"), time < 28 ? log(3) : 0, 0.15);
    }
}
END_TEST

/* As periods of four days, they would have the responses end early, and the late samples stand for
 * baselines. */
START_TEST(two_arms_that_start_on_different_days_are_no_periods)
{
    const char *days = "-5 -1 0 1 2 4 6 10 20 30";
    g_autoptr(txs_study) study =
        txs_test_arms(txs_test_quiet(),
                      (txs_arm[]){{8, days, {{-5, 0, 1, 0}}}, {8, days, {{-1, -1, 1, 1}}}, {0}});
    g_auto(txs_output) output =
        txs_test_job(study, SELECT ", 'treated': {'treatment': 1}, 'control': {'treatment2': 1}");
    txs_assert_member(json_object_get(output.result, "claim"), "causal", "true");
    txs_assert_member(output.result, "start", "-5");
    ck_assert(!txs_test_has_notice(output.result, "carry_over_assumed"));
    ck_assert(json_is_number(json_object_get(txs_test_cell(output.result, "effects", 0, 35), "p")));
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    txs_prescription other = txs_prescription_as_given(1);
    g_array_append_val(txs_question_scenario(&question, TXS_CONTROL)->prescriptions, other);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    ck_assert(isinf(design->form.period));
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, two_arms_that_start_on_different_days_are_no_periods);
    tcase_add_loop_test(cases, each_dose_has_a_curve_of_its_own, 0, 3);
    tcase_add_loop_test(cases, two_interventions_together_have_a_curve_of_their_own, 0, 2);
    tcase_add_test(cases, a_later_course_has_a_curve_of_its_own);
    tcase_add_test(cases, a_ramp_in_a_column_is_asked_as_it_was_given);
}
