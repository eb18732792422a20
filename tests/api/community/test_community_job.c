/* What a community's result says in each design, and how the job runs. */
#include "api/base/schema.h"
#include "core/base/random.h"
#include "core/community/unit_contrast.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/host.h"
#include "tests/support/trees.h"
#include "tests/support/trials.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

#define COMMUNITY "'type': 'community', 'dataset': 'study'"
#define DOSED                                                                                      \
    {                                                                                              \
        {                                                                                          \
            0, 14, 1, 0                                                                            \
        }                                                                                          \
    }

static txs_study *two_arms(txs_trial_settings settings, size_t each, const char *visits)
{
    return txs_test_arms(settings,
                         (txs_arm[]){{each, visits, DOSED}, {each, visits, TXS_UNTREATED}, {0}});
}

static txs_trial_settings without_effect(void)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.responders[0] = settings.responders[1] = 0;
    return settings;
}

static double at_visit(const txs_output *output, size_t visit, const char *member)
{
    const json_t *value =
        json_object_get(txs_test_row(output->result, "separation", visit), member);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void assert_says(const txs_output *output, const char *member, const char *words)
{
    const char *text = txs_json_get_text(output->result, member);
    ck_assert_msg(strstr(text, words) != NULL, "%s", text);
}

START_TEST(every_visit_has_a_row_in_the_studys_own_time)
{
    const char *visits = "3 10 17 24 66";
    g_autoptr(txs_study) study =
        txs_test_arms(txs_test_quiet(),
                      (txs_arm[]){{8, visits, {{10, 24, 1, 0}}}, {8, visits, TXS_UNTREATED}, {0}});
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    const double times[] = {-7, 0, 7, 14, 56};
    ck_assert_uint_eq(json_array_size(json_object_get(output.result, "separation")), 5);
    for (size_t v = 0; v < 5; v++) {
        ck_assert_double_eq(at_visit(&output, v, "time"), times[v]);
        ck_assert_double_eq(at_visit(&output, v, "study_time"), times[v] + 10);
        ck_assert_int_eq(at_visit(&output, v, "q") <= 0.05, v == 2 || v == 3);
    }
    /* Two of the five visits have the least p. */
    ck_assert_double_eq_tol(at_visit(&output, 2, "q"), 0.001 * 5 / 2, 1e-12);
    assert_says(&output, "summary", "lay apart at days 17 and 24");
    assert_says(&output, "methods", "PERMANOVA on the Bray-Curtis distance, permuting subjects");
    ck_assert_ptr_null(strstr(txs_json_get_text(output.result, "methods"), "Faith"));
}
END_TEST

START_TEST(arms_that_always_differed_lie_apart_and_did_not_respond)
{
    g_autoptr(txs_study) study = two_arms(without_effect(), 8, "0 14");
    for (size_t i = 0; i < 16; i++) {
        txs_test_scale_reads(study, i, 0, 6, 4);
    }
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    assert_says(&output, "summary", "could not be shown to have responded");
    assert_says(&output, "summary", "already lay apart before the start");
    assert_says(&output, "methods", "shows no cause");
}
END_TEST

START_TEST(few_units_give_the_least_p_that_was_possible)
{
    g_autoptr(txs_study) study = two_arms(txs_test_quiet(), 3, "0 14");
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    ck_assert_double_eq_tol(at_visit(&output, 1, "p"), 0.1, 1e-12);
    ck_assert_double_eq_tol(txs_json_get_number(output.result, "least_change_p"), 0.1, 1e-12);
    ck_assert(
        json_equal(json_object_get(output.result, "p"), json_object_get(output.result, "taxa_p")));
    assert_says(&output, "summary",
                "too few subjects to show a separation at day 14: no p could be under 0.1.");
    assert_says(&output, "methods", "the first alone");
}
END_TEST

/* Four against four allow a p of 2/70, which the other visits raise above 0.05. */
START_TEST(a_least_p_under_the_limit_is_told_with_the_number_of_visits)
{
    g_autoptr(txs_study) study = two_arms(without_effect(), 4, "-14 -7 0 14");
    for (size_t subject = 0; subject < 4; subject++) {
        txs_test_scale_reads(study, 4 * subject + 3, 0, 6, 50);
    }
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    assert_says(&output, "summary", "under 0.029, which is not enough among so many visits.");
}
END_TEST

/* A crossover, controls without a baseline, and a single arm. */
START_TEST(an_untested_distance_from_baseline_is_the_mean_of_the_treated)
{
    const txs_arm second[] = {
        {6, "0 14 28 42", {{28, 42, 1, 0}}}, {6, "14 28", TXS_UNTREATED}, {0}};
    g_autoptr(txs_study) study =
        txs_test_arms(txs_test_quiet(), (txs_arm[]){{6, "0 14 28 42", DOSED}, second[_i], {0}});
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    double values[12];
    size_t count = 0;
    for (size_t k = 0; k < study->num_samples; k++) {
        const json_t *row = txs_test_row(output.result, "samples", k);
        if (txs_json_get_number(row, "since_start") == 14 &&
            !g_str_equal(txs_json_get_text(row, "arm"), "none")) {
            values[count++] = txs_json_get_number(row, "from_baseline");
        }
    }
    const json_t *distance = txs_test_row(output.result, "outcomes", 2);
    const json_t *first = txs_test_row(distance, "effects", 0);
    txs_assert_member(distance, "p", "null");
    ck_assert(txs_test_has_notice(output.result, "distance_untested"));
    ck_assert_double_eq_tol(txs_json_get_number(first, "effect"), gsl_stats_mean(values, 1, count),
                            1e-9);
    ck_assert_double_eq_tol(txs_json_get_number(first, "se"),
                            gsl_stats_sd(values, 1, count) / sqrt((double)count), 1e-9);
}
END_TEST

START_TEST(without_baselines_there_is_no_distance_from_them)
{
    g_autoptr(txs_study) study = two_arms(txs_test_quiet(), 6, "7 14");
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    ck_assert(txs_test_has_notice(output.result, "distance_untested"));
    ck_assert(!txs_test_has_notice(output.result, "outcome_untested"));
    ck_assert_ptr_null(
        strstr(txs_json_get_text(output.result, "methods"), "distance from baseline"));
}
END_TEST

/* The hosts differ far more than the treatment moves them, and so do the periods. */
START_TEST(a_crossover_is_compared_within_its_subjects)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.personal_sd = 1.5;
    settings.effect = 0.5;
    const char *visits = "0 28 56 84";
    g_autoptr(txs_study) study = txs_test_arms(
        settings, (txs_arm[]){{5, visits, {{0, 28, 1, 0}}}, {5, visits, {{56, 84, 1, 0}}}, {0}});
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY ", 'distance': 'aitchison'");
    ck_assert_double_eq(at_visit(&output, 1, "num_treated"), 10);
    ck_assert_double_lt(at_visit(&output, 1, "r2"), 0.01);
    ck_assert_double_eq_tol(at_visit(&output, 1, "p"), 2.0 / 252, 1e-12);
    ck_assert_double_lt(txs_json_get_number(output.result, "change_p"), 0.02);
    assert_says(&output, "methods", "between the sequences");
}
END_TEST

