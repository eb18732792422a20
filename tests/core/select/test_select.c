#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/design/splits.h"
#include "core/select/lists.h"
#include "core/select/mirror.h"
#include "core/select/multiplicity.h"
#include "core/select/shift.h"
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
    const double p_values[] = {0.9, 0.07, 0.04, 0.5};
    ck_assert_double_eq_tol(txs_simes(p_values, 4), 0.14, 1e-12);
    const double weights[] = {1, 3};
    ck_assert_double_eq_tol(txs_cauchy_combination((double[]){0.03, 0.03}, weights, 2), 0.03,
                            1e-12);
    ck_assert_double_eq_tol(txs_cauchy_combination((double[]){0.25, 0.5}, weights, 2),
                            0.5 - atan(0.25) / G_PI, 1e-12);
    ck_assert_double_eq_tol(txs_cauchy_combination((double[]){1e-20, 1}, weights, 2), 4e-20, 1e-30);
}
END_TEST

/* The least rate at which Benjamini and Hochberg's rule rejects this p-value. */
static double slow_q_value(const double *p_values, size_t count, double own)
{
    double least = 1;
    for (size_t cut = 0; cut < count; cut++) {
        double tested = 0;
        double rejected = 0;
        for (size_t j = 0; j < count; j++) {
            tested += isnan(p_values[j]) ? 0 : 1;
            rejected += p_values[j] <= p_values[cut];
        }
        least = p_values[cut] >= own ? MIN(least, p_values[cut] * tested / rejected) : least;
    }
    return least;
}

START_TEST(q_values_match_their_definition)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "q", 0);
    for (int repeat = 0; repeat < 200; repeat++) {
        double p_values[30];
        double q_values[30];
        size_t count = gsl_rng_uniform_int(stream, 31);
        for (size_t j = 0; j < count; j++) {
            double p = pow(gsl_rng_uniform(stream), 3);
            p_values[j] = gsl_rng_uniform(stream) < 0.2 ? NAN : repeat % 2 ? round(10 * p) / 10 : p;
        }
        txs_q_values(p_values, count, q_values);
        for (size_t j = 0; j < count; j++) {
            ck_assert(isnan(p_values[j])
                          ? isnan(q_values[j])
                          : fabs(q_values[j] - slow_q_value(p_values, count, p_values[j])) < 1e-12);
        }
    }
}
END_TEST

START_TEST(the_shift_is_the_mode_and_follows_the_slopes)
{
    g_autoptr(gsl_rng) stream = txs_random_new(1, "shift", 0);
    double effects[200];
    double variances[200];
    double slopes[200];
    double weights[200];
    for (size_t j = 0; j < 200; j++) {
        variances[j] = 0.01;
        slopes[j] = j % 2 ? 1 : 0.2;
        effects[j] = -0.5 * slopes[j] + gsl_ran_gaussian(stream, 0.1) +
                     (j < 70 ? 1 + gsl_rng_uniform(stream) : 0);
    }
    txs_shift shift = txs_shift_mode(effects, variances, slopes, 200, weights);
    ck_assert_double_eq_tol(shift.value, -0.5, 0.05);
    ck_assert_double_eq_tol(txs_dot(weights, effects, 200), shift.value, 1e-9);
    /* The 65 steep taxa that stay put would give their mean an error of 0.012. */
    ck_assert_double_eq_tol(sqrt(shift.variance), 0.014, 0.005);
}
END_TEST

static txs_splits split(const char *settings, size_t wanted)
{
    g_autoptr(txs_study) study = txs_test_trial(settings);
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    question.group = txs_study_group(study);
    g_autoptr(txs_design) design = txs_test_design(study, &question, NULL);
    return txs_splits_of(design, wanted, 1);
}

