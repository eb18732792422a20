/* The power job, its planned trials and its pilots. tests/e2e/planning.test.mjs holds its
 * predictions to effects planted in real samples. */
#include "api/assess/power_spec.h"
#include "core/base/numeric.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/host.h"
#include "tests/support/studies.h"

#include <string.h>

#define QUIET                                                                                      \
    "'noise_sd': 0.5, 'subject_sd': 0.7, 'not_carried': 0, 'detection_limit': 0, 'taxa': 24, "

static txs_planned_study plan_of(const char *members)
{
    g_autoptr(json_t) spec = txs_test_json("{'type': 'power', %s}", members);
    g_autoptr(GError) error = NULL;
    txs_host host = txs_test_host(NULL);
    txs_assert_ok(txs_job_check(spec, &host, &(txs_cost){0}, &error), error);
    /* What was filled in must pass again, as when a job is run anew. */
    txs_assert_ok(txs_job_check(spec, &host, &(txs_cost){0}, &error), error);
    txs_planned_study planned = txs_power_spec_read(spec);
    txs_assert_ok(txs_power_spec_choose_taxa(&planned, spec, NULL, &error), error);
    planned.model = (txs_model_options){0};
    return planned;
}

static txs_pilot *measure(const txs_study *study)
{
    g_autoptr(GError) error = NULL;
    txs_pilot *pilot = txs_pilot_measure(study, NULL, SIZE_MAX, (txs_control){0}, &error);
    txs_assert_ok(pilot != NULL, error);
    return pilot;
}

static txs_study *draw(const txs_planned_study *planned, size_t subjects)
{
    g_autoptr(txs_trial) trial = txs_planned_trial(planned, txs_planned_arms(planned, subjects), 1);
    return txs_trial_study(trial);
}

static double at_size(const json_t *result, size_t size, const char *key)
{
    return txs_json_get_number(txs_test_row(result, "curve", size), key);
}

static double amount(const txs_study *study, size_t sample, size_t taxon)
{
    const txs_abundance *table = &study->abundance;
    for (size_t k = table->starts[sample]; k < table->starts[sample + 1]; k++) {
        if (table->taxa[k] == taxon) {
            return table->values[k];
        }
    }
    return 0;
}

START_TEST(power_grows_with_the_subjects)
{
    g_auto(txs_output) output =
        txs_test_job(NULL, "'type': 'power', " QUIET "'subjects': [40, 4, 8], 'responders': 4, "
                           "'visits': 5, 'fold_change': 2.2, 'repeats': 12");
    ck_assert_double_eq(at_size(output.result, 0, "refused"), 12);
    ck_assert_double_eq(at_size(output.result, 0, "power"), 0);
    ck_assert(txs_test_has_notice(output.result, "design_refused"));
    ck_assert_double_eq(at_size(output.result, 1, "controls"), 4);
    ck_assert_double_lt(at_size(output.result, 1, "power"), 0.7);
    ck_assert_double_gt(at_size(output.result, 2, "power"), 0.8);
    ck_assert_double_le(at_size(output.result, 2, "fdr"),
                        0.2 + 2 * at_size(output.result, 2, "fdr_se"));
    ck_assert_uint_eq(txs_json_get_size(output.result, "subjects_needed"), 40);
    const char *methods = txs_json_get_text(output.result, "methods");
    ck_assert_ptr_nonnull(strstr(methods, "Of 24 taxa, 4 rise or fall 2.2-fold"));
    ck_assert_ptr_nonnull(strstr(methods, "With 40 subjects, 20 of them treated"));
    ck_assert_ptr_null(strstr(methods, "human"));
}
END_TEST

START_TEST(a_dozen_people_do_not_show_a_twofold_change)
{
    g_auto(txs_output) output =
        txs_test_job(NULL, "'type': 'power', 'subjects': [12], 'fold_change': 2, 'repeats': 6");
    ck_assert_double_lt(at_size(output.result, 0, "power"), 0.1);
    txs_assert_member(output.result, "subjects_needed", "null");
}
END_TEST

START_TEST(a_crossover_needs_fewer_subjects_than_parallel_arms)
{
    const char *format = "'type': 'power', " QUIET "'subjects': [16], 'responders': 4, 'repeats': "
                         "16, 'times': [0, 14, 28, 42], 'course': {'from': 0, 'to': 14}, 'design'";
    g_auto(txs_output) crossover = txs_test_job(NULL, "%s: 'crossover'", format);
    g_auto(txs_output) parallel = txs_test_job(NULL, "%s: 'parallel'", format);
    txs_assert_member(crossover.result, "courses",
                      "[{'from': 0, 'to': 14}, {'from': 28, 'to': 42}]");
    ck_assert_double_eq(at_size(crossover.result, 0, "treated"), 16);
    ck_assert(!txs_test_has_notice(crossover.result, "confounded_with_time"));
    ck_assert_double_gt(at_size(crossover.result, 0, "power"),
                        at_size(parallel.result, 0, "power") + 0.15);
}
END_TEST