START_TEST(a_diffuse_change_shows_whatever_the_distance)
{
    txs_trial_settings settings = without_effect();
    settings.responders[0] = settings.taxa = settings.end_rank = 400;
    settings.effect = 0.15;
    settings.noise_sd = 0.25;
    g_autoptr(txs_study) study = two_arms(settings, 10, "0 14");
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    g_auto(txs_output) other = txs_test_job(study, COMMUNITY ", 'distance': 'jaccard', 'seed': 2");
    double change = txs_json_get_number(output.result, "change_p");
    ck_assert_double_lt(change, 0.005);
    ck_assert_double_gt(txs_json_get_number(output.result, "taxa_p"), 0.05);
    ck_assert_double_eq_tol(txs_json_get_number(output.result, "p"), 1.5 * change, 1e-12);
    ck_assert(json_equal(json_object_get(output.result, "p"), json_object_get(other.result, "p")));
    assert_says(&output, "summary", "in the taxa together");
}
END_TEST

/* The treated are noisier throughout, with one baseline or two; or only from the start on. */
START_TEST(only_a_volatility_that_began_with_the_course_is_an_effect)
{
    bool began = _i == 2;
    g_autoptr(txs_study) study = two_arms(without_effect(), 12, _i == 1 ? "-7 0 7 14" : "0 7 14");
    g_autoptr(gsl_rng) stream = txs_random_new(1, "volatility", 0);
    for (size_t i = 0; i < study->num_samples / 2; i++) {
        for (size_t j = 0; j < study->num_taxa && (!began || study->sample_times[i] > 0); j++) {
            txs_test_scale_reads(study, i, j, j + 1, gsl_ran_lognormal(stream, 0, 0.6));
        }
    }
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    const json_t *distance = txs_test_row(output.result, "outcomes", 2);
    ck_assert_int_eq(txs_json_get_number(distance, "p") <= 0.05, began);
    txs_assert_member(distance, "direction", began ? "'up'" : "null");
    double effect = txs_json_get_number(txs_test_row(distance, "effects", 0), "effect");
    ck_assert_int_eq(fabs(effect) < 0.1, _i == 1);
    ck_assert(_i != 0 || txs_test_has_notice(output.result, "volatility_differs"));
}
END_TEST

