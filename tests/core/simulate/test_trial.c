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

/* In a new [sample][taxon]. */
static double *dense_counts(const txs_study *study)
{
    const txs_abundance *table = &study->abundance;
    double *counts = g_new0(double, (study->num_samples * study->num_taxa));
    for (size_t i = 0; i < study->num_samples; i++) {
        for (size_t k = table->starts[i]; k < table->starts[i + 1]; k++) {
            counts[i * study->num_taxa + table->taxa[k]] = table->values[k];
        }
    }
    return counts;
}

START_TEST(a_denoiser_reports_half_of_the_counts_at_its_limit)
{
    static const double seen[][2] = {{200, 0.11}, {400, 0.5}, {4000, 1}};
    txs_trial_settings settings = transparent(10);
    settings.min_depth = settings.max_depth = 10 * seen[_i][0];
    settings.detection_limit = 400;
    g_autoptr(txs_trial) trial = enrol(&settings, 100);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    ck_assert_double_eq_tol((double)study->abundance.starts[study->num_samples] / 4000, seen[_i][1],
                            0.03);
}
END_TEST

START_TEST(taxa_differ_in_how_many_subjects_never_carry_them)
{
    enum {
        TAXA = 200,
        SUBJECTS = 200
    };
    txs_trial_settings settings = transparent(TAXA);
    settings.not_carried = settings.carriage_spread = 0.4;
    g_autoptr(txs_trial) trial = enrol(&settings, SUBJECTS);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    g_autofree double *counts = dense_counts(study);
    double lacking[TAXA] = {0};
    for (size_t s = 0; s < SUBJECTS; s++) {
        const double *first = counts + s * VISITS * TAXA;
        for (size_t j = 0; j < TAXA; j++) {
            ck_assert((first[j] == 0) == (first[TAXA + j] == 0));
            lacking[j] += (first[j] == 0) / (double)SUBJECTS;
        }
    }
    ck_assert_double_eq_tol(gsl_stats_mean(lacking, 1, TAXA), 0.4, 0.05);
    ck_assert_double_eq_tol(gsl_stats_sd(lacking, 1, TAXA), 0.4 / sqrt(3), 0.03);
}
END_TEST

START_TEST(erratic_series_have_heavy_tails_and_the_same_variance)
{
    enum {
        SUBJECTS = 8000
    };
    double variances[2];
    for (size_t erratic = 0; erratic < 2; erratic++) {
        txs_trial_settings settings = transparent(2);
        settings.noise_sd = 0.2;
        settings.volatility_sd = 0.5 * (double)erratic;
        g_autoptr(txs_trial) trial = enrol(&settings, SUBJECTS);
        g_autoptr(txs_study) study = txs_trial_study(trial);
        g_autofree double *ratios = g_new(double, SUBJECTS);
        for (size_t s = 0; s < SUBJECTS; s++) {
            ratios[s] = log_ratio(study, s * VISITS, 0, 1);
        }
        variances[erratic] = gsl_stats_variance(ratios, 1, SUBJECTS);
        ck_assert((gsl_stats_kurtosis(ratios, 1, SUBJECTS) > 1) == erratic);
    }
    ck_assert_double_eq_tol(variances[1] / variances[0], 1, 0.1);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_denoiser_reports_half_of_the_counts_at_its_limit, 0, 3);
    tcase_add_test(cases, taxa_differ_in_how_many_subjects_never_carry_them);
    tcase_add_test(cases, erratic_series_have_heavy_tails_and_the_same_variance);
    tcase_add_test(cases, responses_have_their_shapes);
    tcase_add_test(cases, the_truth_is_the_difference_from_a_control_under_drift);
    tcase_add_test(cases, the_wander_fades_with_the_gap);
    tcase_add_loop_test(cases, courses_become_a_schedule_or_a_column_and_can_be_stored, 0, 2);
}
