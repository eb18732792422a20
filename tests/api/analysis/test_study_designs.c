/* The designs that labs run, through each job that asks about effects, against their known truth.
 */
#include "core/base/random.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/trials.h"

#include <gsl/gsl_cdf.h>

#define SELECT "'type': 'select', 'dataset': 'study', 'fdr': 1e-4"
#define WEEKS "0 7 14 21 28 35"
#define CONTROLS                                                                                   \
    {                                                                                              \
        8, WEEKS, TXS_UNTREATED                                                                    \
    }
#define AS_GIVEN "{'treatment': {}}"

static const double tolerance = 0.3; /* of an effect, where the full one is 1.5 */

typedef struct {
    txs_arm arms[5];
    void (*vary)(txs_trial *trial);     /* or NULL */
    void (*annotate)(txs_study *study); /* or NULL */
    txs_response_kind response;
    bool as_columns;
    bool uneven; /* so that there are no lags to learn from */
    const char *treated;
    const char *control; /* or NULL */
    const char *times;
    /* What the two scenarios stand for. Those of the control have negative doses. */
    txs_planned_course truth[3];
    const char *phrase; /* if it is not that they responded to the treatment */
    size_t exposed_units;
} study_design;

static void enrol_on_own_days(txs_trial *trial)
{
    for (size_t i = 0; i < trial->participants->len; i++) {
        txs_participant *own = trial->participants->pdata[i];
        double delay = (double)(i % 8) * 7;
        for (size_t v = 0; v < own->visits->len; v++) {
            g_array_index(own->visits, double, v) += delay;
        }
        for (size_t c = 0; c < own->courses->len; c++) {
            g_array_index(own->courses, txs_planned_course, c).start += delay;
            g_array_index(own->courses, txs_planned_course, c).end += delay;
        }
    }
}

static void give_a_new_dose_each_week(txs_trial *trial)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "doses", 0);
    for (size_t i = 0; i < trial->participants->len; i++) {
        for (int week = -3; week < 5; week++) {
            txs_planned_course course = {7 * week, 7 * week + 7, 1 + gsl_rng_uniform(stream), 0};
            g_array_append_val(((txs_participant *)trial->participants->pdata[i])->courses, course);
        }
    }
}

static void house_in_pairs(txs_study *study)
{
    double *cages = txs_test_add_covariate(study, "cage", "a b c d e f g h i j");
    study->group = g_strdup("cage");
    for (size_t s = 0; s < study->num_subjects; s++) {
        cages[s] = floor((double)s / 2);
    }
}

enum {
    CROSSOVER,
    SINGLE_DOSE,
    REPEATED,
    DOSES,
    CONTINUOUS,
    TWO_ARMS,
    CAGES,
    OWN_DAYS,
    DOUBLING_GAPS,
    NUM_DESIGNS
};

