#include "core/base/diagnostic.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

#include <math.h>

static txs_design *on_grid(const txs_study *study, double step, GPtrArray *notices)
{
    txs_prepare_options options = txs_prepare_defaults();
    options.step = step;
    return txs_test_prepare(study, options, notices);
}

/* The first subject's exposure from its first step on, as text. */
static void assert_exposure(const txs_study *study, double step, size_t count, const char *expected)
{
    g_autoptr(txs_design) design = on_grid(study, step, NULL);
    const txs_series *series = &design->panel->series[0];
    g_autoptr(GString) text = g_string_new(NULL);
    for (long k = 0; k < (long)count; k++) {
        g_string_append_printf(text, "%s%g", k > 0 ? " " : "",
                               *txs_series_exposure(design->panel, series, series->steps[0] + k));
    }
    ck_assert_str_eq(text->str, expected);
}

START_TEST(the_default_step_is_round_and_keeps_samples_apart)
{
    static const struct {
        const char *samples;
        double start;
        double step;
    } designs[] = {
        {"a:0 a:1 a:2 a:3", 1, 1},         {"a:0 a:7 a:14 a:21", 7, 7},
        {"a:0 a:9 a:18 a:27", 9, 9},       {"a:0 a:0.5 a:1 a:1.5", 0.5, 0.5},
        {"a:0 a:0 a:10 a:10 a:20", 0, 10}, {"a:0 a:1 a:3 a:5 a:8 a:13 a:19 a:25 a:31", 0, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        g_autoptr(txs_study) study = txs_test_study(designs[i].samples, TXS_SCALE_COUNTS, 1, NULL);
        txs_test_add_schedule(study, "w", &(txs_course){0, designs[i].start, INFINITY, 1}, 1);
        g_autoptr(txs_design) design = on_grid(study, 0, NULL);
        ck_assert_double_eq(design->panel->step, designs[i].step);
    }
}
END_TEST

START_TEST(the_default_step_never_merges_the_baseline)
{
    g_autoptr(GString) samples = g_string_new("a:0 a:1");
    for (int week = 1; week < 40; week++) {
        g_string_append_printf(samples, " a:%d", 7 * week);
    }
    for (int start = 0; start < 2; start++) {
        g_autoptr(txs_study) study = txs_test_study(samples->str, TXS_SCALE_COUNTS, 1, NULL);
        txs_test_add_schedule(study, "w", &(txs_course){0, 70 * start, INFINITY, 1}, 1);
        g_autoptr(txs_design) design = on_grid(study, 0, NULL);
        ck_assert_double_eq(design->panel->step, start == 0 ? 2 : 7);
    }
}
END_TEST

START_TEST(samples_on_one_step_are_averaged_and_a_tie_goes_later)
{
    g_autoptr(txs_study) study =
        txs_test_study("a:0 a:1 a:2 a:4", TXS_SCALE_TRANSFORMED, 1, (double[]){1, 2, 6, 8});
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_design) design = on_grid(study, 2, notices);
    ck_assert_uint_eq(design->panel->series[0].num_visits, 3);
    ck_assert_mem_eq(design->panel->series[0].abundance, ((double[]){1, 4, 8}), 3 * sizeof(double));
    ck_assert_ptr_nonnull(txs_diagnostics_find(notices, "samples_averaged"));
}
END_TEST

START_TEST(samples_are_never_averaged_across_a_switch)
{
    g_autoptr(txs_study) study =
        txs_test_study("a:1 a:2 a:4", TXS_SCALE_TRANSFORMED, 1, (double[]){2, 6, 8});
    txs_test_add_column(study, "w", (double[]){0, 1, 1});
    g_autoptr(txs_design) design = on_grid(study, 2, NULL);
    ck_assert_mem_eq(design->panel->series[0].steps, ((long[]){0, 1, 2}), 3 * sizeof(long));
    assert_exposure(study, 2, 3, "0 1 1");
}
END_TEST

START_TEST(samples_of_one_time_are_one_visit_even_if_their_readings_differ)
{
    g_autoptr(txs_study) study = txs_test_study("a:0 a:0 b:0 b:1", TXS_SCALE_COUNTS, 1, NULL);
    txs_test_add_column(study, "w", (double[]){0, 1, 0, 1});
    g_autoptr(txs_design) design = on_grid(study, 1, NULL);
    ck_assert_uint_eq(design->panel->series[0].num_visits, 1);
}
END_TEST

