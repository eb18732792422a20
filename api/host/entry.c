#include "api/host/entry.h"

#include "api/analysis/methods.h"
#include "api/analysis/outcome_result.h"
#include "core/base/numeric.h"
#include "core/host/thresholds.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static json_t *medians_json(const txs_host_plan *plan, const double *values)
{
    const txs_design *design = plan->shared->design;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(txs_group_sample));
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        size_t subject = design->members[design->rows[i].member]->subject;
        txs_group_sample sample = {plan->arms[subject], subject, plan->since[i], i};
        g_array_append_vals(samples, &sample, isnan(sample.time + values[i]) ? 0U : 1U);
    }
    g_autoptr(GArray) visits = txs_group_visits(samples);
    json_t *rows = json_array();
    for (size_t v = 0; v < visits->len; v++) {
        const txs_group_visit *visit = &g_array_index(visits, txs_group_visit, v);
        double sum = 0;
        for (size_t k = 0; k < visit->rows->len; k++) {
            sum += values[g_array_index(visit->rows, size_t, k)];
        }
        json_array_append_new(
            rows, json_pack("{s:s, s:f, s:o, s:f, s:f}", "arm", visit->group, "time", visit->time,
                            "num_values", txs_json_size(visit->rows->len), "median",
                            txs_group_median(visit, values, 1), "mean", sum / visit->rows->len));
    }
    return rows;
}

/* An effect on values near zero is no fold change, so the values themselves say how large it is. */
static void add_usual_values(GString *sentences, const txs_response_test *test, size_t time)
{
    const txs_seen_values *seen = &test->seen[time];
    bool shares = test->scale.kind == TXS_SHARE;
    const txs_design *design = test->analysis->design;
    if (!(shares || test->scale.offset > 0) || seen->folds || design->hosts != NULL ||
        isnan(seen->means[0] + seen->means[1])) {
        return;
    }
    bool by_mean = shares || seen->medians[0] + seen->medians[1] == 0;
    const double *usual = by_mean ? seen->means : seen->medians;
    g_autofree char *when = txs_when_words(design, &test->evidence->times[time].time, 1);
    g_autofree char *date = g_strconcat(" ", when, NULL);
    g_auto(txs_side_words) sides = txs_side_words_of(design);
    g_string_append_printf(sentences, " Its %s%s was %g %s, against %g %s.",
                           shares    ? "share"
                           : by_mean ? "mean"
                                     : "median",
                           test->evidence->num_times > 1 ? date : "", txs_three_digits(usual[0]),
                           sides.treated, txs_three_digits(usual[1]),
                           seen->controlled ? sides.control : "before");
}

static json_t *outcome_json(const txs_host_plan *plan, const txs_measured_design *design,
                            const txs_response_test *test, GString *sentences)
{
    const txs_evidence *evidence = test->evidence;
    size_t times = evidence != NULL ? evidence->num_times : 0;
    g_autofree bool *folds = g_new(bool, times);
    for (size_t t = 0; t < times; t++) {
        folds[t] = test->seen[t].folds;
    }
    txs_outcome_report report = {
        .design = design != NULL ? design->design : NULL,
        .kind = &test->kind,
        .evidence = evidence,
        .alternative = test->alternative,
        .alternative_columns = design != NULL ? design->alternative_columns : NULL,
        .before = txs_scale_undo(test->scale, test->before[TXS_TREATED]),
        .control_before = txs_scale_undo(test->scale, test->before[TXS_CONTROL]),
        .gap_before = test->before[TXS_TREATED] - test->before[TXS_CONTROL],
        .causal = evidence != NULL && evidence->claim.causal,
        .folds = folds,
        .own_units = test->scale.kind == TXS_AS_GIVEN,
        .undated = plan->measured.once};
    json_t *outcome = txs_outcome_json(&report, sentences);
    const json_t *peak = json_object_get(outcome, "peak_time");
    for (size_t t = 0; t < times; t++) {
        json_t *row = json_array_get(json_object_get(outcome, "effects"), t);
        txs_json_set_number(row, "fold_change", folds[t] ? exp2(evidence->effects[t].effect) : NAN);
        json_object_set_new(row, "fold_lower", json_null());
        json_object_set_new(row, "fold_upper", json_null());
        txs_json_set_number(row, "treated_median", test->seen[t].medians[0]);
        txs_json_set_number(row, "reference_median", test->seen[t].medians[1]);
        txs_json_set_number(row, "treated_mean", test->seen[t].means[0]);
        txs_json_set_number(row, "reference_mean", test->seen[t].means[1]);
        if (json_equal(peak, json_object_get(row, "time"))) {
            add_usual_values(sentences, test, t);
        }
    }
    json_object_update_new(outcome, json_pack("{s:s, s:f, s:o, s:o}", "scale",
                                              txs_scale_kind_names[test->scale.kind], "offset",
                                              test->scale.offset, "num_values",
                                              txs_json_size(test->num_values), "num_subjects",
                                              txs_json_size(test->num_subjects)));
    return outcome;
}