START_TEST(drift_without_controls_shows_as_false_findings)
{
    g_auto(txs_output) output =
        txs_test_job(NULL, "'type': 'power', " QUIET "'subjects': [20], 'visits': 5, "
                           "'control_share': 0, 'drift_sd': 0.4, 'repeats': 4");
    ck_assert_double_gt(at_size(output.result, 0, "fdr"), 0.5);
    ck_assert(txs_test_has_notice(output.result, "confounded_with_time"));
}
END_TEST

START_TEST(sizes_and_arms_are_whole_cages)
{
    g_auto(txs_output) output =
        txs_test_job(NULL, "'type': 'power', " QUIET "'subjects': [4, 8, 32], 'cage_size': 5, "
                           "'visits': 2, 'repeats': 2");
    ck_assert_uint_eq(json_array_size(json_object_get(output.result, "curve")), 2);
    ck_assert_double_eq(at_size(output.result, 0, "controls"), 5);
    ck_assert_double_eq(at_size(output.result, 1, "subjects"), 35);
    ck_assert_double_eq(at_size(output.result, 1, "treated"), 20);
    ck_assert(!txs_test_has_notice(output.result, "confounded_with_time"));
}
END_TEST

START_TEST(cage_mates_share_their_noise_and_samples_get_lost)
{
    txs_planned_study planned =
        plan_of("'cage_size': 2, 'cage_share': 1, 'missed': 0.3, 'taxa': 24");
    g_autoptr(txs_study) source = draw(&planned, 12);
    g_autoptr(txs_pilot) pilot = measure(source);
    planned.pilot = pilot;
    planned.taxa = planned.candidates = pilot->taxa;
    g_autoptr(txs_study) study = draw(&planned, 100);
    ck_assert_pstr_eq(study->group, "cage");
    size_t unlike = 0;
    for (size_t j = 0; j < planned.taxa; j++) {
        ck_assert_double_eq(amount(study, 0, j), amount(study, planned.num_visits, j));
        unlike += amount(study, 0, j) != amount(study, 2 * planned.num_visits, j);
    }
    ck_assert_uint_gt(unlike, 0);
    double lost = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        lost += study->abundance.starts[i] == study->abundance.starts[i + 1];
    }
    ck_assert_double_eq_tol(lost / 700, 0.3, 0.06);
}
END_TEST

/* The log fold change of a responder at the visits 0, 2, 4 and 6, with a course from 0 to 4. */
static const struct {
    const char *members;
    double least[4];
    double spread;
} responses[] = {
    {"'fold_change': 2", {0, G_LN2, G_LN2, 0}, 1},
    {"'fold_change': [4, 2], 'half_time': 2", {0, G_LN2 / 1.5, G_LN2, G_LN2 / 2}, 2},
    {"'fold_change': 2, 'recovery_half_time': 1", {0, G_LN2, G_LN2, G_LN2 / 4}, 1},
    {"'effect': 0.8", {0, 1.2, 1.5, 0.375}, 2},
};

START_TEST(responders_change_as_much_as_was_asked)
{
    g_autofree char *members =
        g_strconcat("'times': [0, 2, 4, 6], 'course': {'from': 0, 'to': 4}, 'direction': 'up', "
                    "'responders': 100, ",
                    responses[_i].members, NULL);
    txs_planned_study planned = plan_of(members);
    g_autoptr(txs_trial) trial = txs_planned_trial(&planned, (txs_arm_sizes){0}, 1);
    txs_sort(trial->effects[0], 100);
    for (size_t v = 0; v < 4; v++) {
        double share =
            txs_response_at(trial->settings.response, planned.courses[0], planned.visits[v]);
        double least = responses[_i].least[v];
        ck_assert_double_eq_tol(trial->effects[0][0] * share, least, 1e-9 + 0.06 * least);
        ck_assert_double_eq_tol(trial->effects[0][99] * share, responses[_i].spread * least,
                                1e-9 + 0.06 * least);
    }
}
END_TEST

static const struct {
    const char *members;
    double from;
    double to;
} courses[] = {
    {"'visits': 6", 2, 5},
    {"'times': [14, -7, 0, 7]", 0, 14},
    {"'times': [1, 2, 3], 'baseline_visits': 2", 2, 3},
    {"'times': [0, 7, 30], 'course': {'from': 0, 'to': 0}", 0, 7},
    {"'times': [0, 7, 30], 'course': {'from': 2, 'to': 90}", 2, 30},
    {"'times': [0.1, 0.2, 0.3], 'design': 'crossover'", 0.1, 0.2},
};

