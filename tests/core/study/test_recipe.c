#include "core/base/diagnostic.h"
#include "core/study/transform.h"
#include "tests/support/host.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

static const double counts[] = {10, 20, 0, 5, 40, 80, 3, 0, 1, 2, 0, 0};

static txs_study *small_study(txs_scale scale)
{
    return txs_test_study("a:0 a:1 b:0", scale, 4, counts);
}

static void assert_same_values(const txs_panel *left, const txs_panel *right, double tolerance)
{
    ck_assert_uint_eq(left->num_series, right->num_series);
    ck_assert_uint_eq(left->num_taxa, right->num_taxa);
    for (size_t i = 0; i < left->num_series; i++) {
        ck_assert_uint_eq(left->series[i].num_visits, right->series[i].num_visits);
        for (size_t k = 0; k < left->series[i].num_visits * left->num_taxa; k++) {
            ck_assert_double_eq_tol(left->series[i].abundance[k], right->series[i].abundance[k],
                                    tolerance);
        }
    }
}

START_TEST(size_factors_match_deseq2)
{
    g_autoptr(txs_study) study = txs_reference_study("diet");
    txs_prepare_options options = txs_prepare_defaults();
    options.min_prevalence = 0;
    options.transform = TXS_TRANSFORM_SIZE_FACTOR;
    g_autoptr(txs_design) design = txs_test_prepare(study, options, NULL);
    g_autofree char *path = txs_test_reference("studies/diet/size_factors.csv");
    g_autofree char *table = NULL;
    ck_assert(g_file_get_contents(path, &table, NULL, NULL));
    size_t sample = 0;
    for (size_t i = 0; i < design->panel->num_series; i++) {
        const txs_series *series = &design->panel->series[i];
        for (size_t v = 0; v < series->num_visits; v++, sample++) {
            size_t entry = study->abundance.starts[sample];
            double scaled = series->abundance[v * study->num_taxa + study->abundance.taxa[entry]];
            g_autofree char *key = g_strconcat("\n", study->samples[sample], ",", NULL);
            double expected = g_ascii_strtod(strstr(table, key) + strlen(key), NULL);
            ck_assert_double_eq_tol(study->abundance.values[entry] / scaled, expected, 1e-9);
        }
    }
    ck_assert_uint_eq(sample, 233);
}
END_TEST

START_TEST(each_transform_gives_its_formula)
{
    g_autoptr(txs_study) study = small_study(TXS_SCALE_COUNTS);
    /* The references of t0 and t1 are cbrt(400) and cbrt(3200), so both give each sample's median.
     */
    double factors[] = {10 / cbrt(400), 40 / cbrt(400), 1 / cbrt(400)};
    double factor = factors[0] / cbrt(factors[0] * factors[1] * factors[2]);
    const double expected[] = {
        [TXS_TRANSFORM_SIZE_FACTOR_ASINH] = asinh(10 / factor),
        [TXS_TRANSFORM_SIZE_FACTOR] = 10 / factor,
        [TXS_TRANSFORM_RELATIVE] = 10.0 / 35,
        [TXS_TRANSFORM_CLR] = log(10.5) - log(10.5 * 20.5 * 0.5 * 5.5) / 4,
        [TXS_TRANSFORM_ASINH] = asinh(10),
        [TXS_TRANSFORM_NONE] = 10,
    };
    for (size_t t = 0; t < G_N_ELEMENTS(expected); t++) {
        txs_prepare_options options = txs_prepare_defaults();
        options.transform = (txs_transform)t;
        g_autoptr(txs_design) design = txs_test_prepare(study, options, NULL);
        ck_assert_double_eq_tol(design->panel->series[0].abundance[0], expected[t], 1e-12);
    }
}
END_TEST

static txs_panel *prepare_rescaled(txs_scale scale, double total)
{
    g_autoptr(txs_study) study = txs_test_trial("'taxon_sd': 2.5, 'subjects': 16");
    study->scale = scale;
    for (size_t i = 0; i < study->num_samples; i++) {
        double depth = txs_sample_depth(study, i);
        for (size_t k = study->abundance.starts[i]; k < study->abundance.starts[i + 1]; k++) {
            study->abundance.values[k] *= total / depth;
        }
    }
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    return g_steal_pointer(&design->panel);
}

START_TEST(the_unit_of_fractions_and_amounts_does_not_matter)
{
    for (txs_scale scale = TXS_SCALE_RELATIVE; scale <= TXS_SCALE_ABSOLUTE; scale++) {
        g_autoptr(txs_panel) fractions = prepare_rescaled(scale, 1);
        g_autoptr(txs_panel) percentages = prepare_rescaled(scale, 100);
        assert_same_values(fractions, percentages, 1e-9);
    }
}
END_TEST

START_TEST(loads_turn_counts_into_amounts)
{
    g_autoptr(txs_study) study = small_study(TXS_SCALE_COUNTS);
    study->loads = g_memdup2((double[]){3500, 123, 30}, 3 * sizeof(double));
    g_autoptr(txs_design) design = txs_test_prepare(study, txs_prepare_defaults(), NULL);
    /* The smallest amounts are 500, 3 and 10, so the unit is 10. */
    ck_assert_double_eq_tol(design->panel->series[0].abundance[0], asinh(1000.0 / 10), 1e-12);
    ck_assert(!txs_recipe_is_compositional(design->recipe));
}
END_TEST

