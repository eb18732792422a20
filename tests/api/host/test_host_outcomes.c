/* Whether the intervention moved each host measurement. */
#include "tests/api/assess/jobs.h"
#include "tests/api/datasets/fixture.h"
#include "tests/calibration/host_worlds.h"
#include "tests/support/host.h"
#include "tests/support/measured.h"
#include "tests/support/trials.h"

#define HOST "'type': 'host', 'dataset': 'study'"
#define VISITS "0 14 28"

enum {
    CONTROLS = 12
};

/* The controls come first. The treated get a course from day 0 to 14. */
static txs_study *two_arms(bool as_columns)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.as_columns = as_columns;
    return txs_test_arms(
        settings,
        (txs_arm[]){{CONTROLS, VISITS, TXS_UNTREATED}, {12, VISITS, {{0, 14, 1, 0}}}, {0}});
}

static bool is_treated(const txs_measurements *table, size_t row)
{
    return table->subjects[row] >= CONTROLS && !(table->times[row] <= 0 || table->times[row] > 14);
}

/* Adds a level for each subject, and an effect while the course lasts. */
static void add_effect(txs_measurements *table, size_t column, double effect)
{
    for (size_t row = 0; row < table->num_rows; row++) {
        table->columns[column].values[row] +=
            (double)(table->subjects[row] % 4) + effect * is_treated(table, row);
    }
}

static const json_t *outcome_of(const json_t *result, const char *name)
{
    for (size_t k = 0;; k++) {
        const json_t *outcome = txs_test_row(result, "outcomes", k);
        ck_assert_ptr_nonnull(outcome);
        if (g_str_equal(txs_json_get_text(outcome, "name"), name)) {
            return outcome;
        }
    }
}

static double number_at_time(const json_t *outcome, double time, const char *key)
{
    for (size_t t = 0;; t++) {
        const json_t *row = txs_test_row(outcome, "effects", t);
        ck_assert_ptr_nonnull(row);
        if (txs_json_get_number(row, "time") == time) {
            return json_is_number(json_object_get(row, key)) ? txs_json_get_number(row, key) : NAN;
        }
    }
}

static void assert_says(const json_t *holder, const char *key, const char *words)
{
    const char *text = txs_json_get_text(holder, key);
    ck_assert_msg(strstr(text, words) != NULL, "\"%s\" lacks \"%s\"", text, words);
}

START_TEST(a_skewed_measurement_has_a_fold_change)
{
    g_autoptr(txs_study) study = two_arms(false);
    txs_measurements *table =
        txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "acid still weight");
    txs_test_add_noise(table, 0.05, 1);
    add_effect(table, 0, log2(3));
    add_effect(table, 2, -2);
    for (size_t row = 0; row < table->num_rows; row++) {
        table->columns[0].values[row] = exp2(table->columns[0].values[row]);
        table->columns[2].values[row] += 70;
    }
    g_auto(txs_output) output = txs_test_job(study, HOST);
    const json_t *acid = outcome_of(output.result, "acid");
    txs_assert_member(acid, "scale", "'log2'");
    txs_assert_member(acid, "direction", "'up'");
    txs_assert_member(acid, "recovery_time", "28");
    ck_assert_double_eq_tol(number_at_time(acid, 14, "fold_change"), 3, 0.2);
    ck_assert_double_eq_tol(number_at_time(acid, 14, "fold_lower"),
                            exp2(number_at_time(acid, 14, "lower")), 1e-9);
    ck_assert_double_eq_tol(txs_json_get_number(acid, "before"), exp2(1.5), 0.1);
    const json_t *weight = outcome_of(output.result, "weight");
    ck_assert_double_eq_tol(number_at_time(weight, 14, "effect"), -2, 0.1);
    ck_assert(isnan(number_at_time(weight, 14, "fold_change")));
    ck_assert_uint_eq(json_array_size(json_object_get(weight, "medians")), 6);
    txs_assert_member(outcome_of(output.result, "still"), "selected", "false");
    assert_says(output.result, "summary", "2 of 3 measurements responded to treatment");
    assert_says(output.result, "summary", "acid rose by a factor of ");
    assert_says(output.result, "methods", "We took the log2 of acid. ");

    g_auto(txs_output) alone = txs_test_job(
        study, HOST ", 'measurements': ['weight', 'acid'], 'scales': {'acid': 'as_given'}");
    ck_assert(json_equal(json_object_get(txs_test_row(alone.result, "outcomes", 0), "effects"),
                         json_object_get(weight, "effects")));
    txs_assert_member(outcome_of(alone.result, "acid"), "scale", "'as_given'");
}
END_TEST

