#include "core/simulate/trial.h"
#include "tests/support/support.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double days[] = {0, 2, 4, 10};
enum {
    VISITS = G_N_ELEMENTS(days)
};
static const txs_planned_course course = {.start = 0, .end = 4, .dose = 2};

/* No noise, and reads so deep that their logs show the abundances. */
static txs_trial_settings transparent(size_t taxa)
{
    return (txs_trial_settings){.taxa = taxa,
                                .end_rank = taxa,
                                .response = {.rise = 2, .fall = 6},
                                .memory = 4,
                                .min_depth = 1e13,
                                .max_depth = 1e13};
}

/* Only the first participant is treated. */
static txs_trial *enrol(const txs_trial_settings *settings, size_t participants)
{
    txs_trial *trial = txs_trial_new(settings, 1);
    for (size_t i = 0; i < participants; i++) {
        txs_participant *participant = txs_trial_enrol(trial);
        g_array_append_vals(participant->visits, days, VISITS);
        g_array_append_vals(participant->courses, &course, i == 0);
    }
    return trial;
}

static double log_ratio(const txs_study *study, size_t sample, size_t taxon, size_t other)
{
    const double *reads = study->abundance.values + study->abundance.starts[sample];
    return log(reads[taxon] / reads[other]);
}

START_TEST(responses_have_their_shapes)
{
    txs_response relaxing = {.rise = 2, .fall = 6};
    ck_assert_double_eq(txs_response_at(relaxing, course, 0), 0);
    ck_assert_double_eq_tol(txs_response_at(relaxing, course, 2), 2 * (1 - exp(-1)), 1e-12);
    ck_assert_double_eq_tol(txs_response_at(relaxing, course, 10), 2 * (1 - exp(-2)) / exp(1),
                            1e-12);
    txs_response late = {.rise = 2, .fall = 6, .delay = 3};
    ck_assert_double_eq(txs_response_at(late, course, 3), 0);
    ck_assert_double_eq(txs_response_at(late, course, 13), txs_response_at(relaxing, course, 10));
    ck_assert_double_eq(
        txs_response_at((txs_response){.kind = TXS_RESPONSE_ADAPTING, .rise = 3}, course, 3), 2);
    ck_assert_double_eq(txs_response_at((txs_response){.kind = TXS_RESPONSE_LASTING}, course, 99),
                        2);
}
END_TEST

START_TEST(the_truth_is_the_difference_from_a_control_under_drift)
{
    txs_trial_settings settings = transparent(10);
    settings.responders[0] = 3;
    settings.effect = settings.level_sd = settings.drift_sd = settings.day_sd = 1;
    g_autoptr(txs_trial) trial = enrol(&settings, 2);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    const double *effects = trial->effects[0];
    double moved = 0;
    for (size_t j = 0; j < settings.taxa; j++) {
        moved += fabs(effects[j]);
        for (size_t v = 0; v < VISITS; v++) {
            ck_assert_double_eq_tol(log_ratio(study, v, j, 0) - log_ratio(study, VISITS + v, j, 0),
                                    (effects[j] - effects[0]) *
                                        txs_response_at(settings.response, course, days[v]),
                                    1e-3);
        }
    }
    ck_assert_double_eq(moved, 3);
    ck_assert_double_gt(fabs(log_ratio(study, VISITS, 1, 0) - log_ratio(study, VISITS + 1, 1, 0)),
                        0.01);
}
END_TEST

START_TEST(the_wander_fades_with_the_gap)
{
    enum {
        PARTICIPANTS = 4000
    };
    txs_trial_settings settings = transparent(2);
    settings.wander_sd = 0.5;
    g_autoptr(txs_trial) trial = enrol(&settings, PARTICIPANTS);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    g_autofree double *ratios = g_new(double, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        ratios[i] = log_ratio(study, i, 1, 0);
    }
    for (size_t v = 1; v < VISITS; v++) {
        ck_assert_double_eq_tol(
            gsl_stats_correlation(ratios, VISITS, ratios + v, VISITS, PARTICIPANTS),
            exp(-days[v] / settings.memory), 0.05);
    }
}
END_TEST

START_TEST(courses_become_a_schedule_or_a_column_and_can_be_stored)
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.as_columns = _i == 1;
    g_autoptr(txs_trial) trial = enrol(&settings, 2);
    g_autoptr(txs_study) drawn = txs_trial_study(trial);
    g_autoptr(GBytes) bytes = txs_study_encode(drawn);
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) study = txs_study_decode(bytes, &error);
    txs_assert_ok(study != NULL, error);
    ck_assert_uint_eq(study->num_interventions, 1);
    if (settings.as_columns) {
        const double readings[2 * VISITS] = {0, 2, 2, 0};
        ck_assert_mem_eq(study->interventions->readings, readings, sizeof readings);
    } else {
        ck_assert_uint_eq(study->interventions->num_courses, 1);
        ck_assert_double_eq(study->interventions->courses->end, course.end);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, responses_have_their_shapes);
    tcase_add_test(cases, the_truth_is_the_difference_from_a_control_under_drift);
    tcase_add_test(cases, the_wander_fades_with_the_gap);
    tcase_add_loop_test(cases, courses_become_a_schedule_or_a_column_and_can_be_stored, 0, 2);
}