START_TEST(the_course_follows_from_the_visits)
{
    txs_planned_study planned = plan_of(courses[_i].members);
    ck_assert_double_eq(planned.courses[0].start, courses[_i].from);
    ck_assert_double_eq(planned.courses[0].end, courses[_i].to);
}
END_TEST

static const char *const refusals[][3] = {
    {"'visits': 3, 'baseline_visits': 3", "out_of_range", "baseline_visits"},
    {"'times': [1, 2], 'course': {'from': 0}", "out_of_range", "course"},
    {"'times': [1, 2], 'course': {'from': 2}", "out_of_range", "course"},
    {"'times': [1, 2, 3], 'course': {'from': 2, 'to': 1}", "out_of_range", "course"},
    {"'times': [0, 8], 'course': {'from': 0, 'to': 4}", "course_unseen", "course"},
    {"'design': 'crossover', 'course': {'from': 0, 'to': 5}", "periods_overlap", "course"},
    {"'second_course': {'from': 5}", "conflict", "second_course"},
    {"'design': 'single', 'control_share': 0.5", "conflict", "control_share"},
    {"'effect': 1, 'fold_change': 2", "conflict", "effect"},
    {"'pilot': 'study', 'noise_sd': 1", "conflict", "noise_sd"},
    {"'taxa': 5, 'responders': 6", "out_of_range", "responders"},
    {"'pilot': 'study'", "pilot_too_small", "pilot"},
};

START_TEST(a_plan_that_cannot_be_meant_is_refused)
{
    g_autoptr(txs_study) study = txs_test_study("a:0 a:1 b:0 c:0", TXS_SCALE_COUNTS, 5, NULL);
    g_autoptr(GError) error =
        txs_test_refusal(study, txs_test_json("{'type': 'power', %s}", refusals[_i][0]));
    ck_assert_str_eq(txs_assert_fault(error, refusals[_i][1])->field, refusals[_i][2]);
}
END_TEST

START_TEST(extreme_settings_give_a_result)
{
    g_auto(txs_output) output = txs_test_job(
        NULL, "'type': 'power', 'subjects': [8], 'taxa': 4, 'repeats': 2, 'effect': 5, "
              "'persistence': 0.95, 'response_sd': 5, 'drift_sd': 5, 'times': [0, 1, 1000000]");
    ck_assert_double_le(at_size(output.result, 0, "power"), 1);
}
END_TEST

START_TEST(a_study_drawn_from_a_pilot_measures_as_the_pilot_does)
{
    txs_planned_study planned = plan_of("'times': [0, 7, 14, 21], 'taxa': 60");
    g_autoptr(txs_study) source = draw(&planned, 60);
    g_autoptr(txs_pilot) pilot = measure(source);
    planned.pilot = pilot;
    planned.taxa = planned.candidates = pilot->taxa;
    g_autoptr(txs_study) copy = draw(&planned, 120);
    g_autoptr(txs_pilot) again = measure(copy);
    ck_assert_double_eq_tol(again->zeros, pilot->zeros, 0.03);
    ck_assert_double_eq_tol(again->within_sd, pilot->within_sd, 0.1);
    ck_assert_double_eq_tol(again->between_sd, pilot->between_sd, 0.15);
}
END_TEST

START_TEST(a_pilots_own_response_is_not_taken_for_noise)
{
    const char *format = QUIET "'times': [0, 7, 14], 'responders': 16, 'fold_change': ";
    double within[2];
    for (size_t k = 0; k < 2; k++) {
        g_autofree char *members = g_strconcat(format, k == 0 ? "1.01" : "6", NULL);
        txs_planned_study planned = plan_of(members);
        g_autoptr(txs_study) study = draw(&planned, 40);
        g_autoptr(txs_pilot) pilot = measure(study);
        within[k] = pilot->within_sd;
    }
    ck_assert_double_eq_tol(within[1], within[0], 0.1);
}
END_TEST

START_TEST(a_result_says_what_it_took_from_its_pilot)
{
    txs_planned_study planned = plan_of(QUIET "'times': [0, 7]");
    g_autoptr(txs_study) study = draw(&planned, 10);
    g_auto(txs_output) output =
        txs_test_job(study, "'type': 'power', 'pilot': 'study', 'taxa': 20, 'subjects': [10], "
                            "'times': [0, 70], 'repeats': 2");
    const json_t *pilot = json_object_get(output.result, "pilot");
    txs_assert_member(pilot, "taxa", "20");
    ck_assert_double_eq_tol(txs_json_get_number(pilot, "depth"), 24 * TXS_USUAL_READS_PER_TAXON,
                            1000);
    ck_assert_ptr_nonnull(
        strstr(txs_json_get_text(output.result, "methods"), "20 samples from 10 subjects"));
    ck_assert(txs_test_has_notice(output.result, "beyond_pilot"));
}
END_TEST

