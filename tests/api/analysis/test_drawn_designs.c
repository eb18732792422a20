/* What must hold on any ordinary design: the rate, the power, headlines that agree with their rows,
 * and findings that do not depend on how the study was written down. */
#include "core/select/multiplicity.h"
#include "core/simulate/simulate.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/drawn.h"

#include <math.h>

enum {
    STUDIES = 12 /* of each kind */
};
static const double rate = 0.1;
static const double effect = 1.4;

static txs_output select_in(const txs_study *study, txs_drawn_design design, double dose,
                            const char *more)
{
    return txs_test_job(
        study,
        "'type': 'select', 'dataset': 'study', 'fdr': %g, 'splits': 2, 'group': %s, "
        "'treated': {'treatment': %g}%s",
        rate, design.cage_size > 1 ? "'cage'" : "null", dose, more);
}

static bool is_set(const json_t *row, const char *key)
{
    return json_is_true(json_object_get(row, key));
}

static double number(const json_t *row, const char *key)
{
    return json_is_number(json_object_get(row, key)) ? txs_json_get_number(row, key) : NAN;
}

static void assert_headline(const json_t *result, size_t index)
{
    const json_t *taxon = txs_test_row(result, "taxa", index);
    size_t times = json_array_size(json_object_get(result, "times"));
    double way = g_strcmp0(txs_json_get_text(taxon, "direction"), "up") == 0 ? 1 : -1;
    const json_t *peak =
        txs_test_row(result, "effects", index * times + txs_json_get_size(taxon, "peak"));
    double onset = NAN;
    for (size_t t = times; t-- > 0;) {
        const json_t *row = txs_test_row(result, "effects", index * times + t);
        ck_assert(!is_set(row, "selected") || is_set(peak, "selected"));
        if (is_set(row, "selected") &&
            way * (number(row, "effect") - number(row, "reference")) > 0) {
            onset = number(row, "time");
            ck_assert(!(onset >= number(taxon, "recovery_time")));
        }
    }
    ck_assert(onset == number(taxon, "onset_time") || (isnan(onset) && !is_set(peak, "selected")));
    ck_assert_double_eq(number(peak, "time"), number(taxon, "peak_time"));
    ck_assert_double_gt(way * (number(peak, "effect") - number(peak, "reference")), 0);
    ck_assert_double_gt(way * (number(taxon, "effect") - number(taxon, "reference")), 0);
    ck_assert_double_le(fabs(number(taxon, "effect") - number(peak, "effect")),
                        1.5001 * number(peak, "se"));
    ck_assert_double_finite(number(peak, "observed"));
}

typedef struct {
    double false_shares;
    double found;
    double found_plainly;
    double sizes; /* the sum of the headlines', as shares of the truth */
    double covered;
} tally;

static void judge(txs_drawn_design design, uint64_t seed, tally *sums)
{
    g_autoptr(txs_trial) trial = txs_drawn_trial(design, effect, seed);
    g_autoptr(txs_study) study = txs_trial_study(trial);
    g_auto(txs_output) output = select_in(study, design, 1, "");
    ck_assert(is_set(json_object_get(output.result, "claim"), "causal") ==
              (design.kind != TXS_DRAWN_NO_BASELINE));
    ck_assert(!txs_test_has_notice(output.result, "effects_unlike_samples"));
    double listed = 0;
    double wrong = 0;
    for (size_t k = 0; k < json_array_size(json_object_get(output.result, "taxa")); k++) {
        const json_t *row = txs_test_row(output.result, "taxa", k);
        double truth =
            trial->effects[0][txs_simulated_taxon(txs_json_get_text(row, "taxon"))] / G_LN2;
        if (is_set(row, "selected")) {
            assert_headline(output.result, k);
            listed++;
            wrong += truth == 0;
            sums->sizes += truth != 0 ? number(row, "log2_fold_change") / truth : 0;
            sums->covered += truth != 0 && number(row, "log2_lower") < truth &&
                             truth < number(row, "log2_upper");
        }
    }
    sums->false_shares += wrong / MAX(listed, 1);
    sums->found += listed - wrong;
    g_autofree double *p_values = txs_plain_p_values(design, trial, study);
    g_autofree double *q_values = g_new(double, study->num_taxa);
    txs_q_values(p_values, study->num_taxa, q_values);
    for (size_t j = 0; j < study->num_taxa; j++) {
        sums->found_plainly += q_values[j] <= rate && trial->effects[0][j] != 0;
    }
}

