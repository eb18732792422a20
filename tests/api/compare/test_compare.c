/* Every arm in one table: which arms there are, their patterns, and the rate over the table. */
#include "core/base/random.h"
#include "core/select/pattern.h"
#include "core/select/table.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/host.h"
#include "tests/support/trials.h"

#define COMPARE "'type': 'compare', 'dataset': 'study', 'fdr': 0.01"
#define VISITS "0 14 28 42"
#define FIRST(dose)                                                                                \
    {                                                                                              \
        0, INFINITY, dose, 0                                                                       \
    }
#define SECOND                                                                                     \
    {                                                                                              \
        0, INFINITY, 1, 1                                                                          \
    }

static const txs_arm doses[] = {{10, VISITS, TXS_UNTREATED},
                                {10, VISITS, {FIRST(0.5)}},
                                {10, VISITS, {FIRST(1)}},
                                {10, VISITS, {FIRST(1.5)}},
                                {0}};
static const txs_arm factorial[] = {{10, VISITS, TXS_UNTREATED},
                                    {10, VISITS, {FIRST(1)}},
                                    {10, VISITS, {SECOND}},
                                    {10, VISITS, {FIRST(1), SECOND}},
                                    {0}};

static char *names_of(const json_t *result, const char *list)
{
    GString *names = g_string_new(NULL);
    for (size_t k = 0; k < json_array_size(json_object_get(result, list)); k++) {
        g_string_append_printf(names, "%s%s", k > 0 ? "; " : "",
                               txs_json_get_text(txs_test_row(result, list, k), "name"));
    }
    return g_string_free(names, FALSE);
}

static const struct {
    txs_arm arms[5];
    const char *fields;
    const char *names;
    const char *notice;
} layouts[] = {
    {{{6, VISITS, {FIRST(1)}}, {6, VISITS, {SECOND}}}, "", "treatment; treatment2", NULL},
    {{{6, VISITS, {FIRST(1)}}, {6, VISITS, {SECOND}}, {6, VISITS, TXS_UNTREATED}},
     ", 'control': {'treatment': 1}",
     "untreated; treatment2",
     NULL},
    {{{6, VISITS, {FIRST(1)}}, {6, VISITS, {FIRST(2)}}, {6, VISITS, {FIRST(3)}}},
     ", 'control': {'treatment': 2}",
     "treatment 1; treatment 3",
     NULL},
    {{{6, VISITS, {SECOND}}, {6, VISITS, {SECOND, FIRST(1)}}, {6, VISITS, {SECOND, FIRST(2)}}},
     "",
     "treatment 1; treatment 2",
     NULL},
    {{{6, VISITS, {{0, 14, 1, 0}, {28, 42, 1, 1}}}, {6, VISITS, {{0, 14, 1, 1}, {28, 42, 1, 0}}}},
     "",
     "treatment; treatment2",
     NULL},
    {{{6, VISITS, TXS_UNTREATED}, {6, VISITS, {FIRST(1)}}, {2, VISITS, {SECOND}}},
     "",
     "treatment",
     "arms_too_small"},
    {{{2, VISITS, TXS_UNTREATED},
      {2, VISITS, {FIRST(1)}},
      {2, VISITS, {SECOND}},
      {2, VISITS, {FIRST(1), SECOND}}},
     "",
     "treatment; treatment2",
     "combinations_too_small"},
};

START_TEST(the_arms_are_those_that_the_study_ran)
{
    g_autoptr(txs_study) study = txs_test_arms(txs_test_quiet(), layouts[_i].arms);
    g_auto(txs_output) output = txs_test_job(study, COMPARE "%s", layouts[_i].fields);
    g_autofree char *names = names_of(output.result, "contrasts");
    ck_assert_str_eq(names, layouts[_i].names);
    ck_assert(layouts[_i].notice == NULL || txs_test_has_notice(output.result, layouts[_i].notice));
}
END_TEST

