/* Forecasts at any times, on a study whose truth is plain. */
#include "core/base/random.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/studies.h"

#include <gsl/gsl_randist.h>
#include <math.h>

enum {
    SUBJECTS = 24,
    VISITS = 6,
    TAXA = 12,
    SPORADIC = 4, /* the first of the taxa that a quarter of the samples hold */
};
static const double days[VISITS] = {-3, 0, 4, 8, 42, 180};
static const double bloom[VISITS] = {0, 0, 4, 2, 0, 0};

/* The odd subjects get a course on days 0 to 4, under which t0 blooms. Each subject has a level of
 * its own, which is the same in t0 to t3. */
static txs_study *uneven_study(double unit)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "uneven", 0);
    g_autoptr(GString) names = g_string_new(NULL);
    double values[SUBJECTS * VISITS * TAXA];
    txs_course courses[SUBJECTS / 2];
    for (size_t k = 0; k < (size_t)SUBJECTS * VISITS; k++) {
        size_t s = k / VISITS;
        g_string_append_printf(names, "%ss%zu:%g", k > 0 ? " " : "", s, days[k % VISITS]);
        courses[s / 2] = (txs_course){s, 0, 4, 1};
        for (size_t j = 0; j < TAXA; j++) {
            double value = 3 + (double)(s / 2 % 4) + gsl_ran_gaussian(stream, 0.1) +
                           (j == 0 && s % 2 == 1 ? bloom[k % VISITS] : 0);
            bool absent = j >= SPORADIC && gsl_rng_uniform(stream) > 0.25;
            values[k * TAXA + j] = absent ? 0 : unit * value;
        }
    }
    txs_study *study = txs_test_study(names->str, TXS_SCALE_ABSOLUTE, TAXA, values);
    txs_test_add_schedule(study, "drug", courses, SUBJECTS / 2);
    return study;
}

static json_t *spec_of(const char *learner, const char *fields)
{
    return txs_test_json(
        "{'type': 'forecast', 'fit': {'dataset': 'study', 'model': {'learner': "
        "'%s'}, 'prepare': {'transform': 'none', 'min_prevalence': 0, 'step': 2}}, "
        "'subjects': ['s0', 's7'], %s}",
        learner, fields);
}

static txs_output forecast(const txs_study *study, const char *fields)
{
    return txs_test_run(study, spec_of("linear", fields), NULL);
}

static const json_t *at(const txs_output *output, size_t subject, const char *part, size_t time)
{
    return txs_test_row(txs_test_row(output->result, "series", subject), part, time);
}

static double value(const txs_output *output, size_t subject, size_t time, size_t taxon)
{
    return json_number_value(json_array_get(at(output, subject, "mean", time), taxon));
}

START_TEST(a_forecast_follows_the_response_from_the_subjects_own_level)
{
    g_autoptr(txs_study) study = uneven_study(1);
    g_auto(txs_output) output = forecast(study, "'origin': 0, 'times': [180, 4, 6, 8, 1e6]");
    const double times[] = {4, 6, 8, 180, 1e6};
    const double response[] = {4, 3, 2, 0, 0};
    for (size_t t = 0; t < G_N_ELEMENTS(times); t++) {
        ck_assert_double_eq(json_number_value(at(&output, 1, "times", t)), times[t]);
        ck_assert_double_eq_tol(value(&output, 0, t, 0), 3, 0.35);
        ck_assert_double_eq_tol(value(&output, 1, t, 0), 6 + response[t], 0.35);
        ck_assert_double_eq_tol(value(&output, 1, t, 1), 6, 0.35);
        ck_assert(json_is_true(at(&output, 1, "extrapolated", t)) == (times[t] > 180));
    }
}
END_TEST

START_TEST(a_taxon_that_is_mostly_absent_is_forecast_near_zero_not_at_its_mean)
{
    g_autoptr(txs_study) study = uneven_study(1);
    g_auto(txs_output) output = forecast(study, "'origin': 0, 'times': [42]");
    double mean = 0;
    for (size_t j = SPORADIC; j < TAXA; j++) {
        mean += (value(&output, 0, 0, j) + value(&output, 1, 0, j)) / (2 * (TAXA - SPORADIC));
    }
    ck_assert_double_lt(mean, 0.2); /* the samples' mean is 1.1 */
}
END_TEST

