/* Which taxa go with a host measurement, and the queries on that result. */
#include "tests/api/assess/jobs.h"
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"
#include "tests/support/measured.h"
#include "tests/support/trials.h"

#define HOST "'type': 'host', 'dataset': 'study', 'fdr': 0.01"
#define VISITS "0 7 14 21"

/* Of 80 subjects, 60 get one of three doses. The treatment moves taxa and both measurements much,
 * and the second goes with taxon 0 besides. */
static txs_study *linked_study(txs_measured_by by)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.noise_sd = 0.2;
    txs_arm arms[5] = {{20, VISITS, TXS_UNTREATED}};
    for (size_t k = 1; k < 4; k++) {
        arms[k] = (txs_arm){20, VISITS, {{0, INFINITY, (double)k, 0}}};
    }
    txs_study *study = txs_test_arms(settings, arms);
    txs_measurements *table = txs_test_measure(study, by, NULL, "apart linked");
    txs_test_add_noise(table, 1, 1);
    for (size_t i = 0; i < study->num_samples; i++) {
        size_t row = by == TXS_MEASURED_BY_SUBJECT ? study->sample_subjects[i] : i;
        txs_test_scale_reads(study, i, 0, 1, exp(-table->columns[1].values[row]));
    }
    for (size_t k = 0; k < 2 * table->num_rows; k++) {
        size_t dose = table->subjects[k / 2] / 20;
        table->columns[k % 2].values[k / 2] += table->times[k / 2] == 0 ? 0 : 5 * (double)dose;
    }
    return study;
}

static void assert_one_link(const txs_study *study, const json_t *result)
{
    const json_t *best = txs_test_row(result, "associations", 0);
    txs_assert_member(best, "measurement", "'linked'");
    ck_assert_str_eq(txs_json_get_text(best, "taxon"), study->taxa[0]);
    ck_assert_double_lt(txs_json_get_number(best, "upper"), -0.3);
    txs_assert_member(best, "selected", "true");
    txs_assert_member(txs_test_row(result, "associations", 1), "selected", "false");
}

START_TEST(only_what_varies_together_beyond_the_doses_is_linked)
{
    g_autoptr(txs_study) study =
        linked_study(_i ? TXS_MEASURED_BY_SUBJECT : TXS_MEASURED_BY_SAMPLE);
    g_auto(txs_output) output = txs_test_job(study, HOST);
    assert_one_link(study, output.result);
    txs_assert_member(output.result, "num_pairs", "48");
    const char *summary = txs_json_get_text(output.result, "summary");
    ck_assert_ptr_nonnull(strstr(summary, _i ? "between subjects, more" : "within subjects, more"));
    ck_assert_ptr_nonnull(strstr(summary, " goes with lower linked "));
    ck_assert_ptr_nonnull(strstr(summary, "visit explain, at a false discovery rate of 0.01"));
    ck_assert(!g_regex_match_simple("caus|mediat", summary, 0, 0));
}
END_TEST

START_TEST(a_link_with_labels_names_the_one_that_counts)
{
    g_autoptr(txs_study) study = linked_study(TXS_MEASURED_BY_SAMPLE);
    txs_covariate *column = &study->measurements->columns[1];
    column->levels = g_strsplit("no yes", " ", -1);
    column->num_levels = 2;
    for (size_t row = 0; row < study->measurements->num_rows; row++) {
        column->values[row] = (double)(row * row % 7 < 2);
        txs_test_scale_reads(study, row, 1, 2, 1 + 2 * column->values[row]);
    }
    g_auto(txs_output) output = txs_test_job(study, HOST);
    ck_assert_ptr_nonnull(strstr(txs_json_get_text(output.result, "summary"),
                                 " goes with a higher share with \"yes\" in linked "));
}
END_TEST

