#include "core/host/response.h"

#include "core/base/numeric.h"
#include "core/community/community.h"
#include "core/host/thresholds.h"
#include "core/select/agreement.h"

#include <math.h>

bool txs_is_quantity(const txs_covariate *column)
{
    return column->num_levels <= 2;
}

/* Counts the values and their subjects, and returns whether they differ. */
static bool count_values(txs_response_test *test, const txs_design *design, const double *values)
{
    txs_range range = {INFINITY, -INFINITY};
    for (size_t m = 0; m < design->num_members; m++) {
        size_t before = test->num_values;
        for (size_t i = design->first_rows[m]; i < design->first_rows[m + 1]; i++) {
            test->num_values += isnan(values[i]) == 0;
            range = (txs_range){fmin(range.least, values[i]), fmax(range.most, values[i])};
        }
        test->num_subjects += test->num_values > before;
    }
    return range.most > range.least;
}

static txs_outcome *outcome_of(const txs_response_test *test, const txs_design *design,
                               const double *values)
{
    g_autofree double *scaled = txs_zeros(design->study->num_samples);
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        scaled[design->rows[i].sample] = txs_scale_apply(test->scale, values[i]);
    }
    return txs_outcome_of_measure(&test->kind, txs_design_prepared(design), scaled);
}

static double *values_at(const double *values, const GArray *rows)
{
    double *own = txs_zeros(rows->len);
    txs_gather(values, (const size_t *)rows->data, rows->len, own);
    return own;
}

static double scaled_mean(const txs_response_test *test, const double *values, const GArray *rows)
{
    g_autofree double *own = values_at(values, rows);
    for (size_t k = 0; k < rows->len; k++) {
        own[k] = txs_scale_apply(test->scale, own[k]);
    }
    return rows->len > 0 ? txs_mean(own, rows->len) : NAN;
}

static txs_seen_values see(const txs_response_test *test, const double *values,
                           const GArray *treated, const GArray *others)
{
    txs_seen_values seen = {.folds = test->scale.kind == TXS_LOG2};
    for (size_t side = 0; side < 2; side++) {
        const GArray *rows = side == 0 ? treated : others;
        g_autofree double *own = values_at(values, rows);
        seen.means[side] = rows->len > 0 ? txs_mean(own, rows->len) : NAN;
        seen.medians[side] = txs_quantile(own, rows->len, 0.5);
        seen.folds &= test->scale.offset == 0 ||
                      txs_quantile(own, rows->len, 0.25) >= TXS_CLEAR_OF_ZERO * test->scale.offset;
    }
    return seen;
}

static bool describe_sides(txs_response_test *test, const double *values, txs_control control,
                           GError **error)
{
    g_auto(txs_sides) sides = {0};
    if (!txs_sides_init(&sides, test->analysis->design, test->analysis->outcome, TXS_TREATED,
                        control, error)) {
        return false;
    }
    const GArray *baselines = sides.before.treated;
    test->before[TXS_TREATED] = scaled_mean(test, values, baselines);
    test->before[TXS_CONTROL] = scaled_mean(test, values, sides.before.controls);
    /* Zeros at the baseline blur a change from it too. */
    bool folds = baselines->len == 0 || see(test, values, baselines, baselines).folds;
    test->seen = g_new(txs_seen_values, sides.count);
    for (size_t t = 0; t < sides.count; t++) {
        const txs_side_pair *pair = &sides.at[t];
        test->seen[t] =
            see(test, values, pair->treated, pair->controls->len > 0 ? pair->controls : baselines);
        test->seen[t].controlled = pair->controls->len > 0;
        test->seen[t].folds &= folds;
    }
    return true;
}

static bool fit(txs_response_test *test, const txs_measured_design *measured, const double *values,
                txs_control control, GError **error)
{
    txs_control third = txs_control_part(control, 1.0 / 3);
    test->analysis =
        txs_analysis_of(measured->design, outcome_of(test, measured->design, values), third, error);
    if (test->analysis == NULL) {
        return false;
    }
    txs_diagnostics_extend(test->findings, test->analysis->review.findings, TXS_WARNING);
    if (txs_diagnostics_worst(test->analysis->review.findings, TXS_BLOCKS_SELECTION) != NULL) {
        return true;
    }
    test->evidence = txs_evidence_new(test->analysis, NULL, third, NULL, error);
    if (test->evidence != NULL && measured->alternative != NULL) {
        test->alternative =
            txs_evidence_on(measured->alternative, outcome_of(test, measured->alternative, values),
                            third, NULL, error);
    }
    if (test->alternative != NULL && (test->evidence->overall->p <= TXS_OUTCOME_P) !=
                                         (test->alternative->overall->p <= TXS_OUTCOME_P)) {
        txs_warn(test->findings, "adjustment_matters",
                 "The answer depends on whether batches and other columns are adjusted for. The "
                 "outcome's alternative gives the other one.");
    }
    return *error == NULL && describe_sides(test, values, txs_control_part(control, 0), error);
}

txs_response_test *txs_response_test_new(const txs_measured_design *measured,
                                         const txs_covariate *column, txs_scale_kind asked,
                                         txs_control control, GError **error)
{
    g_autoptr(txs_response_test) test = g_new(txs_response_test, 1);
    *test = (txs_response_test){.findings = txs_diagnostics_new(), .before = {NAN, NAN}};
    g_autofree double *values =
        measured != NULL ? txs_measured_values(measured, column->values) : NULL;
    bool varies = measured != NULL && count_values(test, measured->design, values);
    test->usable = varies && txs_is_quantity(column);
    if (test->usable) {
        test->scale = txs_scale_choose(values, txs_design_num_rows(measured->design), asked);
    }
    test->kind = (txs_outcome_kind){.name = column->name,
                                    .label = column->name,
                                    .unit = txs_scale_unit(test->scale, column),
                                    .binary = test->scale.kind == TXS_SHARE};
    if (!txs_is_quantity(column)) {
        txs_warn(
            test->findings, "grades_unordered",
            "The values are labels whose order is not known. Write them as numbers, and import "
            "the study again.");
    } else if (!varies) {
        txs_warn(test->findings, "measurement_constant",
                 test->num_values > 0 ? "All values in this comparison are the same."
                                      : "No subject in this comparison has a value.");
    } else if (!fit(test, measured, values, control, error)) {
        return NULL;
    }
    return g_steal_pointer(&test);
}

void txs_response_test_free(txs_response_test *test)
{
    g_clear_pointer(&test->evidence, txs_evidence_free);
    g_clear_pointer(&test->alternative, txs_evidence_free);
    g_clear_pointer(&test->analysis, txs_analysis_free);
    g_ptr_array_unref(test->findings);
    g_free((char *)test->kind.unit);
    g_free(test->seen);
    g_free(test);
}