START_TEST(a_plan_takes_its_pilots_visits_in_any_unit_of_time)
{
    static const char *const visits[] = {"", "'visits': 3,"};
    static const char *const expected[][2] = {
        {"[-7.0, 0.0, 7.0, 14.0, 28.0]", "[-168.0, 0.0, 168.0, 336.0, 672.0]"},
        {"[0.0, 7.0, 14.0]", "[0.0, 168.0, 336.0]"}};
    txs_planned_study planned = plan_of(QUIET "'times': [-7, 0, 7, 14, 28]");
    g_autoptr(txs_study) study = draw(&planned, 16);
    double powers[2];
    for (size_t in_hours = 0; in_hours < 2; in_hours++) {
        g_autofree char *members = g_strconcat(
            visits[_i], "'type': 'power', 'pilot': 'study', 'subjects': [12], 'repeats': 10", NULL);
        g_auto(txs_output) output = txs_test_job(study, members);
        txs_assert_member(output.result, "times", expected[_i][in_hours]);
        ck_assert_double_eq(
            txs_json_get_number(json_array_get(json_object_get(output.result, "courses"), 0),
                                "from"),
            0);
        powers[in_hours] = txs_json_get_number(
            json_array_get(json_object_get(output.result, "curve"), 0), "power");
        for (size_t i = 0; i < study->num_samples; i++) {
            study->sample_times[i] *= 24;
        }
        for (size_t c = 0; c < study->interventions[0].num_courses; c++) {
            study->interventions[0].courses[c].start *= 24;
            study->interventions[0].courses[c].end *= 24;
        }
    }
    ck_assert_double_eq_tol(powers[1], powers[0], 0.02);
}
END_TEST

START_TEST(the_default_variation_is_that_of_the_human_gut)
{
    const char *const folders[] = {"antibiotics", "diet", "fermented", "yogurt"};
    double real[3][G_N_ELEMENTS(folders)];
    for (size_t k = 0; k < G_N_ELEMENTS(folders); k++) {
        g_autoptr(txs_study) study = txs_reference_study(folders[k]);
        g_autoptr(txs_pilot) pilot = measure(study);
        real[0][k] = pilot->zeros;
        real[1][k] = pilot->within_sd;
        real[2][k] = pilot->between_sd;
    }
    txs_planned_study planned = plan_of("'times': [0, 14, 28, 42]");
    double own[3] = {0};
    for (uint64_t seed = 0; seed < 8; seed++) {
        g_autoptr(txs_trial) trial = txs_planned_trial(&planned, (txs_arm_sizes){40, 20}, seed);
        g_autoptr(txs_study) study = txs_trial_study(trial);
        g_autoptr(txs_pilot) pilot = measure(study);
        txs_add_scaled(own, 1.0 / 8, (double[]){pilot->zeros, pilot->within_sd, pilot->between_sd},
                       3);
    }
    for (size_t k = 0; k < 3; k++) {
        ck_assert_double_eq_tol(own[k] / txs_quantile(real[k], G_N_ELEMENTS(folders), 0.5), 1, 0.1);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, power_grows_with_the_subjects);
    tcase_add_test(cases, a_dozen_people_do_not_show_a_twofold_change);
    tcase_add_test(cases, a_crossover_needs_fewer_subjects_than_parallel_arms);
    tcase_add_test(cases, drift_without_controls_shows_as_false_findings);
    tcase_add_test(cases, sizes_and_arms_are_whole_cages);
    tcase_add_test(cases, cage_mates_share_their_noise_and_samples_get_lost);
    tcase_add_loop_test(cases, responders_change_as_much_as_was_asked, 0, G_N_ELEMENTS(responses));
    tcase_add_loop_test(cases, the_course_follows_from_the_visits, 0, G_N_ELEMENTS(courses));
    tcase_add_loop_test(cases, a_plan_that_cannot_be_meant_is_refused, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(cases, extreme_settings_give_a_result);
    tcase_add_test(cases, a_study_drawn_from_a_pilot_measures_as_the_pilot_does);
    tcase_add_test(cases, a_pilots_own_response_is_not_taken_for_noise);
    tcase_add_loop_test(cases, a_plan_takes_its_pilots_visits_in_any_unit_of_time, 0, 2);
    tcase_add_test(cases, a_result_says_what_it_took_from_its_pilot);
    txs_test_add_reference(cases, the_default_variation_is_that_of_the_human_gut);
}