/* On log ratios, all others fall by the same as one taxon rises. */
START_TEST(taxa_that_are_only_pushed_aside_are_not_linked)
{
    g_autoptr(txs_study) study = linked_study(TXS_MEASURED_BY_SAMPLE);
    g_auto(txs_output) output = txs_test_job(study, HOST ", 'prepare': {'transform': 'clr'}");
    assert_one_link(study, output.result);
    g_auto(txs_output) plain =
        txs_test_job(study, HOST ", 'prepare': {'transform': 'clr'}, 'shift': false");
    txs_assert_member(txs_test_row(plain.result, "associations", 1), "selected", "true");
}
END_TEST

START_TEST(a_wild_value_neither_makes_nor_hides_a_link)
{
    g_autoptr(txs_study) study = linked_study(TXS_MEASURED_BY_SAMPLE);
    study->measurements->columns[0].values[5] = study->measurements->columns[1].values[5] = -1000;
    txs_test_scale_reads(study, 5, 1, 2, 1e4);
    g_auto(txs_output) output = txs_test_job(study, HOST);
    assert_one_link(study, output.result);
}
END_TEST

static void revise(txs_output *output, const char *members)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) query = txs_test_members(members);
    txs_assert_ok(txs_test_revise(output, query, &error), error);
}

START_TEST(a_query_gives_what_a_new_job_would)
{
    g_autoptr(txs_study) study = linked_study(TXS_MEASURED_BY_SAMPLE);
    g_auto(txs_output) output = txs_test_job(study, HOST);
    g_auto(txs_output) other =
        txs_test_job(study, "'type': 'host', 'dataset': 'study', 'fdr': 0.99");
    ck_assert(!json_equal(output.result, other.result));
    revise(&output, "'fdr': 0.99");
    revise(&other, "'confidence': 0.9");
    ck_assert(json_equal(output.result, other.result));
    double upper = txs_json_get_number(txs_test_row(output.result, "associations", 0), "upper");
    revise(&output, "'confidence': 0.999");
    ck_assert_double_gt(
        txs_json_get_number(txs_test_row(output.result, "associations", 0), "upper"), upper);
    revise(&output, "'fdr': 1e-300");
    txs_assert_member(txs_test_row(output.result, "outcomes", 0), "direction", "null");
    ck_assert(g_str_has_prefix(txs_json_get_text(output.result, "summary"), "None of the 2 "));
}
END_TEST

START_TEST(a_pair_has_the_points_that_its_effect_is_from)
{
    g_autoptr(txs_study) study =
        linked_study(_i ? TXS_MEASURED_BY_SUBJECT : TXS_MEASURED_BY_SAMPLE);
    study->measurements->columns[1].values[2] = NAN;
    g_auto(txs_output) output = txs_test_job(study, HOST);
    g_autofree char *query =
        g_strdup_printf("'measurement': 'linked', 'taxon': '%s'", study->taxa[3]);
    revise(&output, query);
    const json_t *points = json_object_get(output.result, "points");
    ck_assert_uint_eq(json_array_size(points), study->measurements->num_rows - 1);
    ck_assert_uint_eq(json_array_size(json_object_get(output.result, "series")),
                      json_array_size(points));
    ck_assert_double_eq(txs_json_get_number(txs_test_row(output.result, "series", 2), "value"),
                        study->measurements->columns[1].values[3]);
    ck_assert_uint_eq(json_array_size(json_object_get(output.result, "outcomes")), 1);
    ck_assert_uint_eq(json_array_size(json_object_get(output.result, "associations")), 1);
    double sums[3] = {0};
    for (size_t i = 0; i < json_array_size(points); i++) {
        double across = txs_json_get_number(json_array_get(points, i), "taxon");
        double up = txs_json_get_number(json_array_get(points, i), "measurement");
        sums[0] += across * up;
        sums[1] += across * across;
        sums[2] += up * up;
    }
    ck_assert_double_eq_tol(
        txs_json_get_number(txs_test_row(output.result, "associations", 0), "effect"),
        sums[0] / sqrt(sums[1] * sums[2]), 1e-9);
    ck_assert_double_eq_tol(txs_json_get_number(output.result, "slope"), sums[0] / sums[1], 1e-9);
}
END_TEST