START_TEST(the_rate_holds_with_a_plain_analysis_power_and_true_sizes)
{
    tally sums = {0};
    for (uint64_t seed = 0; seed < STUDIES; seed++) {
        judge(txs_draw_design((txs_drawn_kind)_i, seed), seed, &sums);
    }
    printf("# rate %.2f, found %.0f against %.0f, size %.2f, covered %.2f\n",
           sums.false_shares / STUDIES, sums.found, sums.found_plainly, sums.sizes / sums.found,
           sums.covered / sums.found);
    /* One study's false share spreads by about the rate itself. */
    ck_assert_double_le(sums.false_shares / STUDIES, rate * (1 + 2.5 / sqrt(STUDIES)));
    ck_assert_double_gt(sums.found_plainly, 3 * STUDIES);
    ck_assert_double_ge(sums.found, 0.85 * sums.found_plainly);
    ck_assert(sums.sizes > 0.85 * sums.found && sums.sizes < 1.2 * sums.found);
    ck_assert_double_ge(sums.covered, 0.8 * sums.found);
}
END_TEST

START_TEST(a_study_without_an_effect_rarely_has_a_finding)
{
    size_t count = (size_t)STUDIES * TXS_NUM_DRAWN_KINDS;
    double named = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        txs_drawn_design design =
            txs_draw_design((txs_drawn_kind)(seed % TXS_NUM_DRAWN_KINDS), 100 + seed);
        g_autoptr(txs_trial) trial = txs_drawn_trial(design, 0, seed);
        g_autoptr(txs_study) study = txs_trial_study(trial);
        g_auto(txs_output) output = select_in(study, design, 1, "");
        named += !g_str_has_prefix(txs_json_get_text(output.result, "summary"), "None");
    }
    ck_assert_double_le(named / (double)count,
                        rate + 2.5 * sqrt(rate * (1 - rate) / (double)count));
}
END_TEST

/* The logs of the p-values differ by no more than `tolerance` on average. */
static void assert_alike(const txs_output *left, const txs_output *right, double tolerance)
{
    size_t taxa = json_array_size(json_object_get(left->result, "taxa"));
    ck_assert_uint_eq(json_array_size(json_object_get(right->result, "taxa")), taxa);
    ck_assert_uint_eq(json_array_size(json_object_get(right->result, "times")),
                      json_array_size(json_object_get(left->result, "times")));
    double gap = 0;
    for (size_t k = 0; k < taxa; k++) {
        gap += fabs(log(number(txs_test_row(left->result, "taxa", k), "p") /
                        number(txs_test_row(right->result, "taxa", k), "p")));
    }
    ck_assert_double_le(gap / (double)taxa, tolerance);
}

typedef struct {
    txs_drawn_design design;
    txs_study *study;
    txs_output output;
} first_run;

