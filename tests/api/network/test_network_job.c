#include "core/simulate/ecosystem.h"
#include "tests/api/assess/jobs.h"
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"

#include <math.h>
#include <string.h>

#define NETWORK "'type': 'network', 'dataset': 'study'"

static txs_study *draw(txs_ecosystem_settings settings)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_ecosystem) ecosystem;
    txs_assert_ok(txs_ecosystem_init(&ecosystem, &settings, 1, (txs_control){0}, &error), error);
    return txs_study_ref(ecosystem.study);
}

static const json_t *find_pair(const json_t *list, const json_t *link)
{
    for (size_t k = 0; k < json_array_size(list); k++) {
        const json_t *own = json_array_get(list, k);
        if (json_equal(json_object_get(own, "source"), json_object_get(link, "source")) &&
            json_equal(json_object_get(own, "target"), json_object_get(link, "target"))) {
            return own;
        }
    }
    return NULL;
}

static size_t count_selected(const json_t *result)
{
    size_t count = 0;
    for (size_t k = 0; k < json_array_size(json_object_get(result, "links")); k++) {
        count += json_is_true(json_object_get(txs_test_row(result, "links", k), "selected"));
    }
    return count;
}

START_TEST(a_large_study_gives_its_links_with_their_direction_and_sign)
{
    g_auto(txs_output) world = txs_test_job(NULL, "'type': 'simulate_network', 'subjects': 30");
    g_auto(txs_output) found = txs_test_job(world.study, NETWORK);
    const json_t *truth = json_object_get(world.result, "truth");
    ck_assert_uint_eq(json_array_size(json_object_get(found.result, "links")), 380);
    double right = 0;
    double chance = 1;
    for (size_t k = 0; k < 380; k++) {
        const json_t *link = txs_test_row(found.result, "links", k);
        double ratio = txs_json_get_number(find_pair(truth, link), "effect") /
                       txs_json_get_number(link, "effect");
        right += json_is_true(json_object_get(link, "selected")) && ratio > 0.3 && ratio < 4;
        ck_assert_double_le(txs_json_get_number(link, "chance"), chance);
        chance = txs_json_get_number(link, "chance");
        if (json_is_true(json_object_get(link, "selected"))) {
            ck_assert_double_ge(chance, 0.5);
            ck_assert_str_eq(txs_json_get_text(link, "direction"),
                             txs_json_get_number(link, "effect") > 0 ? "up" : "down");
        }
    }
    ck_assert_double_ge(right, 0.7 * (double)json_array_size(truth));
    ck_assert_double_ge(right, 0.8 * (double)count_selected(found.result));
    ck_assert_ptr_nonnull(strstr(txs_json_get_text(found.result, "summary"), "precedes"));
    ck_assert(txs_test_has_notice(found.result, "links_observed"));
}

START_TEST(another_rate_needs_no_refit)
{
    g_autoptr(txs_study) study = draw(txs_ecosystem_defaults());
    g_auto(txs_output) usual = txs_test_job(study, NETWORK);
    g_auto(txs_output) strict = txs_test_job(study, NETWORK ", 'fdr': 0.01, 'seed': 5");
    ck_assert_uint_lt(count_selected(strict.result), count_selected(usual.result));
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) query = txs_test_json("{'fdr': 0.01}");
    txs_assert_ok(txs_test_revise(&usual, query, &error), error);
    ck_assert(json_equal(usual.result, strict.result));

    json_object_set_new(query, "confidence", json_real(0.9));
    ck_assert(!txs_test_revise(&usual, query, &error));
    txs_assert_fault(error, "unknown_field");
}

START_TEST(the_units_of_time_and_load_change_only_the_effects_unit)
{
    g_autoptr(txs_study) study = draw(txs_ecosystem_defaults());
    g_auto(txs_output) daily = txs_test_job(study, NETWORK);
    for (size_t i = 0; i < study->num_samples; i++) {
        study->sample_times[i] *= 24;
        study->loads[i] /= 1e12;
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        for (size_t c = 0; c < study->interventions[d].num_courses; c++) {
            study->interventions[d].courses[c].start *= 24;
            study->interventions[d].courses[c].end *= 24;
        }
    }
    g_auto(txs_output) hourly = txs_test_job(study, NETWORK);
    for (size_t k = 0; k < 380; k++) {
        const json_t *one = txs_test_row(daily.result, "links", k);
        const json_t *other = find_pair(json_object_get(hourly.result, "links"), one);
        ck_assert_double_eq_tol(txs_json_get_number(one, "effect"),
                                24 * txs_json_get_number(other, "effect"), 1e-4);
        ck_assert_double_eq_tol(txs_json_get_number(one, "q"), txs_json_get_number(other, "q"),
                                1e-4);
    }
}

START_TEST(chosen_taxa_are_linked_beside_the_others)
{
    g_autoptr(txs_study) study = draw(txs_ecosystem_defaults());
    g_auto(txs_output) all = txs_test_job(study, NETWORK);
    g_auto(txs_output) top = txs_test_job(study, NETWORK ", 'taxa': 3");
    ck_assert_uint_eq(json_array_size(json_object_get(top.result, "links")), 6);
    ck_assert(json_equal(txs_test_row(top.result, "taxa", 2), txs_test_row(all.result, "taxa", 2)));

    const json_t *best = txs_test_row(all.result, "links", 0);
    g_auto(txs_output) pair =
        txs_test_job(study, NETWORK ", 'taxa': ['%s', '%s']", txs_json_get_text(best, "target"),
                     txs_json_get_text(best, "source"));
    const json_t *again = find_pair(json_object_get(pair.result, "links"), best);
    ck_assert(json_is_true(json_object_get(again, "selected")));
    ck_assert_double_eq_tol(txs_json_get_number(again, "effect"),
                            txs_json_get_number(best, "effect"),
                            txs_json_get_number(best, "se") / 2);

    g_autoptr(GError) unknown =
        txs_test_refusal(study, txs_test_json("{" NETWORK ", 'taxa': ['tax1', 'yeti']}"));
    txs_assert_fault(unknown, "unknown_taxon");
    g_autoptr(GError) shares =
        txs_test_refusal(study, txs_test_json("{" NETWORK ", 'prepare': {'transform': 'clr'}}"));
    ck_assert_str_eq(txs_assert_fault(shares, "invalid_value")->field, "prepare.transform");
}