START_TEST(a_scenario_starts_at_the_origin_and_no_dose_runs_away)
{
    g_autoptr(txs_study) study = uneven_study(1);
    g_auto(txs_output) given = forecast(study, "'times': [4, 42], 'interventions': {'drug': {}}");
    ck_assert_double_eq(json_number_value(at(&given, 0, "times", 0)), 184);
    ck_assert_double_eq_tol(value(&given, 0, 0, 0), 7, 0.35);
    ck_assert_double_eq_tol(value(&given, 0, 1, 0), 3, 0.35);
    g_auto(txs_output) none = forecast(study, "'origin': 0, 'times': [4], 'interventions': {}");
    ck_assert_double_eq_tol(value(&none, 1, 0, 0), 6, 0.35);
    g_auto(txs_output) huge = forecast(study, "'times': [4], 'interventions': {'drug': 1000}");
    ck_assert_double_eq_tol(value(&huge, 0, 0, 0), 10, 0.35);
    ck_assert(json_is_true(at(&huge, 0, "extrapolated", 0)));
    ck_assert(json_is_false(at(&given, 0, "extrapolated", 0)));
}
END_TEST

START_TEST(a_shorter_course_leaves_less_behind)
{
    g_autoptr(txs_study) study = uneven_study(1);
    g_auto(txs_output) output =
        forecast(study, "'times': [5], 'interventions': {'drug': {'from': 0, 'to': 1}}");
    ck_assert_double_eq_tol(value(&output, 0, 0, 0), 3 + bloom[3] / 4, 0.35);
    ck_assert(json_is_true(at(&output, 0, "extrapolated", 0)));
}
END_TEST

START_TEST(a_horizon_stands_for_the_times_of_its_steps)
{
    const char *learner = _i == 0 ? "linear" : "boosted_linear";
    g_autoptr(txs_study) study = uneven_study(1);
    g_auto(txs_output) steps = txs_test_run(
        study, spec_of(learner, "'origin': 0, 'horizon': 3, 'interventions': {'drug': [1, 1, 0]}"),
        NULL);
    g_auto(txs_output) times = txs_test_run(
        study,
        spec_of(learner,
                "'origin': 0, 'times': [2, 4, 6], 'interventions': {'drug': {'from': 0, 'to': 4}}"),
        NULL);
    ck_assert(json_equal(json_object_get(steps.result, "series"),
                         json_object_get(times.result, "series")));
}
END_TEST

START_TEST(the_unit_of_the_values_changes_nothing)
{
    const double unit = 1e-6;
    g_autoptr(txs_study) study = uneven_study(1);
    g_autoptr(txs_study) scaled = uneven_study(unit);
    g_auto(txs_output) plain = forecast(study, "'origin': 0, 'times': [4]");
    g_auto(txs_output) small = forecast(scaled, "'origin': 0, 'times': [4]");
    for (size_t j = 0; j < TAXA; j++) {
        ck_assert_double_eq_tol(value(&small, 1, 0, j) / unit, value(&plain, 1, 0, j), 1e-3);
    }
}
END_TEST

START_TEST(times_that_cannot_be_reached_are_refused)
{
    g_autoptr(txs_study) study = uneven_study(1);
    g_autoptr(GError) error =
        txs_test_refusal(study, _i == 0 ? spec_of("linear", "'times': [3, 0]")
                                        : spec_of("boosted_linear", "'times': [2000]"));
    ck_assert_str_eq(txs_assert_fault(error, "out_of_range")->field, "times");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_forecast_follows_the_response_from_the_subjects_own_level);
    tcase_add_test(cases, a_taxon_that_is_mostly_absent_is_forecast_near_zero_not_at_its_mean);
    tcase_add_test(cases, a_scenario_starts_at_the_origin_and_no_dose_runs_away);
    tcase_add_test(cases, a_shorter_course_leaves_less_behind);
    tcase_add_loop_test(cases, a_horizon_stands_for_the_times_of_its_steps, 0, 2);
    tcase_add_test(cases, the_unit_of_the_values_changes_nothing);
    tcase_add_loop_test(cases, times_that_cannot_be_reached_are_refused, 0, 2);
}