/* A column of doses says that the course covers the time from day 0 to 14, whatever lies between.
 */
START_TEST(measurements_have_times_of_their_own)
{
    g_autoptr(txs_study) study = two_arms(_i > 0);
    for (size_t i = 0; _i == 2 && i < study->num_samples; i++) {
        study->interventions->readings[i] = 14 + 46 * study->interventions->readings[i];
    }
    txs_measurements *table =
        txs_test_measure(study, TXS_MEASURED_BY_TIME, "-3 3 7 13 20 40", "weight");
    txs_test_add_noise(table, 0.05, 2);
    add_effect(table, 0, -2);
    g_auto(txs_output) output = txs_test_job(study, HOST);
    const json_t *weight = outcome_of(output.result, "weight");
    txs_assert_member(output.result, "times", "[3, 7, 13, 20, 40]");
    ck_assert_double_eq_tol(number_at_time(weight, 3, "effect"), -2, 0.1);
    ck_assert_double_eq_tol(number_at_time(weight, 20, "effect"), 0, 0.1);
    txs_assert_member(json_object_get(weight, "related"), "num_points", "48");
}
END_TEST

START_TEST(a_single_value_shows_a_cause_only_if_the_arms_were_randomised)
{
    g_autoptr(txs_study) study =
        txs_test_arms(txs_test_quiet(), (txs_arm[]){{CONTROLS, VISITS, TXS_UNTREATED},
                                                    {6, VISITS, {{0, 14, 1, 0}}},
                                                    {6, "0 5 20 33", {{5, 19, 1, 0}}},
                                                    {0}});
    txs_measurements *table = txs_test_measure(study, TXS_MEASURED_BY_SUBJECT, NULL, "tumours");
    for (size_t row = 0; row < table->num_rows; row++) {
        table->columns->values[row] = (double)(row % 3 + (row < CONTROLS ? 12 : 0));
    }
    g_auto(txs_output) output =
        txs_test_job(study, HOST ", 'randomised': %s", _i ? "true" : "false");
    const json_t *tumours = outcome_of(output.result, "tumours");
    ck_assert_uint_eq(json_array_size(json_object_get(tumours, "effects")), 1);
    ck_assert_double_eq_tol(number_at_time(tumours, 28, "effect"), -12, 1e-6);
    txs_assert_member(tumours, "causal", _i ? "true" : "false");
    ck_assert_int_eq(txs_test_has_notice(output.result, "no_baseline"), !_i);
    assert_says(output.result, "summary", _i ? "responded to" : "differed between");
    assert_says(tumours, "summary", "tumours was lower by 12 than in the controls (p = ");
    txs_assert_member(json_object_get(tumours, "related"), "way", "'between_subjects'");
    assert_says(output.result, "methods", "with one value for each subject and no terms for time");
    ck_assert_ptr_null(strstr(txs_json_get_text(output.result, "methods"), "piecewise"));
}
END_TEST

START_TEST(gaps_meet_the_guards_of_the_visits_that_are_left)
{
    g_autoptr(txs_study) study = two_arms(false);
    txs_measurements *table =
        txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "early last some two");
    txs_test_add_noise(table, 0.05, 3);
    for (size_t c = 0; c < table->num_columns; c++) {
        add_effect(table, c, 8);
    }
    for (size_t row = 0; row < table->num_rows; row++) {
        const bool gaps[] = {table->times[row] > 0, table->times[row] != 14, row % 5 == 0,
                             table->subjects[row] >= CONTROLS + 2};
        for (size_t c = 0; c < table->num_columns; c++) {
            table->columns[c].values[row] = gaps[c] ? NAN : table->columns[c].values[row];
        }
    }
    g_auto(txs_output) output = txs_test_job(study, HOST);
    const json_t *last = outcome_of(output.result, "last");
    ck_assert_double_eq_tol(number_at_time(last, 14, "effect"), 8, 0.1);
    txs_assert_member(last, "causal", "false");
    ck_assert(txs_test_has_notice(last, "no_baseline"));
    const json_t *some = outcome_of(output.result, "some");
    txs_assert_member(some, "causal", "true");
    txs_assert_member(some, "num_values", "57");
    txs_assert_member(some, "notices", "[]");
    ck_assert(txs_test_has_notice(outcome_of(output.result, "two"), "few_exposed"));
    txs_assert_member(outcome_of(output.result, "two"), "p", "null");
    txs_assert_member(outcome_of(output.result, "early"), "q", "null");
    assert_says(output.result, "summary", "2 of 2 measurements differed between");
    assert_says(output.result, "summary", "The effect on early and two could not be tested");
}
END_TEST

