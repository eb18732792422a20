#include "core/simulate/internal.h"
#include "tests/support/support.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

static txs_study *simulate(const txs_simulation *settings, uint64_t seed)
{
    g_autoptr(GError) error = NULL;
    txs_assert_ok(txs_simulation_check(settings, &error), error);
    g_autoptr(txs_world) world = txs_world_new(settings, seed);
    return txs_world_study(world, (txs_control){0}, &error);
}

/* Counts so deep and so little dispersed that their logs show the abundances. */
static txs_simulation transparent(txs_preset preset)
{
    txs_simulation settings = txs_simulation_preset(preset);
    settings.min_size = settings.max_size = 1e9;
    settings.min_depth = settings.max_depth = 1e12;
    return settings;
}

static double log_count(const txs_study *study, size_t sample, size_t taxon)
{
    ck_assert(study->abundance.starts[sample] == sample * study->num_taxa);
    return log(study->abundance.values[sample * study->num_taxa + taxon]);
}

START_TEST(counts_follow_the_negative_binomial)
{
    const double means[] = {0.3, 8, 20, 400};
    const size_t draws = 40000;
    g_autoptr(gsl_rng) stream = txs_random_new(1, "test", 0);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(means); i++) {
        double mean = means[i / 2];
        double size = i % 2 == 0 ? 2 : 1e4;
        g_autofree double *tally = g_new0(double, 1000);
        for (size_t d = 0; d < draws; d++) {
            double count = txs_draw_count(stream, mean, size);
            tally[(size_t)MIN(count, 999)] += 1 / (double)draws;
        }
        double expected = 0;
        double seen = 0;
        double distance = 0;
        for (unsigned count = 0; count < 999; count++) {
            expected += gsl_ran_negative_binomial_pdf(count, size / (size + mean), size);
            seen += tally[count];
            distance = MAX(distance, fabs(seen - expected));
        }
        ck_assert_double_lt(distance, 2 / sqrt((double)draws));
    }
}
END_TEST

START_TEST(the_truth_is_the_difference_that_the_treatment_makes)
{
    g_autoptr(GError) error = NULL;
    txs_simulation settings = transparent(TXS_PRESET_PAPER);
    settings.taxa = 30;
    settings.responders = 5;
    settings.subjects = 3;
    settings.steps = 6;
    settings.max_delay = 1;
    settings.persistence = 0.2;
    settings.effect = 0.2;
    g_autoptr(txs_world) world = txs_world_new(&settings, 2);
    const double doses[6] = {1, 0.5, 0, 0, 1, 0};
    const double none[6] = {0};
    g_autoptr(txs_study) treated =
        txs_world_draw(world, &(txs_override){doses, 0.7}, (txs_control){0}, &error);
    g_autoptr(txs_study) control =
        txs_world_draw(world, &(txs_override){none, 0.7}, (txs_control){0}, &error);
    g_autofree double *effects = txs_world_effects(world, (txs_lagged_doses){6, doses});
    g_autofree double *hosts = txs_world_host_effects(world, (txs_lagged_doses){6, doses});
    for (size_t sample = 0; sample < treated->num_samples; sample++) {
        size_t row = sample % 6 * settings.taxa;
        double closure = 0;
        for (size_t j = 0; j < settings.taxa; j++) {
            double gap = log_count(treated, sample, j) - log_count(control, sample, j) -
                         effects[row + j] - 0.7 * hosts[row + j];
            closure = j == 0 ? gap : closure;
            ck_assert_double_eq_tol(gap, closure, 0.01);
        }
    }
}
END_TEST

START_TEST(effects_start_after_their_delay_and_build_up)
{
    txs_simulation settings = txs_simulation_preset(TXS_PRESET_TRIAL);
    settings.responders = 6;
    settings.max_delay = 2;
    settings.upward = true;
    g_autoptr(txs_world) world = txs_world_new(&settings, 3);
    g_autofree double *effects = txs_world_effects(world, (txs_lagged_doses){4, NULL});
    for (size_t j = 0; j < 6; j++) {
        double first = effects[j % 3 * 100 + j];
        ck_assert(first >= 0.7 && first <= 1.4);
        ck_assert_double_eq_tol(effects[(j % 3 + 1) * 100 + j], 1.5 * first, 1e-12);
        ck_assert(j % 3 == 0 || effects[(j % 3 - 1) * 100 + j] == 0);
    }
    ck_assert_double_eq(effects[3 * 100 + 6], 0);
}
END_TEST