START_TEST(a_contrast_is_the_selection_of_its_arm)
{
    g_autoptr(txs_study) study = txs_test_arms(txs_test_quiet(), _i ? doses : factorial);
    g_auto(txs_output) output = txs_test_job(study, COMPARE);
    for (size_t k = 0; k < 3; k++) {
        const json_t *contrast = txs_test_row(output.result, "contrasts", k);
        json_t *spec = txs_test_members("'type': 'select', 'dataset': 'study', 'fdr': 0.01");
        json_object_set(spec, "treated", json_object_get(contrast, "treated"));
        g_auto(txs_output) alone = txs_test_run(study, spec, NULL);
        for (size_t j = 0; j < study->num_taxa; j++) {
            const json_t *own = txs_test_row(contrast, "taxa", j);
            const json_t *single = txs_test_row(alone.result, "taxa", j);
            ck_assert_double_eq(txs_json_get_number(own, "p"), txs_json_get_number(single, "p"));
            ck_assert_double_ge(txs_json_get_number(own, "q"), txs_json_get_number(single, "q"));
            ck_assert_double_ge(txs_json_get_number(own, "q"),
                                txs_json_get_number(txs_test_row(output.result, "taxa", j), "q"));
        }
    }
}
END_TEST

START_TEST(a_trend_is_the_rise_from_the_lowest_dose_to_the_highest)
{
    g_autoptr(txs_trial) trial = txs_test_enrol(txs_test_quiet(), doses);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    g_auto(txs_output) output = txs_test_job(study, COMPARE);
    const json_t *trend = txs_test_row(output.result, "trends", 0);
    for (size_t j = 0; j < study->num_taxa; j++) {
        const json_t *row = txs_test_taxon(trend, study->taxa[j]);
        ck_assert(json_is_true(json_object_get(row, "selected")) == (trial->effects[0][j] != 0));
        ck_assert_double_eq_tol(txs_json_get_number(row, "effect"), 1.5 * trial->effects[0][j],
                                0.25);
    }
}
END_TEST

START_TEST(only_what_does_not_add_up_interacts)
{
    g_autoptr(txs_trial) trial = txs_test_enrol(txs_test_quiet(), factorial);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    size_t taxon = txs_test_responder(trial);
    for (size_t i = 0; i < study->num_samples; i++) {
        bool both = study->sample_subjects[i] >= 30 && study->sample_times[i] > 0;
        txs_test_scale_reads(study, i, taxon, taxon + 1, both ? G_E : 1);
    }
    g_auto(txs_output) output = txs_test_job(study, COMPARE);
    const json_t *interaction = txs_test_row(output.result, "interactions", 0);
    txs_assert_member(interaction, "name", "'treatment × treatment2'");
    for (size_t j = 0; j < study->num_taxa; j++) {
        const json_t *row = txs_test_taxon(interaction, study->taxa[j]);
        ck_assert(json_is_true(json_object_get(row, "selected")) == (j == taxon));
        ck_assert_double_eq_tol(txs_json_get_number(row, "effect"), j == taxon, 0.3);
    }
}
END_TEST

START_TEST(interventions_given_together_keep_the_order_of_the_study)
{
    const txs_arm arms[] = {
        {8, VISITS, TXS_UNTREATED}, {8, VISITS, {FIRST(1), {14, INFINITY, 1, 1}}}, {0}};
    g_autoptr(txs_study) study = txs_test_arms(txs_test_quiet(), arms);
    g_auto(txs_output) output = txs_test_job(
        study,
        "'type': 'select', 'dataset': 'study', 'treated': {'treatment': 1, 'treatment2': 1}");
    const json_t *treated = json_object_get(output.result, "treated");
    txs_assert_member(txs_test_row(treated, "treatment", 0), "from", "0");
    txs_assert_member(txs_test_row(treated, "treatment2", 0), "from", "14");
    txs_assert_member(output.result, "times", "[14, 28, 42]");
}
END_TEST

