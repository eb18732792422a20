/* What the design makes of a study: its courses, its times, and what can be estimated. */
#include "core/base/diagnostic.h"
#include "core/design/guards.h"
#include "core/model/bounds.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"
#include "tests/support/trials.h"

static void assert_courses(txs_courses courses, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t c = 0; c < courses.count; c++) {
        const txs_course *own = &courses.items[c];
        g_string_append_printf(text, "%s%g..%g x%g", c > 0 ? ", " : "", own->start, own->end,
                               own->dose);
    }
    ck_assert_str_eq(text->str, expected);
}

/* Each time has a mark unless the samples show it: ~ extrapolated, ? unknown, = no difference yet.
 */
static void assert_times(const txs_design *design, const char *expected)
{
    const char *marks[] = {[TXS_SEEN] = "",
                           [TXS_LONE] = "!",
                           [TXS_EXTRAPOLATED] = "~",
                           [TXS_UNKNOWN] = "?",
                           [TXS_AGREED] = "="};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t k = 0; k < design->num_reported; k++) {
        size_t time = design->reported[k];
        g_string_append_printf(
            text, "%s%g%s", k > 0 ? " " : "", design->times.at[time],
            marks[design->form.estimabilities[TXS_TREATED * design->times.count + time]]);
    }
    ck_assert_str_eq(text->str, expected);
}

static bool shows_cause(const txs_design *design)
{
    g_auto(txs_review) review = txs_review_of(design);
    return review.inference == TXS_SHOWS_CAUSE;
}

#define WEEKS "0 7 14 21 28"
#define GIVEN                                                                                      \
    {                                                                                              \
        {                                                                                          \
            7, 21, 1, 0                                                                            \
        }                                                                                          \
    }

/* The odd subject comes first, beside six exposed ones and six controls who all came every week. */
static const struct {
    txs_arm odd;
    const char *courses; /* NULL if its exposure is unknown */
} readings[] = {
    {{1, WEEKS, GIVEN}, "7..21 x1"},
    {{1, "0 14 21 28", GIVEN}, "7..21 x1"}, /* missed its last baseline */
    {{1, "0 7 21 28", GIVEN}, "7..21 x1"},  /* missed its first exposed visit */
    {{1, "0 7 14 28", GIVEN}, "7..21 x1"},  /* missed its last one */
    {{1, "0 7 14", GIVEN}, "7..21 x1"},     /* dropped out under the course */
    {{1, "0 7", GIVEN}, ""},                /* dropped out before it */
    {{1, "0 7 28", GIVEN}, NULL},           /* was not seen while the others were exposed */
    {{1, "0 7 14 28", TXS_UNTREATED}, ""},  /* a control that missed a visit */
    {{1, "0 8 15 20 29", {{8, 20, 1, 0}}}, "7..21 x1"}, /* slipped */
    {{1, WEEKS, {{7, 21, 2.5, 0}}}, "7..21 x2.5"},
    {{1, WEEKS, {{7, 14, 1, 0}}}, "7..14 x1"}, /* stopped early */
    {{1, WEEKS, {{0, 7, 1, 0}, {14, 28, 1, 0}}}, "0..7 x1, 14..inf x1"},
};

START_TEST(a_column_gives_the_courses)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.as_columns = true;
    g_autoptr(txs_study) study = txs_test_arms(
        settings, (txs_arm[]){readings[_i].odd, {6, WEEKS, GIVEN}, {6, WEEKS, TXS_UNTREATED}, {0}});
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_design) design = txs_test_design(study, &question, notices);
    bool known = readings[_i].courses != NULL;
    assert_courses(design->dosings->of_subject[0], known ? readings[_i].courses : "");
    ck_assert_uint_eq(design->num_members, known ? 13 : 12);
    ck_assert(known == (txs_diagnostics_find(notices, "exposure_unknown") == NULL));
    assert_courses(txs_design_courses(design, TXS_TREATED)[0], "0..14 x1");
    assert_times(design, "7 14 21");
}
END_TEST