START_TEST(a_batch_that_sets_the_arms_apart_is_named)
{
    g_autoptr(txs_study) study = two_arms(without_effect(), 12, "0 14");
    double *plates = txs_test_add_sample_column(study, "plate", "A B");
    for (size_t i = 0; i < study->num_samples; i++) {
        plates[i] = i % 2 == 1 && (i < 24) == (i % 12 != 1);
        txs_test_scale_reads(study, i, 0, 6, 1 + 3 * plates[i]);
    }
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    ck_assert_double_lt(at_visit(&output, 1, "p"), 0.01);
    ck_assert_double_gt(at_visit(&output, 1, "adjusted_p"), 0.05);
    g_auto(txs_output) plain = txs_test_job(study, COMMUNITY ", 'prepare': {'adjust': []}");
    ck_assert_double_lt(txs_json_get_number(plain.result, "change_p"), 0.005);
    ck_assert_double_gt(txs_json_get_number(output.result, "change_p"), 0.01);
    ck_assert(isnan(at_visit(&plain, 1, "adjusted_p")));
    assert_says(&output, "summary", "Allowing for plate, p = ");
}
END_TEST

START_TEST(samples_that_are_all_alike_have_no_separation)
{
    g_autoptr(txs_study) study = two_arms(without_effect(), 5, "0 14");
    for (size_t e = 0; e < study->abundance.starts[study->num_samples]; e++) {
        study->abundance.values[e] = 10 + study->abundance.taxa[e];
    }
    g_auto(txs_output) output =
        txs_test_job(study, COMMUNITY ", 'distance': '%s'", _i == 0 ? "bray_curtis" : "aitchison");
    ck_assert(isnan(at_visit(&output, 1, "r2")) && isnan(at_visit(&output, 1, "p")));
    ck_assert_double_eq(txs_json_get_number(output.result, "change_p"), 1);
}
END_TEST

START_TEST(unifrac_needs_a_tree)
{
    g_autoptr(txs_study) study = two_arms(txs_test_quiet(), 4, "0 14");
    g_autoptr(GError) error =
        txs_test_refusal(study, txs_test_json("{" COMMUNITY ", 'distance': 'unifrac'}"));
    ck_assert_str_eq(txs_test_choice(txs_assert_fault(error, "no_tree"), 1), "jaccard");
    study->tree = txs_test_tree(study->num_taxa, false, 1);
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY ", 'distance': 'unifrac'");
    txs_assert_member(txs_test_row(output.result, "outcomes", 3), "name", "'faith_pd'");
    txs_assert_member(txs_test_row(output.result, "outcomes", 2), "unit",
                      "'unweighted UniFrac distance'");
    txs_assert_member(output.result, "share_without_tip", "0.0");
}
END_TEST

