/* What a selection can be asked: scenarios and times, which data to take, and views of the result.
 */
#include "tests/api/assess/jobs.h"
#include "tests/support/host.h"
#include "tests/support/trials.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

#define SELECT "'type': 'select', 'dataset': 'study'"
#define WEEKS "0 7 14 21 28"

static txs_trial *trial;
static txs_study *study;

static void set_up(void)
{
    trial = txs_test_enrol(
        txs_test_quiet(), (txs_arm[]){{8, WEEKS, {{7, 21, 2, 0}}}, {8, WEEKS, TXS_UNTREATED}, {0}});
    study = txs_trial_study(trial);
}

static void tear_down(void)
{
    txs_study_unref(study);
    txs_trial_free(trial);
}

static bool same(const txs_output *left, const txs_output *right, const char *key)
{
    return json_equal(json_object_get(left->result, key), json_object_get(right->result, key));
}

START_TEST(the_studys_own_question_can_be_spelt_in_many_ways)
{
    static const char *const spellings[] = {
        "'treated': {'treatment': 2}",
        "'treated': {'treatment': {'from': 0, 'to': 14}}",
        "'treated': {'treatment': [{'from': 7, 'to': 14}, {'to': 7}]}, 'times': [21, 7, 14]",
        "'treated': {'treatment': [2, 2, 0]}",
        "'treated': {'treatment': {'length': 2, 'dose': 2}}, 'horizon': 3",
    };
    g_auto(txs_output) plain = txs_test_job(study, SELECT);
    g_auto(txs_output) spelt = txs_test_job(study, SELECT ", %s", spellings[_i]);
    txs_assert_member(spelt.result, "treated", "{'treatment': [{'from': 0, 'to': 14, 'dose': 2}]}");
    txs_assert_member(spelt.result, "control", "{'treatment': 0}");
    txs_assert_member(spelt.result, "times", "[7, 14, 21]");
    ck_assert(same(&plain, &spelt, "effects") && same(&plain, &spelt, "taxa"));
}
END_TEST

START_TEST(a_later_course_has_the_same_effects_later)
{
    size_t taxon = txs_test_responder(trial);
    g_auto(txs_output) plain = txs_test_job(study, SELECT);
    g_auto(txs_output) later =
        txs_test_job(study, SELECT ", 'treated': {'treatment': {'from': 100, 'to': 114}}");
    txs_assert_member(later.result, "times", "[107, 114, 121]");
    for (int day = 7; day <= 21; day += 7) {
        ck_assert_double_eq_tol(
            txs_json_get_number(txs_test_cell(later.result, "effects", taxon, 100 + day), "effect"),
            txs_json_get_number(txs_test_cell(plain.result, "effects", taxon, day), "effect"),
            1e-9);
    }
}
END_TEST

START_TEST(a_course_that_cannot_be_is_refused)
{
    static const char *const courses[][2] = {{"{'from': 7, 'to': 0}", "out_of_range"},
                                             {"{'from': 0, 'length': 2}", "invalid_value"},
                                             {"[{'from': 0}, 1]", "wrong_type"}};
    g_autoptr(GError) error = txs_test_refusal(
        study, txs_test_json("{" SELECT ", 'treated': {'treatment': %s}}", courses[_i][0]));
    ck_assert_str_eq(txs_assert_fault(error, courses[_i][1])->field, "treated.treatment");
}
END_TEST

START_TEST(nothing_is_selected_where_nothing_was_seen)
{
    size_t taxon = txs_test_responder(trial);
    g_auto(txs_output) output = txs_test_job(study, SELECT ", 'times': [14, 60]");
    txs_assert_member(txs_test_cell(output.result, "effects", taxon, 14), "selected", "true");
    const json_t *late = txs_test_cell(output.result, "effects", taxon, 60);
    txs_assert_member(late, "p", "null");
    txs_assert_member(late, "observed", "null");
    txs_assert_member(late, "selected", "false");
    txs_assert_member(late, "extrapolated", "true");
    g_auto(txs_output) unseen = txs_test_job(study, SELECT ", 'times': [60]");
    txs_assert_member(txs_test_row(unseen.result, "taxa", taxon), "selected", "false");
    ck_assert(txs_test_has_notice(unseen.result, "beyond_follow_up"));
}
END_TEST