START_TEST(few_subjects_use_every_distinct_split)
{
    static const struct {
        const char *settings;
        size_t count;
    } designs[] = {
        {"'subjects': 3, 'controls': 0", 3},   {"'subjects': 4, 'controls': 0", 3},
        {"'subjects': 6, 'controls': 0", 10},  {"'subjects': 8, 'controls': 4", 18},
        {"'subjects': 10, 'controls': 4", 60},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        g_auto(txs_splits) splits = split(designs[i].settings, 100);
        ck_assert_uint_eq(splits.count, designs[i].count);
    }
}
END_TEST

START_TEST(splits_balance_the_arms_in_whole_cages)
{
    g_auto(txs_splits) splits = split("'subjects': 32, 'controls': 16, 'cage_size': 2", 25);
    ck_assert_uint_eq(splits.count, 25);
    for (size_t s = 0; s < splits.count; s++) {
        size_t arms[2] = {0};
        for (size_t cage = 0; cage < 16; cage++) {
            arms[cage / 8] += splits.first_halves[s * 16 + cage];
        }
        ck_assert(arms[0] == 4 && arms[1] == 4);
    }
}
END_TEST

START_TEST(onset_peak_and_recovery_follow_the_effect)
{
    enum {
        TIMES = 6
    };
    static const struct {
        double effects[TIMES];
        double late_error; /* of the last two times */
        long recovery;
        bool falls_first;
    } courses[] = {
        {{0, 2, 4, 2, 0, 0}, 0.1, 4, false},
        {{0, -2, -4, -0.1, 0, 0}, 0.1, 3, false},
        {{0, -2, -4, -1, 0, 0}, 0.1, 4, false}, /* under half, but still selected */
        {{0, 2, 4, 3, 3, 3}, 0.1, TXS_NO_TIME, false},
        {{0, 2, 4, 2, 0, 0},
         1.5,
         TXS_NO_TIME,
         false},                             /* no longer significant, but not shown to be back */
        {{0, 2, 4, 0, 3, 0}, 0.1, 5, false}, /* it left again */
        {{-3, 2, 4, 2, 0, 0}, 0.1, 4, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(courses); i++) {
        txs_effect effects[TIMES];
        txs_peak_candidate candidates[TIMES];
        for (size_t t = 0; t < TIMES; t++) {
            double effect = courses[i].effects[t];
            double se = t < 4 ? 0.1 : courses[i].late_error;
            effects[t] = (txs_effect){effect, 0, se, txs_t_test(effect, se * se, 20), NAN};
            candidates[t] = (txs_peak_candidate){effect, se, 1, 0, 1, {{1, 1}, {1, 1}}, NAN};
        }
        txs_evidence evidence = {.num_times = TIMES,
                                 .num_taxa = 1,
                                 .overall = &(txs_taxon_facts){.p = 1e-6},
                                 .candidates = candidates,
                                 .effects = effects,
                                 .mirrors = (double[]){0}};
        g_autoptr(GError) error = NULL;
        g_auto(txs_lists) lists = {0};
        txs_assert_ok(txs_lists_init(&lists, &evidence, 0.1, (txs_control){0}, &error), error);
        ck_assert_int_eq(lists.taxa->direction, courses[i].effects[2] > 0 ? 1 : -1);
        ck_assert_int_eq(lists.taxa->onset, 1);
        ck_assert_int_eq(lists.taxa->opposite, courses[i].falls_first ? 0 : TXS_NO_TIME);
        ck_assert_uint_eq(lists.taxa->peak, 2);
        ck_assert_int_eq(lists.taxa->recovery, courses[i].recovery);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, the_threshold_matches_its_definition);
    tcase_add_test(cases, an_empty_split_or_a_tie_does_not_empty_the_list);
    tcase_add_test(cases, corrections_for_many_tests_give_their_textbook_values);
    tcase_add_test(cases, q_values_match_their_definition);
    tcase_add_test(cases, the_shift_is_the_mode_and_follows_the_slopes);
    tcase_add_test(cases, few_subjects_use_every_distinct_split);
    tcase_add_test(cases, splits_balance_the_arms_in_whole_cages);
    tcase_add_test(cases, onset_peak_and_recovery_follow_the_effect);
}
