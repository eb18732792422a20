/* The findings of a design, on which the design check and the jobs must agree. */
#include "tests/api/assess/jobs.h"
#include "tests/api/datasets/fixture.h"
#include "tests/support/trials.h"

#define SELECT "'type': 'select', 'dataset': 'study', 'fdr': 1e-4"
#define WEEKS "0 7 14 21 28"

enum {
    EXPOSED = 12
};
static const txs_arm two_arms[] = {
    {EXPOSED, WEEKS, {{14, INFINITY, 1, 0}}}, {12, WEEKS, TXS_UNTREATED}, {0}};

static txs_study *without_responders(const txs_arm *arms)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.responders[0] = 0;
    return txs_test_arms(settings, arms);
}

static json_t *check_design(const txs_study *study, const char *prepare)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = txs_test_json("{'prepare': {%s}}", prepare);
    json_t *check = txs_dataset_design(study, request, (txs_control){0}, &error);
    txs_assert_ok(check != NULL, error);
    return check;
}

static const json_t *finding_of(const json_t *check, const char *code)
{
    const json_t *finding = txs_find_item(json_object_get(check, "findings"), "code", code);
    ck_assert_msg(finding != NULL, "no %s among %s", code,
                  json_dumps(json_object_get(check, "findings"), 0));
    return finding;
}

/* The default selection, once the design check and every job have given this same warning. */
static txs_output warned(const txs_study *study, const char *code, bool causal)
{
    g_autoptr(json_t) check = check_design(study, "");
    txs_output selected = txs_test_job(study, SELECT);
    g_auto(txs_output) varied = txs_test_job(study, "'type': 'sensitivity', 'dataset': 'study'");
    g_auto(txs_output) traced = txs_test_job(
        study, "'type': 'counterfactual', 'fit': {'dataset': 'study'}, 'scenarios': "
               "[{'name': 'none'}, {'name': 'given', 'interventions': {'treatment': 1}}]");
    const json_t *results[] = {selected.result, varied.result, traced.result};
    for (size_t k = 0; k < G_N_ELEMENTS(results); k++) {
        const json_t *notice = txs_find_item(json_object_get(results[k], "notices"), "code", code);
        ck_assert_pstr_eq(txs_json_get_text(notice, "message"),
                          txs_json_get_text(finding_of(check, code), "message"));
        txs_assert_member(json_object_get(results[k], "claim"), "causal",
                          causal ? "true" : "false");
    }
    return selected;
}

static size_t count_selected(const json_t *result)
{
    size_t count = 0;
    for (size_t j = 0; j < json_array_size(json_object_get(result, "taxa")); j++) {
        count += json_is_true(json_object_get(txs_test_row(result, "taxa", j), "selected"));
    }
    return count;
}

START_TEST(without_controls_taxa_only_changed_during_the_course)
{
    g_autoptr(txs_study) study = without_responders((txs_arm[]){two_arms[0], {0}});
    g_auto(txs_output) output = warned(study, "confounded_with_time", false);
    ck_assert(g_str_has_prefix(txs_json_get_text(json_object_get(output.result, "claim"), "phrase"),
                               "changed during"));
}
END_TEST

START_TEST(a_drug_given_for_a_disturbance_is_not_said_to_cure_it)
{
    g_autoptr(txs_study) study = without_responders(two_arms);
    for (size_t i = 0; i < study->num_samples; i++) {
        if (study->sample_subjects[i] < EXPOSED && study->sample_times[i] == 14) {
            txs_test_scale_reads(study, i, 0, 3, 3);
        }
    }
    g_auto(txs_output) output = warned(study, "differed_before", false);
}
END_TEST

START_TEST(arms_that_differ_show_no_cause_for_taxa_near_zero)
{
    g_autoptr(txs_study) study =
        without_responders((txs_arm[]){{EXPOSED, WEEKS, {{0, INFINITY, 1, 0}}}, two_arms[1], {0}});
    for (size_t i = 0; i < study->num_samples; i++) {
        txs_test_scale_reads(study, i, 0, study->sample_subjects[i] < EXPOSED ? 8 : 0, 1e-9);
    }
    g_auto(txs_output) output = warned(study, "arms_differ", false);
    for (size_t j = 0; j < study->num_taxa; j++) {
        txs_assert_member(txs_test_row(output.result, "taxa", j), "causal",
                          j < 8 ? "false" : "true");
    }
}
END_TEST

START_TEST(a_time_without_controls_has_no_estimate)
{
    g_autoptr(txs_study) study =
        without_responders((txs_arm[]){two_arms[0], {12, "0 7 14 21", TXS_UNTREATED}, {0}});
    g_auto(txs_output) output = warned(study, "not_estimable", true);
    ck_assert(json_is_number(json_object_get(txs_test_cell(output.result, "effects", 0, 7), "p")));
    txs_assert_member(txs_test_cell(output.result, "effects", 0, 14), "p", "null");
    txs_assert_member(txs_test_cell(output.result, "effects", 0, 14), "effect", "null");
    ck_assert_uint_eq(count_selected(output.result), 0);
}
END_TEST