START_TEST(contained_links_never_reach_the_other_taxa)
{
    txs_simulation settings = txs_simulation_preset(TXS_PRESET_PAPER);
    for (txs_links links = TXS_LINKS_ALL; links <= TXS_LINKS_CONTAINED; links++) {
        settings.links = links;
        g_autoptr(txs_world) world = txs_world_new(&settings, 4);
        g_autofree double *effects = txs_world_effects(world, (txs_lagged_doses){4, NULL});
        size_t reached = 0;
        for (size_t j = settings.responders; j < settings.taxa; j++) {
            reached += effects[3 * settings.taxa + j] != 0;
        }
        ck_assert_uint_eq(reached, links == TXS_LINKS_ALL ? 80 : 0);
    }
}
END_TEST

START_TEST(noise_correlates_along_the_tree)
{
    txs_simulation settings = transparent(TXS_PRESET_PAPER);
    settings.taxa = 8;
    settings.responders = 0;
    settings.subjects = 200;
    settings.links = TXS_LINKS_NONE;
    settings.alpha = 0.5;
    g_autoptr(txs_study) study = simulate(&settings, 5);
    g_autofree double *ratios = g_new(double, study->num_samples);
    const double distances[8] = {0, 2, 4, 4, 6, 6, 6, 6};
    for (size_t j = 1; j < 8; j++) {
        for (size_t i = 0; i < study->num_samples; i++) {
            ratios[i] = log_count(study, i, j) - log_count(study, i, 0);
        }
        ck_assert_double_eq_tol(gsl_stats_variance(ratios, 1, study->num_samples),
                                2 - 2 * pow(1 + distances[j], -0.5), 0.08);
    }
}
END_TEST

START_TEST(more_subjects_leave_the_first_ones_as_they_were)
{
    txs_simulation settings = txs_simulation_preset(TXS_PRESET_DEMO);
    g_autoptr(txs_study) small = simulate(&settings, 6);
    settings.subjects += 30;
    g_autoptr(txs_study) large = simulate(&settings, 6);
    size_t entries = small->abundance.starts[small->num_samples];
    ck_assert_mem_eq(small->abundance.values, large->abundance.values, entries * sizeof(double));
}
END_TEST

START_TEST(the_design_is_as_set_and_can_be_stored)
{
    g_autoptr(GError) error = NULL;
    txs_simulation settings = txs_simulation_preset(TXS_PRESET_DEMO);
    settings.cage_size = 4;
    settings.missed = 0.25;
    settings.treated_depth = 0.1;
    settings.loads = true;
    g_autoptr(txs_study) drawn = simulate(&settings, 7);
    g_autoptr(GBytes) bytes = txs_study_encode(drawn);
    g_autoptr(txs_study) study = txs_study_decode(bytes, &error);
    txs_assert_ok(study != NULL, error);
    ck_assert_double_eq_tol((double)study->num_samples, 40 + 40 * 19 * 0.75, 40);
    ck_assert_str_eq(study->group, "cage");
    ck_assert_uint_eq(study->covariates[0].num_levels, 10);
    ck_assert_double_eq(study->covariates[1].values[3], 1);
    ck_assert_uint_eq(study->interventions->num_courses, 24);
    txs_course course = study->interventions->courses[0];
    ck_assert(course.subject == 16 && course.start == 5 && course.end == 10);
    for (size_t i = 0; i < study->num_samples; i++) {
        double depth = 0;
        for (size_t e = study->abundance.starts[i]; e < study->abundance.starts[i + 1]; e++) {
            depth += study->abundance.values[e];
        }
        double time = study->sample_times[i];
        bool exposed = study->sample_subjects[i] >= 16 && time > 5 && time <= 10;
        ck_assert(exposed ? depth < 5000 : depth > 3000);
    }
}
END_TEST

