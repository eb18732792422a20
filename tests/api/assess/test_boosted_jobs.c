/* What the boosted learners can do, shown through the jobs. Prints its figures as comments. */
#include "core/base/random.h"
#include "tests/api/assess/jobs.h"

#include <math.h>
#include <stdio.h>

enum {
    LINEAR,
    BOOSTED_LINEAR,
    BOOSTED_TREES,
    NUM_LEARNERS,
};
static const char *const learners[] = {"linear", "boosted_linear", "boosted_trees"};

/* Writes one figure of the evaluation per learner. */
static void evaluate(const txs_study *study, const char *fields, const char *figure,
                     const char *title, double *values)
{
    g_auto(txs_output) output = txs_test_run(
        study,
        txs_test_json("{'type': 'evaluate', 'dataset': 'study', %s, 'compare': [{'learner': "
                      "'boosted_linear'}, {'learner': 'boosted_trees'}]}",
                      fields),
        NULL);
    printf("# %s, %s:", title, figure);
    for (size_t m = 0; m < json_array_size(json_object_get(output.result, "methods")); m++) {
        const json_t *method = txs_test_row(output.result, "methods", m);
        printf(" %s %.3f", txs_json_get_text(method, "method"),
               txs_json_get_number(method, figure));
        if (m < NUM_LEARNERS) {
            values[m] = txs_json_get_number(method, figure);
        }
    }
    puts("");
    fflush(stdout);
}

START_TEST(both_beat_the_naive_forecasts_by_a_tenth)
{
    g_autoptr(txs_study) study =
        txs_test_simulate("'preset': 'paper', 'taxa': 20, 'responders': 8, 'effect': 1");
    double ratios[NUM_LEARNERS] = {0};
    evaluate(study, "'prepare': {'covariates': ['host']}", "ratio", "20 taxa", ratios);
    ck_assert_double_lt(ratios[BOOSTED_LINEAR], 0.9);
    ck_assert_double_lt(ratios[BOOSTED_TREES], 0.9);
}
END_TEST

/* Lotka and Volterra's cycles in log abundance, each subject on an orbit of its own. Wide orbits
 * are slower and lopsided, which no linear recursion can follow. */
static txs_study *predator_and_prey(void)
{
    const int substeps = 50;
    const double pace = 1.0 / substeps;
    txs_study *study =
        txs_test_simulate("'preset': 'trial', 'taxa': 2, 'subjects': 40, 'steps': 30, "
                          "'controls': 40, 'taxon_sd': 0, 'min_depth': 1e6");
    ck_assert_uint_eq(study->abundance.starts[study->num_samples], 2 * study->num_samples);
    study->scale = TXS_SCALE_TRANSFORMED;
    g_autoptr(gsl_rng) stream = txs_random_new(1, "orbits", 0);
    double prey = 0;
    double predator = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (study->sample_times[i] == 0) {
            prey = gsl_ran_flat(stream, -1.5, 1.3);
            predator = gsl_ran_flat(stream, -1.5, 1.3);
        }
        for (int k = 0; k < substeps; k++) {
            prey += pace * (1 - exp(predator));
            predator += pace * (exp(prey) - 1);
        }
        study->abundance.values[2 * i] = prey + gsl_ran_gaussian(stream, 0.05);
        study->abundance.values[2 * i + 1] = predator + gsl_ran_gaussian(stream, 0.05);
    }
    return study;
}

START_TEST(both_follow_a_predator_and_its_prey)
{
    g_autoptr(txs_study) study = predator_and_prey();
    double errors[NUM_LEARNERS] = {0};
    evaluate(study, "'horizon': 5", "mae", "predator and prey", errors);
    ck_assert_double_lt(errors[BOOSTED_LINEAR], 0.8 * errors[LINEAR]);
    ck_assert_double_lt(errors[BOOSTED_TREES], 0.8 * errors[LINEAR]);
}
END_TEST

/* The root mean square distance of the dose response from the true one, a step of `height`. */
static double dose_response_error(const txs_study *study, const char *learner, double height)
{
    const double doses[] = {0.3, 0.6, 0.9, 1.2, 1.6, 1.9};
    const size_t num_doses = G_N_ELEMENTS(doses);
    json_t *spec = txs_test_json(
        "{'type': 'counterfactual', 'horizon': 1, 'taxa': ['tax1'], 'fit': {'dataset': 'study', "
        "'model': {'learner': '%s'}}, 'scenarios': [{'name': 'off', 'interventions': {'treatment': "
        "0}}]}",
        learner);
    for (size_t d = 0; d < num_doses; d++) {
        json_array_append_new(
            json_object_get(spec, "scenarios"),
            txs_test_json("{'name': '%zu', 'interventions': {'treatment': %g}}", d, doses[d]));
    }
    g_auto(txs_output) output = txs_test_run(study, spec, NULL);
    double squares = 0;
    printf("# threshold, effects by %s:", learner);
    for (size_t d = 0; d < num_doses; d++) {
        double effect = txs_json_get_number(txs_test_row(output.result, "differences", d), "mean");
        squares += pow(effect - (doses[d] > 1.4 ? height : 0), 2) / (double)num_doses;
        printf(" %.2f", effect);
    }
    printf("; the step is %.2f; error %.2f\n", height, sqrt(squares));
    fflush(stdout);
    return sqrt(squares);
}

START_TEST(both_find_that_only_a_high_dose_acts)
{
    g_auto(txs_output) world = txs_test_run(
        NULL,
        txs_test_json("{'type': 'simulate', 'preset': 'trial', 'taxa': 8, 'responders': 3, "
                      "'subjects': 60, 'controls': 10, 'steps': 16, 'first_start': 3, 'dose': "
                      "'per_step', 'threshold': 1.4, 'effect': 1, 'upward': true, 'loads': true}"),
        NULL);
    double height =
        json_number_value(txs_test_row(txs_test_row(world.result, "truth", 0), "effects", 0));
    double errors[NUM_LEARNERS] = {0};
    for (size_t m = 0; m < NUM_LEARNERS; m++) {
        errors[m] = dose_response_error(world.study, learners[m], height);
    }
    ck_assert_double_lt(errors[BOOSTED_LINEAR], 0.8 * errors[LINEAR]);
    ck_assert_double_lt(errors[BOOSTED_TREES], 0.5 * errors[LINEAR]);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, both_beat_the_naive_forecasts_by_a_tenth);
    tcase_add_test(cases, both_follow_a_predator_and_its_prey);
    tcase_add_test(cases, both_find_that_only_a_high_dose_acts);
}