static const struct {
    txs_arm arms[5];
    const char *course;
    const char *times;
} questions[] = {
    /* Doubling gaps. */
    {{{6, "0 4 8 42 180", {{0, 4, 1, 0}}}}, "0..4 x1", "4 8 42 180"},
    /* Visits that slip by a day or two. */
    {{{3, "0 13 27", {{0, INFINITY, 1, 0}}},
      {3, "0 14 28", {{0, INFINITY, 1, 0}}},
      {3, "0 16 30", {{0, INFINITY, 1, 0}}}},
     "0..inf x1",
     "14 28"},
    /* Two subjects do not make a visit. */
    {{{4, "0 7 14", {{0, 7, 1, 0}}}, {2, "0 7 14 60", {{0, 7, 1, 0}}}}, "0..7 x1", "7 14"},
    /* Each on its own days. */
    {{{2, "0 10 12 20", {{10, 12, 1, 0}}},
      {2, "31 41 43 51", {{41, 43, 1, 0}}},
      {2, "95 105 107 115", {{105, 107, 1, 0}}}},
     "0..2 x1",
     "2 10"},
    /* A single dose, between two visits. */
    {{{6, WEEKS, {{10, 10, 1, 0}}}, {6, WEEKS, TXS_UNTREATED}}, "0..0 x1", "4 11 18"},
    /* The median dose. */
    {{{2, WEEKS, {{7, 21, 1, 0}}}, {3, WEEKS, {{7, 21, 2, 0}}}, {2, WEEKS, {{7, 21, 10, 0}}}},
     "0..14 x2",
     "7 14 21"},
    /* Two courses that all got alike. */
    {{{6, WEEKS, {{0, 7, 1, 0}, {14, 21, 1, 0}}}, {6, WEEKS, TXS_UNTREATED}},
     "0..7 x1, 14..21 x1",
     "7 14 21 28"},
    /* Times that are not exact in binary. */
    {{{6, "0.1 0.2 0.3 0.4", {{0.1, 0.3, 1, 0}}}, {6, "0.1 0.2 0.3 0.4", TXS_UNTREATED}},
     "0..0.2 x1",
     "0.1 0.2 0.3"},
    /* The controls stop early. */
    {{{6, WEEKS, {{0, 14, 1, 0}}}, {6, "0 7 14", TXS_UNTREATED}}, "0..14 x1", "7 14 21? 28?"},
};

START_TEST(the_default_question_is_the_studys_own)
{
    g_autoptr(txs_study) study = txs_test_arms(txs_test_quiet(), questions[_i].arms);
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    assert_courses(txs_design_courses(design, TXS_TREATED)[0], questions[_i].course);
    assert_courses(txs_design_courses(design, TXS_CONTROL)[0], "");
    assert_times(design, questions[_i].times);
}
END_TEST

START_TEST(an_input_that_only_ever_falls_is_asked_about_at_its_low)
{
    g_autoptr(txs_study) study =
        txs_test_study("a:0 a:1 a:2 a:3 a:4 a:5", TXS_SCALE_COUNTS, 1, NULL);
    txs_test_add_column(study, "temperature", (double[]){20, 20, 12, 15, 20, 20});
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    ck_assert_double_eq(design->recipe->inputs->rest, 20);
    assert_courses(txs_design_courses(design, TXS_TREATED)[0], "0..inf x12");
}
END_TEST

START_TEST(only_what_was_given_and_sampled_counts_as_seen)
{
    static const struct {
        double from;
        double to;
        const char *times;
    } asked[] = {
        {0, 14, "7 14 21 35~"},
        {0, 7, "7 14~ 21~ 35~"},
        {0, INFINITY, "7 14 21~ 35~"},
        {14, 28, "7= 14= 21 35"},
    };
    g_autoptr(txs_study) study = txs_test_arms(
        txs_test_quiet(), (txs_arm[]){{6, WEEKS, GIVEN}, {6, WEEKS, TXS_UNTREATED}, {0}});
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    GArray *treated = txs_question_scenario(&question, TXS_TREATED)->prescriptions;
    g_array_index(treated, txs_prescription, 0) =
        (txs_prescription){0, asked[_i].from, asked[_i].to, 1, false};
    g_array_append_vals(question.times, ((double[]){7, 14, 21, 35}), 4);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    assert_times(design, asked[_i].times);
}
END_TEST