START_TEST(zeros_labels_and_constants_are_told_as_what_they_are)
{
    g_autoptr(txs_study) study = two_arms(false);
    txs_measurements *table =
        txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "colonies grade ill same");
    table->columns[1].levels = g_strsplit("mild none severe", " ", -1);
    table->columns[1].num_levels = 3;
    table->columns[2].levels = g_strsplit("no yes", " ", -1);
    table->columns[2].num_levels = 2;
    for (size_t row = 0; row < table->num_rows; row++) {
        bool treated = is_treated(table, row);
        table->columns[0].values[row] = treated * pow(10, (double)(2 + table->subjects[row] % 3));
        table->columns[1].values[row] = (double)(row % 3);
        table->columns[2].values[row] = treated && table->subjects[row] % 4 > 0;
    }
    g_auto(txs_output) output = txs_test_job(study, HOST);
    const json_t *colonies = outcome_of(output.result, "colonies");
    txs_assert_member(colonies, "offset", "100");
    ck_assert(isnan(number_at_time(colonies, 14, "fold_change")));
    assert_says(colonies, "summary", "Its median at day 14 was 1000 in the treated, against 0 in");
    ck_assert_double_eq_tol(number_at_time(outcome_of(output.result, "ill"), 14, "effect"), 0.75,
                            1e-6);
    txs_assert_member(outcome_of(output.result, "ill"), "unit", "'share with \\\"yes\\\"'");
    ck_assert(txs_test_has_notice(outcome_of(output.result, "grade"), "grades_unordered"));
    ck_assert(txs_test_has_notice(outcome_of(output.result, "same"), "measurement_constant"));
    txs_assert_member(outcome_of(output.result, "same"), "related", "null");
}
END_TEST

/* The score falls by 2000 in the treated, who began above the controls or below them. */
START_TEST(a_change_that_narrows_a_gap_is_told_with_the_gap)
{
    g_autoptr(txs_study) study = two_arms(false);
    txs_measurements *table = txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "score");
    txs_test_add_noise(table, 0.05, 4);
    add_effect(table, 0, -2000);
    for (size_t row = 0; row < table->num_rows; row++) {
        table->columns->values[row] += table->subjects[row] < CONTROLS ? 6000 : _i ? 9000 : 3000;
    }
    g_auto(txs_output) output = txs_test_job(study, HOST ", 'scales': {'score': 'as_given'}");
    assert_says(output.result, "summary", "score fell by 2000 against the controls at day 14");
    assert_says(output.result, "summary", "At the last visit, day 28, the difference was ");
    const char *gap =
        "narrowed a gap: it had started at 9000 in the treated, and at 6000 in the controls.";
    ck_assert_int_eq(strstr(txs_json_get_text(output.result, "summary"), gap) != NULL, _i);
}
END_TEST

START_TEST(what_is_left_out_has_no_say)
{
    g_autoptr(txs_study) study = two_arms(false);
    txs_measurements *table = txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "m");
    txs_test_add_noise(table, 1, 4);
    txs_test_scale_reads(study, 10, 0, study->num_taxa, 1e-9);
    g_auto(txs_output) output = txs_test_job(
        study,
        HOST ", 'prepare': {'until': 20, 'exclude': {'samples': ['%s'], 'subjects': ['%s']}}",
        study->samples[1], study->subjects[20]);
    txs_assert_member(outcome_of(output.result, "m"), "num_values", "45");
    txs_assert_member(output.result, "times", "[14]");
}
END_TEST