START_TEST(a_damaged_state_is_refused)
{
    g_autoptr(txs_study) study = linked_study(TXS_MEASURED_BY_SUBJECT);
    g_auto(txs_output) output = txs_test_job(study, HOST);
    g_autoptr(GBytes) whole = g_steal_pointer(&output.state);
    output.state = g_bytes_new_from_bytes(whole, 0, g_bytes_get_size(whole) / 2);
    g_autoptr(json_t) query = txs_test_members("'fdr': 0.1");
    g_autoptr(GError) error = NULL;
    ck_assert(!txs_test_revise(&output, query, &error));
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CORRUPT));
}
END_TEST

/* 130 measurements take three tasks, and make over 100,000 pairs with 900 taxa. */
START_TEST(one_rate_holds_over_the_pairs_that_are_not_listed_too)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.taxa = 900;
    g_autoptr(txs_study) study = txs_test_arms(
        settings, (txs_arm[]){{6, "0 7", TXS_UNTREATED}, {6, "0 7", {{0, 7, 1, 0}}}, {0}});
    g_autoptr(GString) names = g_string_new("m0");
    for (int k = 1; k < 130; k++) {
        g_string_append_printf(names, " m%d", k);
    }
    txs_measurements *table = txs_test_measure(study, TXS_MEASURED_BY_SAMPLE, NULL, names->str);
    txs_test_add_noise(table, 1, 2);
    table->columns[7].values[3] = NAN;
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec = txs_test_members(HOST);
    g_autoptr(GError) error = NULL;
    txs_cost cost;
    txs_assert_ok(txs_job_check(spec, &host, &cost, &error), error);
    g_autoptr(txs_job) job = txs_job_plan(spec, &host, (txs_control){0}, &error);
    ck_assert_uint_eq(txs_job_num_tasks(job), 3);
    GBytes *outputs[3];
    for (size_t task = 3; task-- > 0;) {
        outputs[task] = txs_job_run_task(job, task, (txs_control){0}, &error);
    }
    g_auto(txs_output) output = {0};
    txs_assert_ok(txs_job_merge(job, outputs, (txs_control){0}, &output, &error), error);
    ck_assert(txs_test_has_notice(output.result, "pairs_unlisted"));
    txs_assert_member(output.result, "num_pairs", "117000");
    g_autoptr(json_t) eighth = output.lists[0].item(output.lists[0].source, 7);
    txs_assert_member(eighth, "name", "'m7'");
    const txs_long_list *pairs = &output.lists[1];
    ck_assert_uint_lt(pairs->length, 117000);
    g_autoptr(json_t) last = pairs->item(pairs->source, pairs->length - 1);
    ck_assert_double_eq_tol(txs_json_get_number(last, "q"),
                            MIN(txs_json_get_number(last, "p") * 117000 / (double)pairs->length, 1),
                            1e-9);
    for (size_t task = 0; task < 3; task++) {
        g_bytes_unref(outputs[task]);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, only_what_varies_together_beyond_the_doses_is_linked, 0, 2);
    tcase_add_test(cases, a_link_with_labels_names_the_one_that_counts);
    tcase_add_test(cases, taxa_that_are_only_pushed_aside_are_not_linked);
    tcase_add_test(cases, a_wild_value_neither_makes_nor_hides_a_link);
    tcase_add_test(cases, a_query_gives_what_a_new_job_would);
    tcase_add_loop_test(cases, a_pair_has_the_points_that_its_effect_is_from, 0, 2);
    tcase_add_test(cases, a_damaged_state_is_refused);
    tcase_add_test(cases, one_rate_holds_over_the_pairs_that_are_not_listed_too);
}