START_TEST(a_responders_row_tells_its_course)
{
    size_t taxon = txs_test_responder(trial);
    g_auto(txs_output) output = txs_test_job(study, SELECT);
    const json_t *row = txs_test_row(output.result, "taxa", taxon);
    double truth = trial->effects[0][taxon] *
                   txs_response_at(trial->settings.response, (txs_planned_course){0, 14, 2, 0}, 14);
    txs_assert_member(row, "onset_time", "7");
    txs_assert_member(row, "peak_time", "14");
    /* A tenth of it is left on day 21, which so quiet a study still shows. */
    ck_assert(json_is_true(
        json_object_get(txs_test_cell(output.result, "effects", taxon, 21), "selected")));
    txs_assert_member(row, "recovery_time", "null");
    txs_assert_member(row, "last_time", "21");
    txs_assert_member(row, "peak_study_time", "21");
    ck_assert_double_eq_tol(
        txs_json_get_number(row, "last_effect") / txs_json_get_number(row, "effect"), 0.1, 0.05);
    txs_assert_member(row, "prevalence_before", "1");
    ck_assert_double_eq_tol(txs_json_get_number(row, "log2_fold_change"), truth / G_LN2, 0.25);
    ck_assert_double_eq_tol(txs_json_get_number(row, "observed"),
                            txs_json_get_number(row, "effect"), 0.1);
    ck_assert((txs_json_get_number(row, "share_at_peak") >
               txs_json_get_number(row, "share_before")) == (truth > 0));
}
END_TEST

START_TEST(the_seed_changes_no_finding)
{
    g_auto(txs_output) first = txs_test_job(study, SELECT ", 'seed': 1");
    g_auto(txs_output) second = txs_test_job(study, SELECT ", 'seed': 2");
    ck_assert(same(&first, &second, "taxa") && !same(&first, &second, "effects"));
}
END_TEST

START_TEST(what_is_excluded_has_no_say)
{
    static const struct {
        const char *prepare;
        size_t samples; /* the first so many are then spoilt, in as many taxa */
        size_t taxa;
    } exclusions[] = {
        {"'exclude': {'taxa': ['tax1', 'tax2']}", 33, 2},
        {"'exclude': {'samples': ['sample1', 'sample2']}", 2, 10},
        {"'exclude': {'subjects': ['S1']}", 5, 10},
    };
    g_auto(txs_output) clean =
        txs_test_job(study, SELECT ", 'prepare': {%s}", exclusions[_i].prepare);
    g_auto(txs_output) whole = txs_test_job(study, SELECT);
    for (size_t i = 0; i < exclusions[_i].samples; i++) {
        txs_test_scale_reads(study, i, 0, exclusions[_i].taxa, 50 * (double)(i + 1));
    }
    g_auto(txs_output) spoilt =
        txs_test_job(study, SELECT ", 'prepare': {%s}", exclusions[_i].prepare);
    ck_assert(same(&clean, &spoilt, "taxa") && same(&clean, &spoilt, "effects") &&
              !same(&clean, &whole, "taxa"));
    ck_assert((txs_test_taxon(clean.result, "tax1") == NULL) == (_i == 0));
}
END_TEST

START_TEST(a_misspelt_exclusion_is_refused)
{
    static const char *const kinds[] = {"taxa", "samples", "subjects"};
    g_autoptr(GError) error = txs_test_refusal(
        study, txs_test_json("{" SELECT ", 'prepare': {'exclude': {'%s': ['typo']}}}", kinds[_i]));
    g_autofree char *field = g_strconcat("prepare.exclude.", kinds[_i], NULL);
    ck_assert_str_eq(((const txs_diagnostic *)txs_error_faults(error)->pdata[0])->field, field);
}
END_TEST

START_TEST(a_failed_library_is_dropped_and_min_reads_moves_the_bar)
{
    txs_test_scale_reads(study, 3, 0, study->num_taxa, 1e-3);
    txs_test_scale_reads(study, 8, 0, study->num_taxa, 0.1);
    static const char *const alike[][2] = {
        {"", "'min_reads': 0, 'exclude': {'samples': ['sample4']}"},
        {"'min_reads': 50000", "'min_reads': 0, 'exclude': {'samples': ['sample4', 'sample9']}"},
    };
    g_auto(txs_output) dropped = txs_test_job(study, SELECT ", 'prepare': {%s}", alike[_i][0]);
    g_auto(txs_output) excluded = txs_test_job(study, SELECT ", 'prepare': {%s}", alike[_i][1]);
    g_auto(txs_output) kept = txs_test_job(study, SELECT ", 'prepare': {'min_reads': 0}");
    ck_assert(same(&dropped, &excluded, "taxa") && !same(&dropped, &kept, "taxa"));
    char *notices = json_dumps(json_object_get(dropped.result, "notices"), 0);
    ck_assert_ptr_nonnull(strstr(notices, "sample4"));
    free(notices);
}
END_TEST

