#include "core/study/prepare.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/studies.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const char small_study[] = "'taxa': 12, 'subjects': 12, 'steps': 12, 'first_start': 4";

static txs_output evaluate(const txs_study *study, const char *fields)
{
    return txs_test_run(
        study, txs_test_json("{'type': 'evaluate', 'dataset': 'study', %s}", fields), NULL);
}

static double figure(const txs_output *output, size_t method, const char *name)
{
    return txs_json_get_number(txs_test_row(output->result, "methods", method), name);
}

START_TEST(the_naive_errors_are_those_counted_by_hand)
{
    g_autoptr(txs_study) study = txs_test_simulate(small_study);
    g_auto(txs_output) output = evaluate(study, "'prepare': {'transform': 'asinh'}, 'horizon': 3");
    txs_prepare_options options = txs_prepare_defaults();
    options.transform = TXS_TRANSFORM_ASINH;
    g_autoptr(txs_design) design = txs_test_prepare(study, options, NULL);
    double last = 0;
    double mean = 0;
    double count = 0;
    for (size_t i = 0; i < 12; i++) {
        const txs_series *series = &design->panel->series[i];
        size_t origin = txs_series_default_origin(design->panel, series);
        for (size_t j = 0; j < 12; j++) {
            double seen = 0;
            for (size_t v = 0; v < series->num_visits; v++) {
                double value = series->abundance[v * 12 + j];
                if (v <= origin) {
                    seen += value / (double)(origin + 1);
                } else if (series->steps[v] <= series->steps[origin] + 3) {
                    last += fabs(value - series->abundance[origin * 12 + j]);
                    mean += fabs(value - seen);
                    count++;
                }
            }
        }
    }
    ck_assert_double_eq(figure(&output, 1, "count"), count);
    ck_assert_double_eq_tol(figure(&output, 1, "mae"), last / count, 1e-9);
    ck_assert_double_eq_tol(figure(&output, 2, "mae"), mean / count, 1e-9);
}
END_TEST

START_TEST(the_figures_are_those_of_the_points)
{
    g_autoptr(txs_study) study = txs_test_simulate(small_study);
    g_auto(txs_output) output = evaluate(study, "'points': 5000, 'horizon': 2");
    const json_t *rows = json_object_get(output.result, "errors");
    const json_t *points = json_object_get(output.result, "points");
    ck_assert_uint_eq(json_array_size(rows), (size_t)4 * 3 * 5);
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const json_t *row = json_array_get(rows, r);
        double values[2][300];
        double absolute = 0;
        size_t count = 0;
        for (size_t k = 0; k < json_array_size(points); k++) {
            const json_t *point = json_array_get(points, k);
            bool belongs = true;
            for (const char **key = (const char *[]){"method", "horizon", "quartile", NULL}; *key;
                 key++) {
                const json_t *wanted = json_object_get(row, *key);
                belongs &= json_is_null(wanted) || json_equal(wanted, json_object_get(point, *key));
            }
            if (belongs) {
                values[0][count] = txs_json_get_number(point, "observed");
                values[1][count] = txs_json_get_number(point, "predicted");
                absolute += fabs(values[0][count] - values[1][count]);
                count++;
            }
        }
        ck_assert_uint_eq(txs_json_get_size(row, "count"), count);
        ck_assert_double_eq_tol(txs_json_get_number(row, "mae"), absolute / (double)count, 1e-9);
        ck_assert_double_eq_tol(txs_json_get_number(row, "correlation"),
                                gsl_stats_correlation(values[0], 1, values[1], 1, count), 1e-9);
    }
}
END_TEST

/* The first subject's last samples are held out, either way, by the first fold. */
START_TEST(held_out_values_reach_no_forecast_of_their_fold)
{
    const char *fields =
        _i == 0 ? "'points': 5000" : "'points': 5000, 'holdout': 'times', 'folds': 1";
    g_autoptr(txs_study) study = txs_test_simulate(small_study);
    g_auto(txs_output) before = evaluate(study, fields);
    for (size_t i = 0; study->sample_subjects[i] == 0; i++) {
        for (size_t k = study->abundance.starts[i];
             study->sample_times[i] > 7 && k < study->abundance.starts[i + 1]; k += 2) {
            study->abundance.values[k] *= 9;
        }
    }
    g_auto(txs_output) after = evaluate(study, fields);
    size_t changed = 0;
    for (size_t k = 0; k < json_array_size(json_object_get(before.result, "points")); k++) {
        const json_t *was = txs_test_row(before.result, "points", k);
        const json_t *is = txs_test_row(after.result, "points", k);
        if (g_strcmp0(txs_json_get_text(was, "subject"), "S1") == 0) {
            ck_assert_double_eq(txs_json_get_number(was, "predicted"),
                                txs_json_get_number(is, "predicted"));
            changed += !json_equal(was, is);
        }
    }
    ck_assert_uint_gt(changed, 0);
}
END_TEST