/* A p-value takes long, so only the pairs that can be listed get one. */
static size_t list_pairs(const txs_host_plan *plan, size_t place, const txs_associations *found,
                         GArray *pairs)
{
    size_t taxa = plan->tested->len;
    double limit = txs_listed_p((double)taxa * plan->asked->len);
    double least_t = limit < 1 ? gsl_cdf_tdist_Qinv(limit / 2, found->df) : 0;
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(txs_host_pair));
    size_t tested = 0;
    for (size_t k = 0; k < taxa; k++) {
        size_t j = g_array_index(plan->tested, size_t, k);
        tested += isnan(found->effects[j]) == 0;
        if (fabs(found->effects[j]) >= least_t * found->errors[j]) {
            txs_host_pair pair = {(double)place,
                                  (double)j,
                                  found->effects[j],
                                  found->errors[j],
                                  txs_association_p(found, j),
                                  NAN};
            g_array_append_vals(own, &pair, pair.p <= limit);
        }
    }
    g_array_sort(own, txs_compare_pairs);
    size_t most = txs_most_listed(plan->asked->len, taxa);
    g_array_append_vals(pairs, own->data, (guint)MIN(own->len, most));
    return tested;
}

static bool relate(txs_host_entry *entry, const txs_host_plan *plan,
                   const txs_asked_measurement *asked, const txs_response_test *test, GArray *pairs,
                   txs_control control, GError **error)
{
    const txs_adjusted_taxa *taxa = plan->adjusted[asked->relation];
    size_t rows = plan->measured.table->num_rows;
    g_autofree double *scaled = txs_zeros(rows);
    for (size_t row = 0; row < rows; row++) {
        scaled[row] = txs_scale_apply(test->scale, asked->column->values[row]);
    }
    g_autofree double *paired = txs_paired_values(&plan->measured, taxa, scaled);
    g_auto(txs_associations) found = {0};
    if (!txs_associations_init(&found, taxa, paired, control, error)) {
        return false;
    }
    if (isnan(found.df)) {
        txs_warn(test->findings, "associations_untested",
                 "No taxon could be related to it. That takes %d %s whose values lie near a sample "
                 "in time, and vary beyond what arm and visit explain.",
                 TXS_FEWEST_RELATED_UNITS, txs_units_noun(&plan->analysis->design->units));
        return true;
    }
    entry->num_pairs = list_pairs(plan, asked->place, &found, pairs);
    entry->num_points = found.num_points;
    entry->num_units = found.num_units;
    entry->df = found.df;
    entry->shift = found.shift;
    entry->num_adjusted = taxa->num_rows;
    entry->adjusted = g_steal_pointer(&found.adjusted);
    return true;
}

txs_host_entry *txs_host_entry_new(const txs_host_plan *plan, const txs_asked_measurement *asked,
                                   const txs_measured_design *design, GArray *pairs,
                                   txs_control control, GError **error)
{
    txs_control half = txs_control_part(control, 0.5);
    g_autoptr(txs_response_test) test =
        txs_response_test_new(design, asked->column, asked->scale, half, error);
    if (test == NULL) {
        return NULL;
    }
    const txs_evidence *evidence = test->evidence;
    g_autoptr(txs_host_entry) entry = g_new(txs_host_entry, 1);
    *entry = (txs_host_entry){.place = asked->place,
                              .name = g_strdup(asked->column->name),
                              .scale = test->scale,
                              .p = evidence != NULL ? evidence->overall->p : NAN,
                              .causal = evidence != NULL && evidence->claim.causal,
                              .phrase = g_strdup(evidence != NULL ? evidence->claim.phrase : ""),
                              .methods = evidence != NULL
                                             ? txs_measurement_methods(test->analysis, evidence)
                                             : g_strdup(""),
                              .num_values = txs_design_num_rows(plan->shared->design),
                              .values = txs_measured_values(plan->shared, asked->column->values),
                              .relation = asked->relation};
    if (test->usable && !relate(entry, plan, asked, test, pairs, half, error)) {
        return NULL;
    }
    GString *sentences = g_string_new(NULL);
    g_autoptr(json_t) outcome = outcome_json(plan, design, test, sentences);
    const txs_covariate *column = asked->column;
    json_object_set_new(outcome, "levels",
                        column->levels != NULL ? txs_json_texts(column->levels, column->num_levels)
                                               : json_null());
    json_object_set_new(outcome, "medians",
                        txs_is_quantity(column) ? medians_json(plan, entry->values) : json_array());
    entry->outcome = txs_json_text(outcome);
    entry->sentences = g_string_free(sentences, FALSE);
    g_autoptr(json_t) findings = txs_json_diagnostics(test->findings);
    entry->findings = txs_json_text(findings);
    return g_steal_pointer(&entry);
}