START_TEST(planned_taxa_keep_their_estimates_and_are_corrected_alone)
{
    g_auto(txs_output) all = txs_test_job(study, SELECT);
    g_auto(txs_output) planned = txs_test_job(study, SELECT ", 'taxa': ['tax7']");
    ck_assert_uint_eq(json_array_size(json_object_get(planned.result, "taxa")), 1);
    const json_t *row = txs_test_taxon(planned.result, "tax7");
    ck_assert_double_eq(txs_json_get_number(row, "effect"),
                        txs_json_get_number(txs_test_taxon(all.result, "tax7"), "effect"));
    ck_assert_double_eq(txs_json_get_number(row, "q"), txs_json_get_number(row, "p"));
    g_autoptr(GError) error =
        txs_test_refusal(study, txs_test_json("{" SELECT ", 'taxa': ['tax99']}"));
    txs_assert_fault(error, "unknown_taxon");
}
END_TEST

START_TEST(another_confidence_moves_only_the_bounds)
{
    g_auto(txs_output) output = txs_test_job(study, SELECT ", 'times': [14]");
    g_autoptr(json_t) before = json_deep_copy(output.result);
    g_autoptr(json_t) query = txs_test_json("{'confidence': 0.99}");
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_test_revise(&output, query, &error), error);
    double df = txs_json_get_number(json_object_get(before, "design"), "degrees_of_freedom");
    const char *lists[] = {"taxa", "effects"};
    for (size_t k = 0; k < 2 * study->num_taxa; k++) {
        const json_t *old = txs_test_row(before, lists[k % 2], k / 2);
        const json_t *row = txs_test_row(output.result, lists[k % 2], k / 2);
        double effect = txs_json_get_number(old, "effect");
        double se = txs_json_get_number(old, "se");
        ck_assert_double_eq_tol(txs_json_get_number(old, "upper"),
                                effect + gsl_cdf_tdist_Pinv(0.95, df) * se, 1e-9);
        ck_assert_double_eq_tol(txs_json_get_number(row, "lower"),
                                effect - gsl_cdf_tdist_Pinv(0.995, df) * se, 1e-9);
        ck_assert(json_equal(json_object_get(old, "selected"), json_object_get(row, "selected")));
    }
    txs_assert_member(output.result, "confidence", "0.99");
    ck_assert_ptr_nonnull(strstr(txs_json_get_text(output.result, "methods"), "99%"));
}
END_TEST

START_TEST(the_table_of_taxa_is_the_overall_list)
{
    g_auto(txs_output) output = txs_test_job(study, SELECT);
    g_autoptr(json_t) query = txs_test_json("{'table': 'taxa'}");
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) rows = g_string_new(NULL);
        g_auto(txs_writer) writer = txs_writer_to_string(rows);
        txs_write_rows(&writer, json_object_get(output.result, i == 0 ? "taxa" : "effects"));
        ck_assert(txs_writer_finish(&writer, &error) && rows->len > 0);
        g_autofree char *table = txs_test_table(&output, i == 0 ? query : NULL);
        ck_assert(strcmp(table, rows->str) == 0);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_loop_test(cases, the_studys_own_question_can_be_spelt_in_many_ways, 0, 5);
    tcase_add_test(cases, a_later_course_has_the_same_effects_later);
    tcase_add_loop_test(cases, a_course_that_cannot_be_is_refused, 0, 3);
    tcase_add_test(cases, nothing_is_selected_where_nothing_was_seen);
    tcase_add_test(cases, a_responders_row_tells_its_course);
    tcase_add_test(cases, the_seed_changes_no_finding);
    tcase_add_loop_test(cases, what_is_excluded_has_no_say, 0, 3);
    tcase_add_loop_test(cases, a_misspelt_exclusion_is_refused, 0, 3);
    tcase_add_loop_test(cases, a_failed_library_is_dropped_and_min_reads_moves_the_bar, 0, 2);
    tcase_add_test(cases, planned_taxa_keep_their_estimates_and_are_corrected_alone);
    tcase_add_test(cases, another_confidence_moves_only_the_bounds);
    tcase_add_test(cases, the_table_of_taxa_is_the_overall_list);
}