START_TEST(a_course_covers_the_times_after_its_start_up_to_its_end)
{
    static const struct {
        const char *samples;
        double step;
        txs_course course;
        const char *exposure;
    } designs[] = {
        {"a:0 a:1 a:2 a:5", 1, {0, 1, 3, 1}, "0 0 1 1 0 0"},
        {"a:0 a:1 a:2 a:5", 1, {0, 2, 2, 5}, "0 0 0 5 0 0"},
        {"a:0 a:1 a:2 a:5", 1, {0, 0.5, 0.6, 1}, "0 1 0 0 0 0"},
        {"a:0 a:1", 1, {0, 3, 4, 1}, "0 0 0 0 1 0"},
        {"a:0 a:3 a:7 a:10", 2, {0, 3, INFINITY, 1}, "0 0 0 1 1 1"},
        {"a:0 a:0.5", 0.1, {0, 0.3, INFINITY, 1}, "0 0 0 0 1 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        g_autoptr(txs_study) study = txs_test_study(designs[i].samples, TXS_SCALE_COUNTS, 1, NULL);
        txs_test_add_schedule(study, "w", &designs[i].course, 1);
        assert_exposure(study, designs[i].step, 6, designs[i].exposure);
    }
}
END_TEST

START_TEST(a_dose_before_the_first_sample_is_known_and_not_repeated)
{
    g_autoptr(txs_study) study = txs_test_study("a:0 a:1 b:1 b:2", TXS_SCALE_COUNTS, 1, NULL);
    txs_test_add_schedule(study, "w", (txs_course[]){{0, -1, -1, 1}, {1, -1, -1, 1}}, 2);
    g_autoptr(txs_design) design = on_grid(study, 1, NULL);
    for (size_t i = 0; i < 2; i++) {
        for (long step = -3; step < 3; step++) {
            ck_assert_double_eq(
                *txs_series_exposure(design->panel, &design->panel->series[i], step), step == 0);
        }
    }
}
END_TEST

START_TEST(switches_stay_on_or_off_and_continuous_readings_are_interpolated)
{
    g_autoptr(txs_study) switched = txs_test_study("a:0 a:2 a:3 a:5", TXS_SCALE_COUNTS, 1, NULL);
    txs_test_add_column(switched, "w", (double[]){0, 1, NAN, 0});
    assert_exposure(switched, 1, 6, "0 0 1 1 1 0");
    g_autoptr(txs_study) dosed = txs_test_study("a:0 a:2 a:3 a:5", TXS_SCALE_COUNTS, 1, NULL);
    txs_test_add_column(dosed, "pH", (double[]){4, 6, NAN, 9});
    assert_exposure(dosed, 1, 7, "4 5 6 7 8 9 9");
}
END_TEST

START_TEST(a_step_far_too_small_is_refused)
{
    g_autoptr(txs_study) study = txs_test_study("a:0 a:1000", TXS_SCALE_COUNTS, 1, NULL);
    txs_prepare_options options = txs_prepare_defaults();
    options.step = 1e-9;
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(
        txs_design_for_forecasts(study, &options, true, (txs_control){0}, NULL, &error));
    ck_assert_str_eq(txs_assert_fault(error, "too_many_steps")->field, "prepare.step");
}
END_TEST

START_TEST(many_spans_get_the_doses_of_each_alone)
{
    enum {
        SPANS = 30
    };
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(GArray) courses = g_array_new(FALSE, FALSE, sizeof(txs_course));
    for (int c = 0; c < _i; c++) {
        double start = g_rand_int_range(random, -3, SPANS);
        double length = g_rand_int_range(random, 0, 6);
        txs_course course = {0, start, length < 5 ? start + length : INFINITY,
                             g_rand_int_range(random, -3, 4)};
        g_array_append_val(courses, course);
    }
    double times[SPANS + 1] = {0};
    double doses[SPANS];
    for (size_t k = 0; k < SPANS; k++) {
        times[k + 1] = times[k] + g_rand_int_range(random, 0, 3);
    }
    txs_doses_between(courses, times, times + 1, SPANS, doses, 1);
    for (size_t k = 0; k < SPANS; k++) {
        ck_assert_double_eq(doses[k], txs_dose_between(courses, times[k], times[k + 1], 0));
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, many_spans_get_the_doses_of_each_alone, 0, 20);
    tcase_add_test(cases, the_default_step_is_round_and_keeps_samples_apart);
    tcase_add_test(cases, the_default_step_never_merges_the_baseline);
    tcase_add_test(cases, samples_on_one_step_are_averaged_and_a_tie_goes_later);
    tcase_add_test(cases, samples_are_never_averaged_across_a_switch);
    tcase_add_test(cases, samples_of_one_time_are_one_visit_even_if_their_readings_differ);
    tcase_add_test(cases, a_course_covers_the_times_after_its_start_up_to_its_end);
    tcase_add_test(cases, a_dose_before_the_first_sample_is_known_and_not_repeated);
    tcase_add_test(cases, switches_stay_on_or_off_and_continuous_readings_are_interpolated);
    tcase_add_test(cases, a_step_far_too_small_is_refused);
}