static const study_design designs[NUM_DESIGNS] = {
    [CROSSOVER] = {{{8, WEEKS, {{0, 7, 1, 0}, {21, 28, 1, 1}}},
                    {8, WEEKS, {{0, 7, 1, 1}, {21, 28, 1, 0}}},
                    CONTROLS},
                   .as_columns = true,
                   .treated = AS_GIVEN,
                   .times = "[7, 14, 21, 35]", /* on day 28, all were under the other product */
                   .truth = {{0, 7, 1, 0}},
                   .exposed_units = 16},
    [SINGLE_DOSE] = {{{8, WEEKS, {{7, 7, 1, 0}}}, CONTROLS},
                     .response = TXS_RESPONSE_LASTING,
                     .treated = AS_GIVEN,
                     .times = "[7, 14, 21, 28]",
                     .truth = {{0, 0, 1, 0}},
                     .exposed_units = 8},
    [REPEATED] = {{{8, WEEKS, {{0, 7, 1, 0}, {21, 28, 1, 0}}}, CONTROLS},
                  .treated = AS_GIVEN,
                  .times = "[7, 14, 21, 28, 35]",
                  .truth = {{0, 7, 1, 0}, {21, 28, 1, 0}},
                  .exposed_units = 8},
    [DOSES] = {{{4, WEEKS, {{7, 21, 0.5, 0}}}, {4, WEEKS, {{7, 21, 2, 0}}}, CONTROLS},
               .as_columns = true,
               .treated = "{'treatment': 1.5}",
               .times = "[7, 14, 21, 28]",
               .truth = {{0, 14, 1.5, 0}},
               .exposed_units = 8},
    [CONTINUOUS] = {{{24, WEEKS, TXS_UNTREATED}},
                    give_a_new_dose_each_week,
                    .as_columns = true,
                    .treated = "{'treatment': 1.8}",
                    .control = "{'treatment': 1.2}",
                    .times = "[7, 14, 21, 28, 35]",
                    .truth = {{0, INFINITY, 0.6, 0}},
                    .exposed_units = 24},
    [TWO_ARMS] = {{{8, WEEKS, {{7, 21, 1, 0}}}, {8, WEEKS, {{7, 21, 1, 1}}}},
                  .treated = AS_GIVEN,
                  .control = "{'treatment2': {}}",
                  .times = "[7, 14, 21, 28]",
                  .truth = {{0, 14, 1, 0}, {0, 14, -1, 1}},
                  .phrase = "differed between treatment and treatment2",
                  .exposed_units = 16},
    [CAGES] = {{{12, WEEKS, {{7, 21, 1, 0}}}, CONTROLS},
               .annotate = house_in_pairs,
               .treated = AS_GIVEN,
               .times = "[7, 14, 21, 28]",
               .truth = {{0, 14, 1, 0}},
               .exposed_units = 6},
    [OWN_DAYS] = {{{16, WEEKS, {{7, 21, 1, 0}}}, CONTROLS},
                  enrol_on_own_days,
                  .treated = AS_GIVEN,
                  .times = "[7, 14, 21, 28]",
                  .truth = {{0, 14, 1, 0}},
                  .exposed_units = 16},
    [DOUBLING_GAPS] = {{{8, "0 4 8 42 180", {{0, 4, 1, 0}}}, {8, "0 4 8 42 180", TXS_UNTREATED}},
                       .uneven = true,
                       .treated = AS_GIVEN,
                       .times = "[4, 8, 42, 180]",
                       .truth = {{0, 4, 1, 0}},
                       .exposed_units = 8},
};

static txs_study *draw(const study_design *design, txs_trial **trial)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.response.kind = design->response;
    settings.as_columns = design->as_columns;
    *trial = txs_test_enrol(settings, design->arms);
    if (design->vary != NULL) {
        design->vary(*trial);
    }
    txs_study *study = txs_trial_study(*trial);
    if (design->annotate != NULL) {
        design->annotate(study);
    }
    return study;
}

static const char *control_of(const study_design *design)
{
    return design->control != NULL ? design->control : "{}";
}

static double true_effect(const study_design *design, const txs_trial *trial, size_t taxon,
                          double time)
{
    double effect = 0;
    for (const txs_planned_course *course = design->truth; course->dose != 0; course++) {
        effect += trial->effects[course->intervention][taxon] *
                  txs_response_at(trial->settings.response, *course, time);
    }
    return effect;
}

/* A row less its reference is the truth, and exactly the responders are listed. */
static void assert_true_selection(const study_design *design, const txs_trial *trial,
                                  const json_t *result)
{
    size_t times = json_array_size(json_object_get(result, "times"));
    for (size_t j = 0; j < trial->settings.taxa; j++) {
        for (size_t t = 0; t < times; t++) {
            const json_t *row = txs_test_row(result, "effects", j * times + t);
            ck_assert_double_eq_tol(
                txs_json_get_number(row, "effect") - txs_json_get_number(row, "reference"),
                true_effect(design, trial, j, txs_json_get_number(row, "time")), tolerance);
        }
        double first =
            true_effect(design, trial, j, json_number_value(txs_test_row(result, "times", 0)));
        ck_assert_pstr_eq(txs_json_get_text(txs_test_row(result, "taxa", j), "direction"),
                          first > 0   ? "up"
                          : first < 0 ? "down"
                                      : NULL);
    }
}