START_TEST(where_b_always_follows_a_the_first_is_seen_until_the_second_starts)
{
    g_autoptr(txs_study) study = txs_test_arms(
        txs_test_quiet(),
        (txs_arm[]){{6, WEEKS, {{0, 7, 1, 0}, {14, 21, 1, 1}}}, {6, WEEKS, TXS_UNTREATED}, {0}});
    g_auto(txs_question) question = txs_question_as_given(study, (size_t)_i);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    ck_assert_int_eq(design->terms.transfers[0].successor, 1);
    ck_assert_int_eq(design->terms.transfers[1].successor, -1);
    assert_times(design, "7 14");
    ck_assert(shows_cause(design) == (_i == 0));
}
END_TEST

START_TEST(time_terms_follow_what_the_design_affords)
{
    static const struct {
        const char *settings;
        bool timed;
    } designs[] = {
        {"'controls': 15", true},
        {"'subjects': 70, 'controls': 3, 'taxa': 5", true},
        {"'controls': 0", false},
        {"'controls': 0, 'last_start': 9", true},
        {"'controls': 0, 'steps': 200, 'first_start': 90, 'last_start': 90, 'min_length': 1, "
         "'max_length': 1, 'taxa': 5",
         false},
    };
    g_autoptr(txs_study) study = txs_test_trial(designs[_i].settings);
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    ck_assert(design->form.timed == designs[_i].timed);
    ck_assert(shows_cause(design) == designs[_i].timed);
}
END_TEST

START_TEST(a_baseline_an_hour_early_leaves_the_step_a_week)
{
    g_autoptr(txs_study) study = txs_test_arms(
        txs_test_quiet(), (txs_arm[]){{1, "-0.042 " WEEKS, {{-0.042, INFINITY, 1, 0}}},
                                      {9, WEEKS, {{0, INFINITY, 1, 0}}},
                                      {10, WEEKS, TXS_UNTREATED},
                                      {0}});
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    ck_assert_double_eq(design->recipe->step, 7);
    assert_times(design, "7 14 21 28");
    g_autoptr(txs_design) on_grid = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    ck_assert_double_eq(on_grid->panel->step, 7);
    ck_assert_uint_eq(on_grid->panel->series[0].num_visits, 6);
}
END_TEST

static size_t folds_seen;

static bool fit_whole_cages(const txs_training *training, txs_control control, txs_model **model,
                            GError **error)
{
    for (size_t i = 0; i < training->panel->num_series; i++) {
        ck_assert(txs_trains_on(training, i) == txs_trains_on(training, i - i % 3));
    }
    folds_seen++;
    return txs_learner_find("boosted_linear")->fit(training, control, model, error);
}

START_TEST(forecast_bounds_hold_out_whole_cages)
{
    g_autoptr(txs_study) study =
        txs_test_trial("'taxa': 6, 'subjects': 18, 'controls': 9, 'cage_size': 3");
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    txs_learner watched = *txs_learner_find("boosted_linear");
    watched.fit = fit_whole_cages;
    txs_model_options options = {&watched,
                                 {1, 1},
                                 {{"sources", 0},
                                  {"rounds", 2},
                                  {"eta", 0.5},
                                  {"alpha", 0},
                                  {"lambda", 0},
                                  {"interactions", 0}}};
    g_autoptr(GError) error = NULL;
    txs_held_out_errors errors;
    txs_training training = txs_training_of(design, &options, 1);
    g_autoptr(txs_bounds) bounds = txs_bounds_learn(&training, (txs_control){0}, &errors, &error);
    txs_assert_ok(bounds != NULL, error);
    ck_assert_uint_gt(folds_seen, 1);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_column_gives_the_courses, 0, G_N_ELEMENTS(readings));
    tcase_add_loop_test(cases, the_default_question_is_the_studys_own, 0, G_N_ELEMENTS(questions));
    tcase_add_test(cases, an_input_that_only_ever_falls_is_asked_about_at_its_low);
    tcase_add_loop_test(cases, only_what_was_given_and_sampled_counts_as_seen, 0, 4);
    tcase_add_loop_test(cases, where_b_always_follows_a_the_first_is_seen_until_the_second_starts,
                        0, 2);
    tcase_add_loop_test(cases, time_terms_follow_what_the_design_affords, 0, 5);
    tcase_add_test(cases, a_baseline_an_hour_early_leaves_the_step_a_week);
    tcase_add_test(cases, forecast_bounds_hold_out_whole_cages);
}