static void first_run_clear(first_run *run)
{
    txs_output_clear(&run->output);
    txs_study_unref(run->study);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(first_run, first_run_clear)

static first_run run_first(txs_drawn_design design, uint64_t seed)
{
    g_autoptr(txs_trial) trial = txs_drawn_trial(design, effect, seed);
    txs_study *study = txs_trial_study(trial);
    return (first_run){design, study, select_in(study, design, 1, "")};
}

static txs_drawn_design draw_numbered(int number)
{
    return txs_draw_design((txs_drawn_kind)(number % TXS_NUM_DRAWN_KINDS), 200 + (uint64_t)number);
}

START_TEST(days_that_slip_hardly_change_the_findings)
{
    txs_drawn_design design = draw_numbered(_i);
    design.slip = 0;
    design.as_columns = true;
    g_auto(first_run) run = run_first(design, (uint64_t)_i);
    txs_slip_days(run.study, 5, (uint64_t)_i);
    g_auto(txs_output) slipped = select_in(run.study, design, 1, "");
    assert_alike(&run.output, &slipped, 0.35);
}
END_TEST

START_TEST(an_arm_outside_the_question_changes_nothing)
{
    txs_drawn_design design =
        txs_draw_design(_i % 2 == 0 ? TXS_DRAWN_ARMS : TXS_DRAWN_NO_BASELINE, (uint64_t)_i);
    design.other_arm = true;
    g_auto(first_run) run = run_first(design, (uint64_t)_i);
    g_autoptr(GString) others = g_string_new(NULL);
    for (size_t s = 2 * run.study->num_subjects / 3; s < run.study->num_subjects; s++) {
        g_string_append_printf(others, "%s'%s'", others->len > 0 ? ", " : "",
                               run.study->subjects[s]);
    }
    g_autofree char *more =
        g_strdup_printf(", 'prepare': {'exclude': {'subjects': [%s]}}", others->str);
    g_auto(txs_output) without = select_in(run.study, design, 1, more);
    assert_alike(&run.output, &without, 1e-9);
}
END_TEST

START_TEST(on_and_off_may_be_written_as_any_two_numbers)
{
    txs_drawn_design design = draw_numbered(_i);
    design.as_columns = true;
    g_auto(first_run) run = run_first(design, (uint64_t)_i);
    double off = _i < TXS_NUM_DRAWN_KINDS && design.kind != TXS_DRAWN_DOSES ? 14 : 0;
    for (size_t i = 0; i < run.study->num_samples; i++) {
        run.study->interventions->readings[i] = off + 46 * run.study->interventions->readings[i];
    }
    g_auto(txs_output) numeric = select_in(run.study, design, off + 46, "");
    assert_alike(&run.output, &numeric, 1e-6);
}
END_TEST

START_TEST(the_unit_of_time_changes_nothing)
{
    const double factor = _i % 2 == 0 ? 1.0 / 7 : 24;
    txs_drawn_design design = draw_numbered(_i);
    g_auto(first_run) run = run_first(design, (uint64_t)_i);
    for (size_t i = 0; i < run.study->num_samples; i++) {
        run.study->sample_times[i] *= factor;
    }
    for (size_t d = 0; d < run.study->num_interventions; d++) {
        for (size_t c = 0; c < run.study->interventions[d].num_courses; c++) {
            run.study->interventions[d].courses[c].start *= factor;
            run.study->interventions[d].courses[c].end *= factor;
        }
    }
    g_auto(txs_output) rescaled = select_in(run.study, design, 1, "");
    assert_alike(&run.output, &rescaled, 1e-4);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_rate_holds_with_a_plain_analysis_power_and_true_sizes, 0,
                        TXS_NUM_DRAWN_KINDS);
    tcase_add_test(cases, a_study_without_an_effect_rarely_has_a_finding);
    tcase_add_loop_test(cases, days_that_slip_hardly_change_the_findings, 0,
                        2 * TXS_NUM_DRAWN_KINDS);
    tcase_add_loop_test(cases, an_arm_outside_the_question_changes_nothing, 0, 6);
    tcase_add_loop_test(cases, on_and_off_may_be_written_as_any_two_numbers, 0,
                        2 * TXS_NUM_DRAWN_KINDS);
    tcase_add_loop_test(cases, the_unit_of_time_changes_nothing, 0, 3 * TXS_NUM_DRAWN_KINDS);
}