static void assert_counterfactual_agrees(const study_design *design, const txs_study *study,
                                         const char *model, const json_t *selection, double within)
{
    g_auto(txs_output) traced =
        txs_test_job(study,
                     "'type': 'counterfactual', 'fit': {'dataset': 'study', 'model': {%s}}, "
                     "'splits': 2, 'scenarios': [{'name': 'control', "
                     "'interventions': %s}, {'name': 'treated', 'interventions': %s}]",
                     model, control_of(design), design->treated);
    const json_t *effects = json_object_get(selection, "effects");
    size_t times = json_array_size(json_object_get(selection, "times"));
    ck_assert(
        json_equal(json_object_get(traced.result, "times"), json_object_get(selection, "times")));
    for (size_t k = 0; k < json_array_size(effects); k++) {
        const json_t *row = json_array_get(effects, k);
        const json_t *difference = txs_test_cell(traced.result, "differences", k / times,
                                                 txs_json_get_number(row, "time"));
        ck_assert_double_eq_tol(txs_json_get_number(difference, "mean"),
                                txs_json_get_number(row, "effect"), within);
        ck_assert(json_equal(json_object_get(difference, "extrapolated"),
                             json_object_get(row, "extrapolated")));
    }
}

START_TEST(every_job_gives_the_true_answer)
{
    const study_design *design = &designs[_i];
    g_autoptr(txs_trial) trial = NULL;
    g_autoptr(txs_study) study = draw(design, &trial);
    g_auto(txs_output) selected = txs_test_job(study, SELECT ", 'treated': %s, 'control': %s",
                                               design->treated, control_of(design));
    txs_assert_member(selected.result, "times", design->times);
    assert_true_selection(design, trial, selected.result);
    const json_t *claim = json_object_get(selected.result, "claim");
    ck_assert(g_str_has_prefix(txs_json_get_text(claim, "phrase"),
                               design->phrase != NULL ? design->phrase : "responded to treatment"));
    ck_assert_uint_eq(
        txs_json_get_size(json_object_get(selected.result, "design"), "exposed_units"),
        design->exposed_units);

    assert_counterfactual_agrees(design, study, "", selected.result, 1e-6);

    g_auto(txs_output) varied = txs_test_job(
        study,
        "'type': 'sensitivity', 'dataset': 'study', 'fdr': 1e-4, 'treated': %s, 'control': %s",
        design->treated, control_of(design));
    txs_assert_member(varied.result, "times", design->times);
    for (size_t j = 0; j < study->num_taxa; j++) {
        const json_t *own = txs_test_row(selected.result, "taxa", j);
        const json_t *row = txs_test_taxon(varied.result, study->taxa[j]);
        ck_assert(json_equal(json_object_get(row, "selected"), json_object_get(own, "selected")));
        ck_assert(json_is_false(json_object_get(own, "selected")) ||
                  txs_json_get_number(row, "share") == 1);
    }
}
END_TEST

START_TEST(the_boosted_learners_give_it_too_where_there_are_lags)
{
    const char *model =
        _i % 2 == 0 ? "'learner': 'boosted_linear', 'settings': {'rounds': 20, 'interactions': 5}"
                    : "'learner': 'boosted_trees', 'settings': {'rounds': 3}";
    const study_design *design = &designs[_i / 2];
    g_autoptr(txs_trial) trial = NULL;
    g_autoptr(txs_study) study = draw(design, &trial);
    json_t *spec =
        txs_test_json("{" SELECT ", 'treated': %s, 'control': %s, 'splits': 2, 'model': {%s}}",
                      design->treated, control_of(design), model);
    if (design->uneven) {
        g_autoptr(GError) error = txs_test_refusal(study, spec);
        ck_assert_str_eq(txs_test_choice(txs_assert_fault(error, "mostly_interpolated"), 0),
                         "linear");
        return;
    }
    g_auto(txs_output) selected = txs_test_run(study, spec, NULL);
    assert_true_selection(design, trial, selected.result);
    assert_counterfactual_agrees(design, study, model, selected.result, 1e-6);
}
END_TEST

