#include "core/base/random.h"
#include "core/select/mirror.h"
#include "core/select/moderation.h"
#include "core/select/selection.h"
#include "core/select/shift.h"
#include "core/select/splits.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

#include <math.h>

static double slow_threshold(const double *mirrors, size_t count, double q)
{
    double best = INFINITY;
    for (size_t candidate = 0; candidate < count; candidate++) {
        double t = fabs(mirrors[candidate]);
        double below = 0;
        double above = 0;
        for (size_t j = 0; j < count; j++) {
            below += mirrors[j] < -t;
            above += mirrors[j] > t;
        }
        best = below / MAX(above, 1) <= q ? MIN(best, t) : best;
    }
    return best;
}

START_TEST(the_threshold_matches_its_definition)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "threshold", 0);
    for (int repeat = 0; repeat < 300; repeat++) {
        double mirrors[40];
        size_t count = 1 + gsl_rng_uniform_int(stream, 40);
        for (size_t j = 0; j < count; j++) {
            double value = gsl_ran_gaussian(stream, 2) + (j % 3 == 0 ? 3 : 0);
            mirrors[j] = repeat % 2 ? round(value) : value;
        }
        double q = gsl_rng_uniform(stream) / 2;
        ck_assert_double_eq(txs_mirror_threshold(mirrors, count, q),
                            slow_threshold(mirrors, count, q));
    }
}
END_TEST

START_TEST(an_empty_split_or_a_tie_does_not_empty_the_list)
{
    const double mirrors[] = {5, 5, 5,  5,  5,  5,  1,  -1, 5,  5,  5,  5,
                              5, 5, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    double inclusion[8];
    bool selected[8];
    txs_mirror_select(mirrors, 3, 8, 0.1, inclusion, selected);
    for (size_t j = 0; j < 8; j++) {
        ck_assert_int_eq(selected[j], j < 6);
        ck_assert_double_eq_tol(inclusion[j], j < 6 ? 2.0 / 18 : 0, 1e-12);
    }
}
END_TEST

START_TEST(corrections_for_many_tests_give_their_textbook_values)
{
    double p_values[] = {0.9, 0.07, 0.04, 0.5};
    ck_assert_double_eq(txs_benjamini_hochberg(p_values, 4, 0.15, 0), 0.07);
    ck_assert_double_eq(txs_benjamini_hochberg(p_values, 4, 0.15, 0.5), -1);
    ck_assert_double_eq_tol(txs_simes(p_values, 4), 0.14, 1e-12);
}
END_TEST

START_TEST(errors_are_pooled_only_as_far_as_they_are_alike)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "errors", 0);
    double alike[500];
    double unlike[500];
    for (size_t j = 0; j < 500; j++) {
        alike[j] = sqrt(gsl_ran_chisq(stream, 3) / 3);
        unlike[j] = alike[j] * exp(gsl_ran_gaussian(stream, 3));
    }
    ck_assert_double_gt(txs_moderate_errors(alike, 500, 3), 10);
    ck_assert_double_lt(txs_moderate_errors(unlike, 500, 3), 3.5);
    for (size_t j = 0; j < 500; j++) {
        ck_assert_double_gt(alike[j], 0.7);
    }
}
END_TEST

START_TEST(the_shift_is_the_mode_and_follows_the_slopes)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "shift", 0);
    double effects[200];
    double errors[200];
    double slopes[200];
    double weights[200];
    for (size_t j = 0; j < 200; j++) {
        errors[j] = 0.1;
        slopes[j] = j % 2 ? 1 : 0.2;
        effects[j] = -0.5 * slopes[j] + gsl_ran_gaussian(stream, 0.1) +
                     (j < 70 ? 1 + gsl_rng_uniform(stream) : 0);
    }
    ck_assert_double_eq_tol(txs_shift_mode(effects, errors, slopes, 200, weights), -0.5, 0.05);
}
END_TEST

static txs_splits *split(const char *settings, size_t wanted, txs_prepared **prepared)
{
    g_autoptr(txs_study) study = txs_test_trial(settings);
    *prepared = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    txs_split_request request = {.study = study, .prepared = *prepared, .wanted = wanted};
    if (study->group != NULL) {
        request.group = &study->covariates[txs_study_find_covariate(study, study->group)];
    }
    return txs_splits_new(&request);
}