START_TEST(a_stored_recipe_gives_the_training_panel_again)
{
    g_autoptr(txs_study) original = txs_test_trial("'treated_depth': 0.2, 'host': 'two_level'");
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) study_bytes = txs_study_encode(original);
    g_autoptr(txs_study) study = txs_study_decode(study_bytes, &error);
    txs_prepare_options options = txs_prepare_defaults();
    options.num_covariates = 1;
    options.covariates = (size_t[]){0};
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_design) design = txs_test_prepare(original, options, notices);
    ck_assert_ptr_nonnull(txs_diagnostics_find(notices, "depth_thinned"));

    g_autoptr(GBytes) bytes = txs_recipe_encode(design->recipe);
    g_autoptr(txs_recipe) recipe = txs_recipe_decode(bytes, &error);
    g_autoptr(txs_panel) panel =
        txs_recipe_apply(recipe, study, (txs_window){0}, (txs_control){0}, NULL, &error);
    assert_same_values(design->panel, panel, 1e-300);
    ck_assert_double_eq(panel->series[0].covariates[0], -0.5);
    ck_assert_double_eq(panel->series[1].covariates[0], 0.5);
}
END_TEST

START_TEST(a_damaged_study_is_refused_or_sound)
{
    g_autoptr(txs_study) study = small_study(TXS_SCALE_COUNTS);
    txs_test_add_schedule(study, "w", &(txs_course){1, 0, 1, 1}, 1);
    g_autoptr(GBytes) whole = txs_study_encode(study);
    size_t size = g_bytes_get_size(whole);
    size_t refused = 0;
    for (size_t at = 0; at < size; at++) {
        uint8_t *copy = g_memdup2(g_bytes_get_data(whole, NULL), size);
        copy[at] ^= 0x55;
        g_autoptr(GBytes) damaged = g_bytes_new_take(copy, size);
        g_autoptr(GError) error = NULL;
        g_autoptr(txs_study) decoded = txs_study_decode(damaged, &error);
        refused += g_error_matches(error, TXS_ERROR, TXS_ERROR_CORRUPT) != FALSE;
        for (size_t k = 0; decoded != NULL && k < decoded->abundance.starts[3]; k++) {
            ck_assert_uint_lt(decoded->abundance.taxa[k], decoded->num_taxa);
        }
    }
    ck_assert_uint_gt(refused, size / 2);
}
END_TEST

START_TEST(taxa_are_summed_to_a_rank_by_their_whole_lineage)
{
    g_autoptr(txs_study) study = small_study(TXS_SCALE_COUNTS);
    study->num_ranks = 2;
    study->ranks = g_strsplit("family genus", " ", -1);
    study->lineages = g_strsplit("F,G,F,G,E,G,E,", ",", -1);
    txs_prepare_options options = txs_prepare_defaults();
    options.rank = "Genus";
    options.transform = TXS_TRANSFORM_NONE;
    g_autoptr(txs_design) design = txs_test_prepare(study, options, NULL);
    g_autofree char *names = g_strjoinv(",", design->recipe->taxa);
    ck_assert_str_eq(names, "E;G,F;G,unclassified E");
    ck_assert_mem_eq(design->panel->series[0].abundance, ((double[]){0, 30, 5}),
                     3 * sizeof(double));
}
END_TEST

START_TEST(a_filter_that_leaves_nothing_names_a_value_that_works)
{
    g_autoptr(txs_study) study =
        txs_test_study("a:0 a:1 a:2", TXS_SCALE_COUNTS, 2, (double[]){1, 0, 1, 0, 0, 1});
    txs_prepare_options options = txs_prepare_defaults();
    options.min_prevalence = 0.9;
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(txs_recipe_learn(study, &options, (txs_control){0}, NULL, &error));
    ck_assert_ptr_nonnull(strstr(txs_assert_fault(error, "no_taxa_left")->message, "66% or less"));
}
END_TEST

START_TEST(transformed_values_take_no_other_transform)
{
    g_autoptr(txs_study) study = small_study(TXS_SCALE_TRANSFORMED);
    g_autoptr(GError) error = NULL;
    ck_assert(!txs_transform_resolve(study, &(txs_transform){TXS_TRANSFORM_CLR}, &error));
    txs_assert_fault(error, "already_transformed");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    txs_test_add_reference(cases, size_factors_match_deseq2);
    tcase_add_test(cases, each_transform_gives_its_formula);
    tcase_add_test(cases, the_unit_of_fractions_and_amounts_does_not_matter);
    tcase_add_test(cases, loads_turn_counts_into_amounts);
    tcase_add_test(cases, a_stored_recipe_gives_the_training_panel_again);
    tcase_add_test(cases, a_damaged_study_is_refused_or_sound);
    tcase_add_test(cases, taxa_are_summed_to_a_rank_by_their_whole_lineage);
    tcase_add_test(cases, a_filter_that_leaves_nothing_names_a_value_that_works);
    tcase_add_test(cases, transformed_values_take_no_other_transform);
}