START_TEST(a_shorter_course_is_scaled_and_marked)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.response = (txs_response){.rise = 15, .fall = 15};
    settings.effect = 3;
    g_autoptr(txs_trial) trial =
        txs_test_enrol(settings, (txs_arm[]){{8, WEEKS, {{0, 21, 1, 0}}}, CONTROLS, {0}});
    g_autoptr(txs_study) study = txs_trial_study(trial);
    size_t taxon = txs_test_responder(trial);
    g_auto(txs_output) traced = txs_test_job(
        study, "'type': 'counterfactual', 'fit': {'dataset': 'study'}, 'times': [7, 14, 21], "
               "'scenarios': [{'name': 'none'}, {'name': 'short', 'interventions': {'treatment': "
               "{'from': 0, 'to': 7}}}]");
    g_auto(txs_output) selected = txs_test_job(
        study, SELECT ", 'times': [7, 14, 21], 'treated': {'treatment': {'from': 0, 'to': 7}}");
    for (int day = 7; day <= 21; day += 7) {
        const json_t *row = txs_test_cell(traced.result, "differences", taxon, day);
        const json_t *effect = txs_test_cell(selected.result, "effects", taxon, day);
        double truth = trial->effects[0][taxon] *
                       txs_response_at(settings.response, (txs_planned_course){0, 7, 1, 0}, day);
        ck_assert_double_eq_tol(txs_json_get_number(row, "mean"), truth, tolerance);
        ck_assert_double_eq_tol(txs_json_get_number(effect, "effect"),
                                txs_json_get_number(row, "mean"), 1e-6);
        txs_assert_member(row, "extrapolated", day > 7 ? "true" : "false");
        ck_assert(json_is_null(json_object_get(effect, "p")) == (day > 7));
    }
}
END_TEST

START_TEST(the_quartiles_of_a_difference_show_how_much_subjects_differ)
{
    const double spread = 0.25 * _i;
    g_autoptr(txs_trial) trial =
        txs_test_enrol(txs_test_quiet(), (txs_arm[]){{30, WEEKS, {{7, 28, 1, 0}}}, CONTROLS, {0}});
    for (size_t i = 0; i < 30; i++) {
        ((txs_participant *)trial->participants->pdata[i])->gain =
            1 + spread * gsl_cdf_ugaussian_Pinv(((double)i + 0.5) / 30);
    }
    g_autoptr(txs_study) study = txs_trial_study(trial);
    g_auto(txs_output) traced = txs_test_job(
        study, "'type': 'counterfactual', 'fit': {'dataset': 'study'}, "
               "'scenarios': [{'name': 'none'}, {'name': 'given', 'interventions': " AS_GIVEN "}]");
    const json_t *row = txs_test_cell(traced.result, "differences", txs_test_responder(trial), 21);
    ck_assert_double_eq_tol(txs_json_get_number(row, "q75") - txs_json_get_number(row, "q25"),
                            1.349 * 1.5 * spread, 0.15);
}
END_TEST

/* Hosts A and B alternate. The exposed of B respond `gain` times as much as those of A. */
static txs_study *draw_hosts(double gain, txs_trial **trial)
{
    *trial =
        txs_test_enrol(txs_test_quiet(),
                       (txs_arm[]){{16, WEEKS, {{7, 21, 1, 0}}}, {16, WEEKS, TXS_UNTREATED}, {0}});
    for (size_t i = 1; i < 32; i += 2) {
        ((txs_participant *)(*trial)->participants->pdata[i])->gain = gain;
    }
    txs_study *study = txs_trial_study(*trial);
    double *hosts = txs_test_add_covariate(study, "host", "A B");
    for (size_t i = 0; i < 32; i++) {
        hosts[i] = (double)(i % 2);
    }
    return study;
}

static const char *const learners[] = {"linear", "boosted_linear", "boosted_trees"};
#define BY_HOST                                                                                    \
    "'dataset': 'study', 'fdr': 1e-4, 'splits': 2, 'moderator': {'covariate': 'host', 'values': "  \
    "['A', 'B']}"

START_TEST(a_host_factor_is_found_and_hosts_that_drift_apart_are_not)
{
    g_autoptr(txs_trial) trial = NULL;
    g_autoptr(txs_study) study = draw_hosts(1 + _i % 2, &trial);
    for (size_t i = 0; i < study->num_samples; i++) {
        double apart =
            study->covariates->values[study->sample_subjects[i]] * study->sample_times[i] / 20;
        txs_test_scale_reads(study, i, 0, 8, exp(apart));
        txs_test_scale_reads(study, i, 8, 16, exp(-apart));
    }
    g_auto(txs_output) selected = txs_test_job(
        study, "'type': 'select', " BY_HOST ", 'model': {'learner': '%s', 'settings': {%s}}",
        learners[_i / 2], _i / 2 > 0 ? "'rounds': 10" : "");
    assert_true_selection(&(study_design){.truth = {{0, 14, _i % 2, 0}}}, trial, selected.result);
    ck_assert(
        g_str_has_prefix(txs_json_get_text(json_object_get(selected.result, "claim"), "phrase"),
                         "responded differently to treatment depending on host"));
}
END_TEST