START_TEST(a_query_gives_what_a_new_job_would)
{
    g_autoptr(txs_study) study = txs_test_arms(txs_test_quiet(), doses);
    g_auto(txs_output) output = txs_test_job(study, COMPARE);
    g_auto(txs_output) fresh =
        txs_test_job(study, "'type': 'compare', 'dataset': 'study', 'fdr': 0.9");
    g_autoptr(json_t) query = txs_test_members("'fdr': 0.9");
    g_autoptr(GError) error = NULL;
    ck_assert(!json_equal(output.result, fresh.result));
    txs_assert_ok(txs_test_revise(&output, query, &error), error);
    ck_assert(json_equal(output.result, fresh.result));
}
END_TEST

START_TEST(a_study_without_an_arm_is_refused)
{
    const txs_arm arms[] = {{8, VISITS, TXS_UNTREATED}, {2, VISITS, {FIRST(1)}}, {0}};
    g_autoptr(txs_study) study = txs_test_arms(txs_test_quiet(), arms);
    g_autoptr(GError) error = txs_test_refusal(study, txs_test_members(COMPARE));
    ck_assert_ptr_nonnull(txs_diagnostics_find(txs_error_faults(error), "no_arms"));
}
END_TEST

/* The least rate at which the step-up rule lists a p-value, from the rule's definition. */
static double slow_q(const double *p_values, size_t count, size_t stride, double own)
{
    double tests = 0;
    for (size_t k = 0; k < count; k++) {
        tests += isnan(p_values[k * stride]) ? 0 : 1;
    }
    double least = 1;
    for (size_t k = 0; k < count; k++) {
        double rank = 0;
        for (size_t other = 0; other < count; other++) {
            rank += p_values[other * stride] <= p_values[k * stride];
        }
        least =
            p_values[k * stride] >= own ? MIN(least, p_values[k * stride] * tests / rank) : least;
    }
    return least;
}

START_TEST(the_table_agrees_with_its_slow_twin)
{
    enum {
        TAXA = 30,
        ARMS = 4,
        CELLS = TAXA * ARMS
    };
    g_autoptr(gsl_rng) stream = txs_random_new(1, "table", (size_t)_i);
    double p[CELLS];
    for (size_t k = 0; k < CELLS; k++) {
        p[k] = k % 7 == 3 ? NAN : pow(gsl_rng_uniform_pos(stream), (double)(1 + 2 * (k % ARMS)));
    }
    double taxon_p[TAXA];
    double taxon_q[TAXA];
    double q[CELLS];
    txs_table_q_values(p, TAXA, ARMS, taxon_p, taxon_q, q);
    for (size_t k = 0; k < CELLS; k++) {
        size_t j = k / ARMS;
        ck_assert_double_eq_tol(taxon_p[j], slow_q(p + j * ARMS, ARMS, 1, 0), 1e-12);
        double most = MAX(MAX(slow_q(p, CELLS, 1, p[k]), slow_q(p + k % ARMS, TAXA, ARMS, p[k])),
                          slow_q(taxon_p, TAXA, 1, taxon_p[j]));
        ck_assert(isnan(p[k]) ? isnan(q[k]) : fabs(q[k] - most) < 1e-12);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_arms_are_those_that_the_study_ran, 0, G_N_ELEMENTS(layouts));
    tcase_add_loop_test(cases, a_contrast_is_the_selection_of_its_arm, 0, 2);
    tcase_add_test(cases, a_trend_is_the_rise_from_the_lowest_dose_to_the_highest);
    tcase_add_test(cases, only_what_does_not_add_up_interacts);
    tcase_add_test(cases, interventions_given_together_keep_the_order_of_the_study);
    tcase_add_test(cases, a_query_gives_what_a_new_job_would);
    tcase_add_test(cases, a_study_without_an_arm_is_refused);
    tcase_add_loop_test(cases, the_table_agrees_with_its_slow_twin, 0, 5);
}