START_TEST(controls_seen_only_at_the_start_and_the_end_settle_the_end)
{
    g_autoptr(txs_study) study = without_responders(
        (txs_arm[]){{EXPOSED, WEEKS, {{0, INFINITY, 1, 0}}}, {12, "0 28", TXS_UNTREATED}, {0}});
    g_auto(txs_output) output = warned(study, "not_estimable", true);
    txs_assert_member(txs_test_cell(output.result, "effects", 0, 14), "effect", "null");
    ck_assert(json_is_number(json_object_get(txs_test_cell(output.result, "effects", 0, 28), "p")));
    ck_assert_uint_eq(count_selected(output.result), 0);
    g_auto(txs_output) traced = txs_test_job(
        study,
        "'type': 'counterfactual', 'fit': {'dataset': 'study'}, 'times': [14, 28], "
        "'scenarios': [{'name': 'none'}, {'name': 'given', 'interventions': {'treatment': 1}}]");
    txs_assert_member(txs_test_row(traced.result, "trajectories", 0), "extrapolated", "true");
    txs_assert_member(txs_test_row(traced.result, "trajectories", 1), "extrapolated", "false");
}
END_TEST

START_TEST(a_taxon_that_one_kind_of_host_lacks_has_no_ratio_of_fold_changes)
{
    g_autoptr(txs_study) study = without_responders(two_arms);
    double *hosts = txs_test_add_covariate(study, "host", "common rare");
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t subject = study->sample_subjects[i];
        hosts[subject] = subject % 3 == 0;
        study->abundance.values[study->abundance.starts[i]] *= subject % 3 > 0;
    }
    g_auto(txs_output) output = txs_test_job(
        study, SELECT ", 'moderator': {'covariate': 'host', 'values': ['common', 'rare']}");
    txs_assert_member(txs_test_row(output.result, "taxa", 0), "log2_fold_change", "null");
    ck_assert(json_is_number(
        json_object_get(txs_test_row(output.result, "taxa", 1), "log2_fold_change")));
}
END_TEST

/* The second level triples three taxa. It holds all exposed samples, or `share` of them. */
static txs_study *in_two_batches(const char *column, double share)
{
    txs_study *study = without_responders(two_arms);
    double *batches = txs_test_add_sample_column(study, column, "first second");
    for (size_t i = 0; i < study->num_samples; i++) {
        batches[i] =
            (double)study->sample_subjects[i] < share * EXPOSED && study->sample_times[i] > 14;
        txs_test_scale_reads(study, i, 0, 3, 1 + 2 * batches[i]);
    }
    return study;
}

START_TEST(a_batch_is_adjusted_for_by_its_name_or_on_request)
{
    g_autoptr(txs_study) plates = in_two_batches("plate", 0.75);
    g_auto(txs_output) adjusted = warned(plates, "adjusted", true);
    txs_assert_member(json_object_get(adjusted.result, "design"), "adjusted", "['plate']");
    ck_assert_uint_eq(count_selected(adjusted.result), 0);
    g_auto(txs_output) plain = txs_test_job(plates, SELECT ", 'prepare': {'adjust': []}");
    ck_assert_uint_eq(count_selected(plain.result), 3);

    g_autoptr(txs_study) kits = in_two_batches("freezer", 0.75);
    g_auto(txs_output) unasked = txs_test_job(kits, SELECT);
    g_auto(txs_output) asked = txs_test_job(kits, SELECT ", 'prepare': {'adjust': ['freezer']}");
    ck_assert(
        json_equal(json_object_get(unasked.result, "taxa"), json_object_get(plain.result, "taxa")));
    ck_assert(json_equal(json_object_get(asked.result, "taxa"),
                         json_object_get(adjusted.result, "taxa")));
    g_autoptr(GError) error =
        txs_test_refusal(kits, txs_test_json("{" SELECT ", 'prepare': {'adjust': ['plate']}}"));
    ck_assert_str_eq(txs_test_choice(txs_assert_fault(error, "unknown_column"), 0), "freezer");
}
END_TEST

START_TEST(a_batch_that_repeats_the_exposure_leaves_nothing_to_select)
{
    g_autoptr(txs_study) study = in_two_batches("plate", 1);
    g_auto(txs_output) output = warned(study, "batch_repeats_exposure", false);
    ck_assert_uint_eq(count_selected(output.result), 0);
    txs_assert_member(txs_test_row(output.result, "taxa", 0), "p", "null");
}
END_TEST