START_TEST(listed_models_are_named_apart_and_their_bounds_hold)
{
    g_autoptr(txs_study) study = txs_test_simulate("'taxa': 20");
    g_auto(txs_output) output = evaluate(study, "'compare': [{'abundance_lags': 1}], 'points': 0");
    ck_assert_str_eq(txs_json_get_text(txs_test_row(output.result, "methods", 1), "method"),
                     "linear (P=1, Q=4)");
    ck_assert_double_lt(figure(&output, 0, "ratio_upper"), 1);
    ck_assert_str_eq(txs_json_get_text(output.result, "verdict"), "better");
    ck_assert_double_eq_tol(figure(&output, 0, "coverage"), 0.9, 0.05);
    ck_assert(json_is_null(json_object_get(txs_test_row(output.result, "methods", 4), "coverage")));
}
END_TEST

START_TEST(cages_are_held_out_whole)
{
    g_autoptr(txs_study) study = txs_test_simulate("'taxa': 5, 'subjects': 12, 'cage_size': 4");
    g_auto(txs_output) output = evaluate(study, "'folds': 10");
    ck_assert_uint_eq(txs_json_get_size(output.result, "folds"), 3);
}
END_TEST

/* Each unit's errors are summed from the points, and left out in turn. */
START_TEST(the_ratios_bounds_are_a_jackknife_over_whole_cages)
{
    g_autoptr(txs_study) study = txs_test_simulate(
        "'taxa': 8, 'subjects': 12, 'cage_size': 2, 'steps': 12, 'first_start': 4");
    g_auto(txs_output) output = evaluate(study, "'points': 5000");
    const char *naive = figure(&output, 1, "ratio") == 1 ? "last_value" : "subject_mean";
    const double *cages = txs_study_group(study)->values;
    double sums[2][7] = {{0}};
    for (size_t k = 0; k < json_array_size(json_object_get(output.result, "points")); k++) {
        const json_t *point = txs_test_row(output.result, "points", k);
        const char *method = txs_json_get_text(point, "method");
        size_t cage =
            (size_t)cages[txs_study_find_subject(study, txs_json_get_text(point, "subject"))];
        double miss =
            fabs(txs_json_get_number(point, "observed") - txs_json_get_number(point, "predicted"));
        if (g_str_equal(method, "linear") || g_str_equal(method, naive)) {
            sums[g_str_equal(method, naive)][cage] += miss;
            sums[g_str_equal(method, naive)][6] += miss;
        }
    }
    double ratio = sums[0][6] / sums[1][6];
    double variance = 0;
    for (size_t cage = 0; cage < 6; cage++) {
        double without = (sums[0][6] - sums[0][cage]) / (sums[1][6] - sums[1][cage]);
        variance += pow(log(without / ratio), 2) * 5 / 6;
    }
    const double t_of_five = 2.015048;
    ck_assert_uint_eq(txs_json_get_size(output.result, "num_units"), 6);
    ck_assert_double_eq_tol(figure(&output, 0, "ratio_lower"),
                            ratio * exp(-t_of_five * sqrt(variance)), 1e-6);
    ck_assert_double_eq_tol(figure(&output, 0, "ratio_upper"),
                            ratio * exp(t_of_five * sqrt(variance)), 1e-6);
}
END_TEST

START_TEST(one_subject_is_sent_to_the_later_times)
{
    g_autoptr(txs_study) study = txs_test_simulate("'taxa': 5, 'subjects': 1");
    g_autoptr(GError) error =
        txs_test_refusal(study, txs_test_json("{'type': 'evaluate', 'dataset': 'study'}"));
    ck_assert_str_eq(txs_test_choice(txs_assert_fault(error, "too_few_subjects"), 0), "times");
    g_auto(txs_output) output = evaluate(study, "'holdout': 'times'");
    ck_assert_uint_eq(txs_json_get_size(output.result, "folds"), 4);
    ck_assert_str_eq(txs_json_get_text(output.result, "verdict"), "unclear");
    ck_assert(
        json_is_null(json_object_get(txs_test_row(output.result, "methods", 0), "ratio_upper")));

    g_autoptr(txs_study) brief = txs_test_simulate("'taxa': 5, 'steps': 2");
    g_autoptr(GError) second = txs_test_refusal(
        brief, txs_test_json("{'type': 'evaluate', 'dataset': 'study', 'holdout': 'times'}"));
    txs_assert_fault(second, "too_few_times");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, the_naive_errors_are_those_counted_by_hand);
    tcase_add_test(cases, the_figures_are_those_of_the_points);
    tcase_add_loop_test(cases, held_out_values_reach_no_forecast_of_their_fold, 0, 2);
    tcase_add_test(cases, listed_models_are_named_apart_and_their_bounds_hold);
    tcase_add_test(cases, cages_are_held_out_whole);
    tcase_add_test(cases, the_ratios_bounds_are_a_jackknife_over_whole_cages);
    tcase_add_test(cases, one_subject_is_sent_to_the_later_times);
}