START_TEST(few_subjects_use_every_distinct_split_with_welchs_freedom)
{
    static const struct {
        const char *settings;
        size_t count;
        double freedom;
    } designs[] = {
        {"'subjects': 3, 'controls': 0", 3, 2},
        {"'subjects': 4, 'controls': 0", 3, 3},
        {"'subjects': 6, 'controls': 0", 10, 5},
        {"'subjects': 8, 'controls': 4", 18, 6},
        {"'subjects': 10, 'controls': 4", 60,
         (1 / 6.0 + 1 / 4.0) * (1 / 6.0 + 1 / 4.0) / (1 / 180.0 + 1 / 48.0)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        g_autoptr(txs_prepared) prepared = NULL;
        g_autoptr(txs_splits) splits = split(designs[i].settings, 100, &prepared);
        ck_assert_uint_eq(splits->count, designs[i].count);
        ck_assert_double_eq_tol(splits->degrees_of_freedom, designs[i].freedom, 1e-3);
    }
}
END_TEST

START_TEST(splits_balance_the_arms_and_keep_cages_whole)
{
    g_autoptr(txs_prepared) prepared = NULL;
    g_autoptr(txs_splits) splits =
        split("'subjects': 32, 'controls': 16, 'cage_size': 2", 25, &prepared);
    ck_assert_uint_eq(splits->num_exposed, 8);
    for (size_t s = 0; s < splits->count; s++) {
        const bool *first = splits->halves + 2 * s * 32;
        size_t arms[2] = {0};
        for (size_t i = 0; i < 32; i++) {
            ck_assert(first[i] != first[32 + i]);
            ck_assert(first[i] == first[i ^ 1]);
            arms[i / 16] += first[i];
        }
        ck_assert(arms[0] == 8 && arms[1] == 8);
    }
}
END_TEST

START_TEST(onset_peak_and_recovery_follow_the_effect)
{
    enum {
        SPLITS = 20,
        HORIZON = 6,
        TAXA = 40
    };
    const double course[HORIZON] = {0, 2, 4, 2, 0, 0};
    g_autoptr(gsl_rng) stream = txs_random_new(1, "timing", 0);
    g_autofree double *effects = g_new(double, (2 * (size_t)SPLITS * HORIZON * TAXA));
    for (size_t k = 0; k < (size_t)SPLITS * HORIZON * TAXA; k++) {
        size_t cell = k % ((size_t)HORIZON * TAXA);
        size_t first = 2 * (k - cell) + cell;
        double mean = k % TAXA < 2 ? course[cell / TAXA] * (k % TAXA ? -1 : 1) : 0;
        double noise = gsl_ran_gaussian(stream, 0.1);
        effects[first] = mean + noise;
        effects[first + (size_t)HORIZON * TAXA] = mean - noise;
    }
    txs_halves halves = {SPLITS, HORIZON, TAXA, effects, NULL, 0.5, 20, .agree_from = 3};
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_selection) selection = txs_selection_new(&halves, 0.1, (txs_control){0}, &error);
    ck_assert_uint_eq(selection->num_selected, 2);
    for (size_t j = 0; j < 2; j++) {
        ck_assert_int_eq(selection->taxa[j].onset, 1);
        ck_assert_int_eq(selection->taxa[j].peak, 2);
        ck_assert_int_eq(selection->taxa[j].recovery, 4);
    }
    halves.agree_from = HORIZON;
    g_autoptr(txs_selection) lasting = txs_selection_new(&halves, 0.1, (txs_control){0}, &error);
    ck_assert_int_eq(lasting->taxa[0].recovery, TXS_NO_LAG);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, the_threshold_matches_its_definition);
    tcase_add_test(cases, an_empty_split_or_a_tie_does_not_empty_the_list);
    tcase_add_test(cases, corrections_for_many_tests_give_their_textbook_values);
    tcase_add_test(cases, errors_are_pooled_only_as_far_as_they_are_alike);
    tcase_add_test(cases, the_shift_is_the_mode_and_follows_the_slopes);
    tcase_add_test(cases, few_subjects_use_every_distinct_split_with_welchs_freedom);
    tcase_add_test(cases, splits_balance_the_arms_and_keep_cages_whole);
    tcase_add_test(cases, onset_peak_and_recovery_follow_the_effect);
}