START_TEST(on_a_log_ratio_scale_the_scaled_truth_is_the_centred_one)
{
    g_autoptr(GError) error = NULL;
    txs_simulation settings = transparent(TXS_PRESET_DEMO);
    settings.taxa = 15;
    g_autoptr(txs_world) world = txs_world_new(&settings, 8);
    g_autoptr(txs_study) study = txs_world_study(world, (txs_control){0}, &error);
    txs_prepare_options options = txs_prepare_defaults();
    options.transform = TXS_TRANSFORM_CLR;
    g_autoptr(txs_recipe) recipe =
        txs_recipe_learn(study, &options, (txs_control){0}, NULL, &error);
    txs_lagged_doses pulse = {4, (double[]){1, 1, 0, 0}};
    g_autofree double *scaled = txs_world_scaled_effects(world, recipe, pulse, NAN, 4, &error);
    txs_assert_ok(scaled != NULL, error);
    g_autofree double *exact = txs_world_effects(world, pulse);
    for (size_t k = 0; k < (size_t)4 * 15; k++) {
        double centre = gsl_stats_mean(exact + k / 15 * 15, 1, 15);
        ck_assert_double_eq_tol(scaled[k], exact[k] - centre, 0.01);
    }
}
END_TEST

START_TEST(cages_share_their_share_of_noise_and_tails_are_heavy)
{
    txs_simulation settings = transparent(TXS_PRESET_TRIAL);
    settings.taxa = 2;
    settings.subjects = settings.controls = 2000;
    settings.persistence = settings.subject_sd = 0;
    settings.cage_size = 2;
    settings.cage_share = 0.7;
    settings.noise_df = 6;
    g_autoptr(txs_study) study = simulate(&settings, 9);
    size_t half = study->num_samples / 2;
    g_autofree double *ratios = g_new0(double, study->num_samples);
    for (size_t i = 0; i < study->num_samples; i++) {
        ratios[i / 12 % 2 * half + i / 24 * 12 + i % 12] =
            log_count(study, i, 1) - log_count(study, i, 0);
    }
    ck_assert_double_eq_tol(gsl_stats_correlation(ratios, 1, ratios + half, 1, half), 0.7, 0.03);
    ck_assert_double_eq_tol(gsl_stats_variance(ratios, 1, 2 * half), 2 * 0.25, 0.03);
    ck_assert_double_gt(gsl_stats_kurtosis(ratios, 1, 2 * half), 0.3);
}
END_TEST

START_TEST(absent_taxa_and_a_denoiser_each_leave_zeros)
{
    txs_simulation settings = transparent(TXS_PRESET_TRIAL);
    settings.not_carried = _i == 0 ? 0.3 : 0;
    settings.detection_limit = _i == 0 ? 0 : 1000;
    settings.taxon_sd = settings.subject_sd = settings.noise_sd = 0;
    settings.min_depth = settings.max_depth = 1000 * (double)settings.taxa;
    g_autoptr(txs_study) study = simulate(&settings, 9);
    double cells = (double)(study->num_samples * study->num_taxa);
    ck_assert_double_eq_tol((double)study->abundance.starts[study->num_samples] / cells,
                            _i == 0 ? 0.7 : 0.5, 0.03);
}
END_TEST

START_TEST(contradictory_settings_are_all_named)
{
    g_autoptr(GError) error = NULL;
    txs_simulation settings = txs_simulation_preset(TXS_PRESET_TRIAL);
    settings.subjects = 10;
    settings.steps = 6;
    ck_assert(!txs_simulation_check(&settings, &error));
    ck_assert_uint_eq(txs_error_fault_count(error), 2);
    ck_assert_str_eq(txs_assert_fault(error, "out_of_range")->field, "controls");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, counts_follow_the_negative_binomial);
    tcase_add_test(cases, the_truth_is_the_difference_that_the_treatment_makes);
    tcase_add_test(cases, effects_start_after_their_delay_and_build_up);
    tcase_add_test(cases, contained_links_never_reach_the_other_taxa);
    tcase_add_test(cases, noise_correlates_along_the_tree);
    tcase_add_test(cases, more_subjects_leave_the_first_ones_as_they_were);
    tcase_add_test(cases, the_design_is_as_set_and_can_be_stored);
    tcase_add_test(cases, on_a_log_ratio_scale_the_scaled_truth_is_the_centred_one);
    tcase_add_test(cases, cages_share_their_share_of_noise_and_tails_are_heavy);
    tcase_add_loop_test(cases, absent_taxa_and_a_denoiser_each_leave_zeros, 0, 2);
    tcase_add_test(cases, contradictory_settings_are_all_named);
}