START_TEST(cages_are_the_units)
{
    txs_ecosystem_settings settings = txs_ecosystem_defaults();
    settings.cage_size = 2;
    g_autoptr(txs_study) study = draw(settings);
    g_auto(txs_output) caged = txs_test_job(study, NETWORK);
    txs_assert_member(json_object_get(caged.result, "design"), "units", "5");
    study->suspected_group = g_steal_pointer(&study->group);
    g_autoptr(GError) error = txs_test_refusal(study, txs_test_json("{" NETWORK "}"));
    txs_assert_fault(error, "group_undecided");
}

static const struct {
    const char *fault; /* or NULL */
    size_t taxa;
    size_t subjects;
    size_t visits;
    size_t cage_size;
    double sample_sd;
    const char *prepare;
} designs[] = {
    {NULL, 8, 4, 30, 1, 0, ""},
    {"loads_needed", 8, 10, 30, 1, 0, ""},
    {"too_few_samples", 8, 10, 6, 1, 0, ""},
    {"too_few_samples", 8, 40, 30, 1, 0, "'until': 4"},
    {"too_few_samples", 8, 10, 30, 1, 0, "'until': 0"},
    {"too_few_subjects", 8, 3, 46, 1, 0, ""},
    {"too_few_subjects", 8, 12, 30, 4, 0, ""},
    {"too_few_taxa", 4, 10, 30, 1, 0, ""},
    {"samples_too_distant", 20, 40, 6, 1, 0, ""},
    {"samples_too_distant", 20, 10, 30, 1, 2, ""},
};

START_TEST(the_design_check_and_the_job_agree)
{
    txs_ecosystem_settings settings = txs_ecosystem_defaults();
    settings.taxa = designs[_i].taxa;
    settings.subjects = designs[_i].subjects;
    settings.visits = designs[_i].visits;
    settings.cage_size = designs[_i].cage_size;
    settings.sample_sd = designs[_i].sample_sd;
    g_autoptr(txs_study) study = draw(settings);
    const char *fault = designs[_i].fault;
    if (g_strcmp0(fault, "loads_needed") == 0) {
        g_clear_pointer(&study->loads, g_free);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = txs_test_json("{'prepare': {%s}}", designs[_i].prepare);
    g_autoptr(json_t) check = txs_dataset_design(study, request, (txs_control){0}, &error);
    txs_assert_ok(check != NULL, error);
    const json_t *verdict = txs_find_item(json_object_get(check, "jobs"), "type", "network");
    txs_assert_member(verdict, "supported", fault == NULL ? "true" : "false");
    json_t *spec = txs_test_json("{" NETWORK ", 'prepare': {%s}}", designs[_i].prepare);
    if (fault == NULL) {
        g_auto(txs_output) output = txs_test_run(study, spec, NULL);
        ck_assert(txs_test_has_notice(output.result, "few_close_samples"));
    } else {
        error = txs_test_refusal(study, spec);
        ck_assert_str_eq(txs_assert_fault(error, fault)->message,
                         txs_json_get_text(verdict, "message"));
    }
}

START_TEST(real_studies_give_effects_of_a_size_that_taxa_can_have)
{
    const char *names[] = {"as_published/inulin with loads", "aquaculture as amounts"};
    for (size_t s = 0; s < G_N_ELEMENTS(names); s++) {
        g_autoptr(txs_study) study = txs_reference_study(names[s]);
        g_auto(txs_output) output = txs_test_job(study, NETWORK);
        ck_assert(!txs_test_has_notice(output.result, "links_untested"));
        for (size_t k = 0; k < txs_json_get_size(output.result, "num_pairs"); k++) {
            const json_t *link = txs_test_row(output.result, "links", k);
            ck_assert_double_gt(txs_json_get_number(link, "se"), 1e-4);
            ck_assert_double_gt(txs_json_get_number(link, "p"), 1e-10);
        }
    }
}

START_TEST(a_community_that_cannot_be_stable_is_refused)
{
    g_autoptr(GError) error = txs_test_refusal(
        NULL, txs_test_json("{'type': 'simulate_network', 'taxa': 60, 'density': 0.5}"));
    ck_assert_str_eq(txs_assert_fault(error, "out_of_range")->field, "density");
}

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_large_study_gives_its_links_with_their_direction_and_sign);
    tcase_add_test(cases, another_rate_needs_no_refit);
    tcase_add_test(cases, the_units_of_time_and_load_change_only_the_effects_unit);
    tcase_add_test(cases, chosen_taxa_are_linked_beside_the_others);
    tcase_add_test(cases, cages_are_the_units);
    tcase_add_loop_test(cases, the_design_check_and_the_job_agree, 0, G_N_ELEMENTS(designs));
    txs_test_add_reference(cases, real_studies_give_effects_of_a_size_that_taxa_can_have);
    tcase_add_test(cases, a_community_that_cannot_be_stable_is_refused);
}