START_TEST(randomisation_is_used_on_request_unless_the_baselines_contradict_it)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.personal_sd = 0.02;
    g_autoptr(txs_study) study = txs_test_arms(
        settings,
        (txs_arm[]){{EXPOSED, "0 28", {{0, 28, 1, 0}}}, {12, "0 28", TXS_UNTREATED}, {0}});
    g_auto(txs_output) within = txs_test_job(study, SELECT);
    g_auto(txs_output) between = txs_test_job(study, SELECT ", 'randomised': true");
    double ratio = 0;
    for (size_t j = 0; j < study->num_taxa; j++) {
        ratio += txs_json_get_number(txs_test_row(between.result, "taxa", j), "se") /
                 txs_json_get_number(txs_test_row(within.result, "taxa", j), "se") /
                 (double)study->num_taxa;
    }
    /* Where subjects hardly differ, a change has twice the variance of one sample. */
    ck_assert_double_eq_tol(ratio, sqrt(0.5), 0.1);

    for (size_t i = 0; study->sample_subjects[i] < EXPOSED; i++) {
        txs_test_scale_reads(study, i, 0, 2, 2);
    }
    g_autoptr(GError) error =
        txs_test_refusal(study, txs_test_json("{" SELECT ", 'randomised': true}"));
    ck_assert_str_eq(txs_assert_fault(error, "baselines_differ")->field, "randomised");
}
END_TEST

START_TEST(the_design_check_gives_each_refusal_in_the_jobs_words)
{
    static const struct {
        const char *prepare;
        const char *finding;
        const char *fault;
        bool traceable;
    } refusals[] = {
        {"'covariates': ['arm']", "covariate_repeats_intervention",
         "covariate_repeats_intervention", false},
        {"'until': 14", "never_changes", "never_changes", false},
        {"'until': 0", "no_training_rows", "no_training_rows", false},
        {"'subjects': ['S1', 'S2', 'S20', 'S21']", "few_exposed", "too_few_exposed", true},
    };
    g_autoptr(txs_study) study = without_responders(two_arms);
    double *arms = txs_test_add_covariate(study, "arm", "drug placebo");
    for (size_t s = 0; s < study->num_subjects; s++) {
        arms[s] = s >= EXPOSED;
    }
    g_autoptr(json_t) check = check_design(study, refusals[_i].prepare);
    const json_t *jobs = json_object_get(check, "jobs");
    const json_t *finding = finding_of(check, refusals[_i].finding);
    txs_assert_member(finding, "severity", "'blocker'");
    txs_assert_member(txs_find_item(jobs, "type", "counterfactual"), "supported",
                      refusals[_i].traceable ? "true" : "false");
    const char *types[] = {"select", "sensitivity"};
    for (size_t k = 0; k < G_N_ELEMENTS(types); k++) {
        txs_assert_member(txs_find_item(jobs, "type", types[k]), "supported", "false");
        g_autoptr(GError) error = txs_test_refusal(
            study, txs_test_json("{'type': '%s', 'dataset': 'study', 'prepare': {%s}}", types[k],
                                 refusals[_i].prepare));
        ck_assert_str_eq(txs_assert_fault(error, refusals[_i].fault)->message,
                         txs_json_get_text(finding, "message"));
    }
}
END_TEST

/* Eight cages of two, the first four treated. On the last day, one mouse moves from cage 1 to 0. */
START_TEST(the_advice_to_set_group_can_be_followed_when_mice_change_cages)
{
    g_autoptr(GString) counts = g_string_new("sample,t1,t2\n");
    g_autoptr(GString) samples = g_string_new("sample,subject,day,cage,drug\n");
    for (int k = 0; k < 16 * 3; k++) {
        int mouse = k / 3;
        int day = k % 3;
        g_string_append_printf(counts, "s%d,%d,%d\n", k, 100 + k * k % 37, 100 + k * k % 23);
        g_string_append_printf(samples, "s%d,m%d,%d,c%d,%d\n", k, mouse, day,
                               mouse == 2 && day == 2 ? 0 : mouse / 2, mouse < 8 && day > 0);
    }
    g_autoptr(txs_study) study =
        txs_must_import(&(txs_case){.abundance = counts->str, .samples = samples->str});
    g_autoptr(GError) error = txs_test_refusal(study, txs_test_json("{" SELECT "}"));
    g_auto(txs_output) output =
        txs_test_job(study, SELECT ", 'group': '%s'",
                     txs_test_choice(txs_assert_fault(error, "group_undecided"), 0));
    txs_assert_member(json_object_get(output.result, "design"), "exposed_units", "3");
    txs_assert_member(json_object_get(output.result, "design"), "unexposed_units", "4");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, without_controls_taxa_only_changed_during_the_course);
    tcase_add_test(cases, a_drug_given_for_a_disturbance_is_not_said_to_cure_it);
    tcase_add_test(cases, arms_that_differ_show_no_cause_for_taxa_near_zero);
    tcase_add_test(cases, a_time_without_controls_has_no_estimate);
    tcase_add_test(cases, controls_seen_only_at_the_start_and_the_end_settle_the_end);
    tcase_add_test(cases, a_taxon_that_one_kind_of_host_lacks_has_no_ratio_of_fold_changes);
    tcase_add_test(cases, a_batch_is_adjusted_for_by_its_name_or_on_request);
    tcase_add_test(cases, a_batch_that_repeats_the_exposure_leaves_nothing_to_select);
    tcase_add_test(cases, randomisation_is_used_on_request_unless_the_baselines_contradict_it);
    tcase_add_loop_test(cases, the_design_check_gives_each_refusal_in_the_jobs_words, 0, 4);
    tcase_add_test(cases, the_advice_to_set_group_can_be_followed_when_mice_change_cages);
}