START_TEST(a_side_past_the_limit_is_drawn_from)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.taxa = settings.end_rank = 8;
    g_autoptr(txs_study) study = txs_test_arms(
        settings,
        (txs_arm[]){{10, "0 14", DOSED}, {TXS_MOST_PER_SIDE + 30, "0 14", TXS_UNTREATED}, {0}});
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY ", 'permutations': 99");
    ck_assert_double_eq(at_visit(&output, 1, "num_treated"), 10);
    ck_assert_double_eq(at_visit(&output, 1, "num_controls"), TXS_MOST_PER_SIDE);
    ck_assert_double_eq_tol(at_visit(&output, 1, "p"), 0.01, 1e-12);
    ck_assert(txs_test_has_notice(output.result, "subjects_drawn"));
}
END_TEST

/* As on a cluster: each task comes from a plan of its own, and the last is run first. */
START_TEST(tasks_may_run_anywhere_and_in_any_order)
{
    g_autoptr(txs_study) study = two_arms(txs_test_quiet(), 8, "0 7 14");
    g_autoptr(json_t) spec = NULL;
    g_auto(txs_output) whole = txs_test_run(study, txs_test_json("{" COMMUNITY "}"), &spec);
    txs_host host = txs_test_host(study);
    int idle = 2;
    txs_control threads = {.context = &idle, .share = txs_share_with_threads};
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_job) job = txs_job_plan(spec, &host, threads, &error);
    ck_assert_uint_eq(txs_job_num_tasks(job), 5);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t task = 5; task-- > 0;) {
        g_autoptr(txs_job) own = txs_job_plan(spec, &host, threads, &error);
        g_ptr_array_insert(outputs, 0, txs_job_run_task(own, task, threads, &error));
    }
    g_auto(txs_output) merged = {0};
    txs_assert_ok(txs_job_merge(job, (GBytes **)outputs->pdata, threads, &merged, &error), error);
    ck_assert(json_equal(whole.result, merged.result));
    g_ptr_array_insert(outputs, 4, g_bytes_new("short", 5));
    g_auto(txs_output) damaged = {0};
    ck_assert(!txs_job_merge(job, (GBytes **)outputs->pdata, threads, &damaged, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CORRUPT));
}
END_TEST

START_TEST(a_result_of_the_last_release_still_fits_the_schema)
{
    static const char *const added[] = {"taxa_p",   "change_p",   "least_change_p",
                                        "distance", "separation", "share_without_tip"};
    g_autoptr(txs_study) study = two_arms(txs_test_quiet(), 4, "0 14");
    g_auto(txs_output) output = txs_test_job(study, COMMUNITY);
    for (size_t k = 0; k < G_N_ELEMENTS(added); k++) {
        ck_assert_int_eq(json_object_del(output.result, added[k]), 0);
    }
    json_object_del(json_array_get(json_object_get(output.result, "samples"), 0), "faith_pd");
    json_object_del(json_array_get(json_object_get(output.result, "medians"), 0), "faith_pd");
    g_autoptr(json_t) query = txs_test_json("{'table': 'separation'}");
    g_autofree char *table = txs_test_table(&output, query);
    ck_assert_str_eq(table, "");
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_schema_apply("CommunityResult", output.result, "", &error), error);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, every_visit_has_a_row_in_the_studys_own_time);
    tcase_add_test(cases, arms_that_always_differed_lie_apart_and_did_not_respond);
    tcase_add_test(cases, few_units_give_the_least_p_that_was_possible);
    tcase_add_test(cases, a_least_p_under_the_limit_is_told_with_the_number_of_visits);
    tcase_add_loop_test(cases, an_untested_distance_from_baseline_is_the_mean_of_the_treated, 0, 3);
    tcase_add_test(cases, without_baselines_there_is_no_distance_from_them);
    tcase_add_test(cases, a_crossover_is_compared_within_its_subjects);
    tcase_add_test(cases, a_diffuse_change_shows_whatever_the_distance);
    tcase_add_loop_test(cases, only_a_volatility_that_began_with_the_course_is_an_effect, 0, 3);
    tcase_add_test(cases, a_batch_that_sets_the_arms_apart_is_named);
    tcase_add_loop_test(cases, samples_that_are_all_alike_have_no_separation, 0, 2);
    tcase_add_test(cases, unifrac_needs_a_tree);
    tcase_add_test(cases, a_side_past_the_limit_is_drawn_from);
    tcase_add_test(cases, tasks_may_run_anywhere_and_in_any_order);
    tcase_add_test(cases, a_result_of_the_last_release_still_fits_the_schema);
}