START_TEST(the_other_jobs_take_a_host_factor_too)
{
    g_autoptr(txs_trial) trial = NULL;
    g_autoptr(txs_study) study = draw_hosts(2, &trial);
    size_t taxon = txs_test_responder(trial);
    g_auto(txs_output) selected = txs_test_job(study, "'type': 'select', " BY_HOST);
    g_auto(txs_output) varied = txs_test_job(study, "'type': 'sensitivity', " BY_HOST);
    txs_assert_member(txs_test_taxon(varied.result, study->taxa[taxon]), "share", "1");
    g_auto(txs_output) traced = txs_test_job(
        study, "'type': 'counterfactual', 'fit': {'dataset': 'study', 'prepare': {'covariates': "
               "['host']}}, 'scenarios': ["
               "{'name': 'A', 'interventions': " AS_GIVEN ", 'covariates': {'host': 'A'}},"
               "{'name': 'B', 'interventions': " AS_GIVEN ", 'covariates': {'host': 'B'}}]");
    ck_assert_double_eq_tol(
        txs_json_get_number(txs_test_cell(traced.result, "differences", taxon, 14), "mean"),
        txs_json_get_number(txs_test_cell(selected.result, "effects", taxon, 14), "effect"), 1e-6);
}
END_TEST

START_TEST(scenarios_that_differ_only_in_the_host_claim_no_response)
{
    g_autoptr(txs_trial) trial = NULL;
    g_autoptr(txs_study) study = draw_hosts(2, &trial);
    const char *given = _i == 0 ? "{}" : AS_GIVEN;
    g_auto(txs_output) traced =
        txs_test_job(study,
                     "'type': 'counterfactual', 'fit': {'dataset': 'study', 'prepare': "
                     "{'covariates': ['host']}}, 'scenarios': ["
                     "{'name': 'A', 'interventions': %s, 'covariates': {'host': 'A'}},"
                     "{'name': 'B', 'interventions': %s, 'covariates': {'host': 'B'}}]",
                     given, given);
    const json_t *claim = json_object_get(traced.result, "claim");
    txs_assert_member(claim, "causal", "false");
    ck_assert(g_str_has_prefix(txs_json_get_text(claim, "phrase"),
                               _i == 0 ? "did not differ"
                                       : "changed differently during treatment depending on host"));
}
END_TEST

/* The few untreated subjects have no part in the comparison, so they must not set its precision. */
START_TEST(two_active_arms_keep_their_degrees_of_freedom)
{
    g_autoptr(txs_study) study =
        txs_test_arms(txs_test_quiet(), (txs_arm[]){{18, WEEKS, {{7, INFINITY, 1, 0}}},
                                                    {18, WEEKS, {{7, INFINITY, 1, 1}}},
                                                    {(size_t)_i, WEEKS, TXS_UNTREATED},
                                                    {0}});
    g_auto(txs_output) selected = txs_test_job(study, SELECT ", 'control': {'treatment2': 1}");
    ck_assert_double_ge(
        txs_json_get_number(json_object_get(selected.result, "design"), "degrees_of_freedom"),
        2 * 17);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, every_job_gives_the_true_answer, 0, NUM_DESIGNS);
    tcase_add_loop_test(cases, the_boosted_learners_give_it_too_where_there_are_lags, 0,
                        2 * NUM_DESIGNS);
    tcase_add_test(cases, a_shorter_course_is_scaled_and_marked);
    tcase_add_loop_test(cases, the_quartiles_of_a_difference_show_how_much_subjects_differ, 0, 3);
    tcase_add_loop_test(cases, a_host_factor_is_found_and_hosts_that_drift_apart_are_not, 0,
                        2 * G_N_ELEMENTS(learners));
    tcase_add_test(cases, the_other_jobs_take_a_host_factor_too);
    tcase_add_loop_test(cases, scenarios_that_differ_only_in_the_host_claim_no_response, 0, 2);
    tcase_add_loop_test(cases, two_active_arms_keep_their_degrees_of_freedom, 0, 5);
}