START_TEST(a_batch_gives_both_answers)
{
    g_autoptr(txs_study) study = two_arms(false);
    double *plates = txs_test_add_sample_column(study, "plate", "A B");
    txs_measurements *table = txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "m");
    txs_test_add_noise(table, 0.05, 5);
    for (size_t row = 0; row < table->num_rows; row++) {
        plates[row] = is_treated(table, row) != (row % 7 == 0);
        table->columns->values[row] += plates[row];
    }
    g_auto(txs_output) output = txs_test_job(study, HOST);
    const json_t *outcome = outcome_of(output.result, "m");
    ck_assert_double_eq_tol(number_at_time(outcome, 14, "effect"), 0, 0.1);
    ck_assert_double_gt(number_at_time(json_object_get(outcome, "alternative"), 14, "effect"), 0.5);
    ck_assert(txs_test_has_notice(output.result, "adjustment_matters"));
}
END_TEST

START_TEST(wrong_specs_are_refused_by_name)
{
    g_autoptr(txs_study) study = two_arms(false);
    g_autoptr(GError) none = txs_test_refusal(study, txs_test_json("{" HOST "}"));
    txs_assert_fault(none, "no_measurements");
    txs_measurements *table = txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, "m");
    txs_test_add_noise(table, 1, 6);
    g_autoptr(GError) wrong = txs_test_refusal(
        study, txs_test_json("{" HOST ", 'measurements': ['n'], 'scales': {'m': 'log2'}}"));
    ck_assert_str_eq(txs_test_choice(txs_assert_fault(wrong, "unknown_measurement"), 0), "m");
    txs_assert_fault(wrong, "invalid_value");
}
END_TEST

/* Each as its SOURCE.md gives it, or as a plain calculation from its samples does. */
static const struct {
    const char *study;
    const char *question;
    const char *name;
    double time;
    double least; /* of the effect; it is not selected if they span 0 */
    double most;
} published[] = {
    {"eggs", NULL, "Choline", 4, 0.3, 0.5},
    {"eggs", NULL, "TMAO", 4, -0.5, 0.5},
    {"pig-starch", NULL, "butyrate", 21, 6.6, 6.8},
    {"mouse-tumours", NULL, "n_tumors", 77, -14, -13.5},
    {"crohns", NULL, "pcdai", 8, -15, -14.8},
    {"fish-worms", NULL, "worms", 42, 1, 2},
    {"airway", NULL, "fvc_percent", NAN, -1, 1},
    {"laxative", "'control': {'clindamycin': {'from': 4, 'to': 4}}", "cdiff_cfu_per_g", 35, 11, 14},
};

static void check_published(size_t k)
{
    json_t *spec = NULL;
    g_autoptr(txs_study) study = reference_host_study(published[k].study, &spec);
    json_object_update_new(spec, txs_test_members(published[k].question));
    g_auto(txs_output) output = txs_test_run(study, spec, NULL);
    const json_t *outcome = outcome_of(output.result, published[k].name);
    ck_assert_int_eq(json_is_true(json_object_get(outcome, "selected")),
                     published[k].least * published[k].most > 0);
    if (!isnan(published[k].time)) {
        double effect = number_at_time(outcome, published[k].time, "effect");
        ck_assert_double_ge(effect, published[k].least);
        ck_assert_double_le(effect, published[k].most);
    }
}

START_TEST(real_studies_give_their_known_answers)
{
    for (size_t k = 0; k < G_N_ELEMENTS(published); k++) {
        check_published(k);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_skewed_measurement_has_a_fold_change);
    tcase_add_loop_test(cases, measurements_have_times_of_their_own, 0, 3);
    tcase_add_loop_test(cases, a_single_value_shows_a_cause_only_if_the_arms_were_randomised, 0, 2);
    tcase_add_test(cases, gaps_meet_the_guards_of_the_visits_that_are_left);
    tcase_add_test(cases, zeros_labels_and_constants_are_told_as_what_they_are);
    tcase_add_loop_test(cases, a_change_that_narrows_a_gap_is_told_with_the_gap, 0, 2);
    tcase_add_test(cases, what_is_left_out_has_no_say);
    tcase_add_test(cases, a_batch_gives_both_answers);
    tcase_add_test(cases, wrong_specs_are_refused_by_name);
    txs_test_add_reference(cases, real_studies_give_their_known_answers);
}
