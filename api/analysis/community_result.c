#include "api/analysis/community_result.h"

#include "api/analysis/methods.h"
#include "api/analysis/select_result.h"
#include "core/design/arms.h"
#include "core/select/lists.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static json_t *effects_json(const txs_evidence *evidence)
{
    json_t *rows = json_array();
    for (size_t t = 0; evidence != NULL && t < evidence->num_times; t++) {
        const txs_effect *own = &evidence->effects[t];
        json_array_append_new(
            rows,
            json_pack("{s:f, s:o, s:o, s:n, s:n, s:o, s:o, s:o, s:b, s:o}", "time",
                      evidence->times[t].time, "effect", txs_json_number(own->effect), "se",
                      txs_json_number(own->se), "lower", "upper", "p", txs_json_number(own->p),
                      "observed", txs_json_number(own->observed), "degrees_of_freedom",
                      txs_json_number(evidence->times[t].freedom), "extrapolated",
                      evidence->times[t].extrapolated != 0, "study_time",
                      txs_json_number(txs_elapsed(-evidence->start, evidence->times[t].time))));
    }
    return rows;
}

static json_t *alternative_json(const txs_community *community, txs_measure measure)
{
    const txs_evidence *evidence = community->alternatives[measure];
    if (evidence == NULL) {
        return json_null();
    }
    json_t *names = json_array();
    for (size_t k = 0; k < community->alternative_columns->len; k++) {
        const txs_covariate *column = community->alternative_columns->pdata[k];
        json_array_append_new(names, json_string(column->name));
    }
    return json_pack("{s:o, s:o, s:o}", "adjusted", names, "p",
                     txs_json_number(evidence->overall->p), "effects", effects_json(evidence));
}

static double as_shown(txs_measure measure, double value)
{
    return measure == TXS_LOAD ? exp2(value) : value;
}

/* "fell by 3 (taxa) at day 4 (p = 0.01)": each number with its own test. */
static char *move_words(const txs_community *community, txs_measure measure, size_t time)
{
    const txs_design *design = community->analysis->design;
    const txs_evidence *evidence = community->outcomes[measure];
    const txs_effect *own = txs_evidence_effect(evidence, time, 0);
    const char *verbs[3][2] = {{"fell", "rose"},
                               {"was lower", "was higher"},
                               {"differed between the hosts in its change, lower",
                                "differed between the hosts in its change, higher"}};
    size_t kind = design->question->moderator != NULL ? 2
                  : isnan(community->before[measure]) ? 1U
                                                      : 0U;
    g_autofree char *when = txs_design_time_words(design, &evidence->times[time].time, 1);
    g_autofree char *overall =
        evidence->num_times > 1
            ? g_strdup_printf("; over all times, p = %.2g", evidence->overall->p)
            : g_strdup("");
    return g_strdup_printf("%s by %.3g (%s)%s %s%s (p = %.2g%s)", verbs[kind][own->effect > 0],
                           fabs(own->effect), txs_measure_kinds[measure].unit,
                           kind < 2 && design->form.timed ? " against the controls" : "",
                           isnan(design->start) ? "" : "at ", when, own->p, overall);
}

/* A change that only the adjustment brings about is no finding. */
static void describe_move(GString *summary, const txs_community *community, txs_measure measure,
                          size_t peak)
{
    const txs_evidence *own = community->outcomes[measure];
    const txs_evidence *other = community->alternatives[measure];
    const char *label = txs_measure_kinds[measure].label;
    bool disputed = other != NULL && !(other->overall->p <= TXS_OUTCOME_P);
    g_autofree char *move = move_words(community, measure, peak);
    if (disputed && !isnan(other->overall->p) && community->alternative_columns->len == 0) {
        g_string_append_printf(summary,
                               " %s is unsettled: the samples as they are show no change (p = "
                               "%.2g), and only with the adjustment it %s.",
                               label, other->overall->p, move);
        return;
    }
    g_string_append_printf(summary, " %s %s%s.", label, move,
                           disputed && community->alternative_columns->len > 0
                               ? ", but not once batches are adjusted for"
                               : "");
    long last = txs_last_tested_time(own);
    if (last > (long)peak) {
        const txs_effect *final = txs_evidence_effect(own, (size_t)last, 0);
        g_autofree char *when =
            txs_design_time_words(community->analysis->design, &own->times[last].time, 1);
        g_string_append_printf(summary, " At the last visit, %s, that was %+.3g (p = %.2g).", when,
                               final->effect, final->p);
    }
}

/* Appends a sentence to the summary if the measure moved. */
static json_t *outcome_json(const txs_community *community, txs_measure measure, GString *summary)
{
    const txs_evidence *evidence = community->outcomes[measure];
    const txs_outcome_kind *kind = &txs_measure_kinds[measure];
    g_auto(txs_lists) lists = {0};
    g_autoptr(GError) never = NULL;
    bool moved = evidence != NULL &&
                 txs_lists_init(&lists, evidence, TXS_OUTCOME_P, (txs_control){0}, &never) &&
                 lists.num_selected > 0;
    bool recovered = moved && lists.taxa->recovery != TXS_NO_TIME;
    if (moved) {
        describe_move(summary, community, measure, lists.taxa->peak);
    }
    return json_pack(
        "{s:s, s:s, s:s, s:o, s:b, s:o, s:s?, s:o, s:o, s:o, s:o}", "name", kind->name, "label",
        kind->label, "unit", kind->unit, "p",
        txs_json_number(evidence != NULL ? evidence->overall->p : NAN), "causal",
        evidence != NULL && evidence->claim.causal && community->taxa->claim.causal, "before",
        txs_json_number(as_shown(measure, community->before[measure])), "direction",
        !moved                      ? NULL
        : lists.taxa->direction > 0 ? "up"
                                    : "down",
        "peak_time", txs_json_number(moved ? evidence->times[lists.taxa->peak].time : NAN),
        "recovery_time",
        txs_json_number(recovered ? evidence->times[lists.taxa->recovery].time : NAN), "effects",
        effects_json(evidence), "alternative", alternative_json(community, measure));
}

static json_t *samples_json(const txs_community *community)
{
    const txs_study *study = community->analysis->design->study;
    const txs_measures *all = &community->measures;
    json_t *rows = json_array();
    for (size_t k = 0; k < all->samples->len; k++) {
        size_t i = g_array_index(all->samples, size_t, k);
        size_t subject = study->sample_subjects[i];
        json_t *row = json_pack("{s:s, s:s, s:s, s:f}", "sample", study->samples[i], "subject",
                                study->subjects[subject], "arm", community->arms.names[subject],
                                "time", study->sample_times[i]);
        txs_json_set_number(row, "since_start",
                            txs_elapsed(community->arms.starts[subject], study->sample_times[i]));
        for (txs_measure m = 0; m < TXS_LOAD; m++) {
            txs_json_set_number(row, txs_measure_kinds[m].name, all->values[m][i]);
        }
        txs_json_set_number(row, "load", study->loads != NULL ? study->loads[i] : NAN);
        json_object_set_new(row, "axes",
                            txs_json_numbers(all->axes + i * TXS_NUM_AXES, TXS_NUM_AXES));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *medians_json(const txs_community *community)
{
    const txs_design *design = community->analysis->design;
    const txs_study *study = design->study;
    const txs_dosing *dosing = &design->dosings[txs_design_first_asked(design)];
    const txs_measures *all = &community->measures;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(txs_group_sample));
    for (size_t k = 0; k < all->samples->len; k++) {
        size_t i = g_array_index(all->samples, size_t, k);
        size_t subject = study->sample_subjects[i];
        txs_group_sample sample = {
            community->arms.names[subject], subject,
            txs_elapsed(community->arms.starts[subject], txs_dosing_time(dosing, study, i)), i};
        g_array_append_vals(samples, &sample, isfinite(sample.time) ? 1U : 0U);
    }
    g_autoptr(GArray) visits = txs_group_visits(samples);
    json_t *rows = json_array();
    for (size_t v = 0; v < visits->len; v++) {
        const txs_group_visit *visit = &g_array_index(visits, txs_group_visit, v);
        json_t *row = json_pack("{s:s, s:f, s:o}", "arm", visit->group, "time", visit->time,
                                "num_samples", txs_json_size(visit->rows->len));
        for (txs_measure m = 0; m < TXS_LOAD; m++) {
            txs_json_set_number(row, txs_measure_kinds[m].name,
                                txs_group_median(visit, all->values[m], 1));
        }
        txs_json_set_number(row, "load",
                            study->loads != NULL ? txs_group_median(visit, study->loads, 1) : NAN);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *composition_json(const txs_composition *composition)
{
    json_t *taxa = json_array();
    json_t *labels = json_array();
    for (size_t j = 0; j < composition->num_shown; j++) {
        json_array_append_new(taxa, json_string(composition->groups.ids[composition->shown[j]]));
        json_array_append_new(labels,
                              json_string(composition->groups.labels[composition->shown[j]]));
    }
    json_t *rows = json_array();
    for (size_t k = 0; k < composition->rows->len; k++) {
        const txs_composition_row *row = &g_array_index(composition->rows, txs_composition_row, k);
        double other = 1;
        for (size_t j = 0; j < composition->num_shown; j++) {
            other -= row->shares[j];
        }
        json_array_append_new(rows, json_pack("{s:s, s:f, s:o, s:o, s:f}", "arm", row->arm, "time",
                                              row->time, "num_samples",
                                              txs_json_size(row->num_samples), "shares",
                                              txs_json_numbers(row->shares, composition->num_shown),
                                              "other", MAX(other, 0)));
    }
    return json_pack("{s:s?, s:o, s:o, s:o}", "rank", composition->rank, "taxa", taxa, "labels",
                     labels, "rows", rows);
}

static GString *open_summary(const txs_community *community)
{
    GString *summary = g_string_new(NULL);
    if (isnan(community->p)) {
        g_string_append(summary, "The community could not be tested; the notices say why.");
    } else {
        g_string_append_printf(
            summary,
            community->p <= TXS_OUTCOME_P
                ? "Taxa of the community %s (p = %.2g)."
                : "The community's taxa could not be shown to have %s (p = %.2g).",
            community->taxa->claim.phrase, community->p);
    }
    return summary;
}

json_t *txs_community_result(const txs_community *community, const GPtrArray *notices)
{
    const txs_design *design = community->analysis->design;
    const txs_measures *all = &community->measures;
    g_autoptr(GString) summary = open_summary(community);
    json_t *outcomes = json_array();
    for (txs_measure m = 0; m < (design->study->loads != NULL ? TXS_NUM_MEASURES : TXS_LOAD); m++) {
        json_array_append_new(outcomes, outcome_json(community, m, summary));
    }
    json_t *compositions = json_array();
    for (size_t k = 0; k < community->compositions->len; k++) {
        json_array_append_new(compositions, composition_json(&g_array_index(community->compositions,
                                                                            txs_composition, k)));
    }
    g_autofree char *methods = txs_community_methods(community);
    json_t *result = txs_question_result_new(community->analysis, community->taxa, notices);
    json_object_update_new(
        result,
        json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:{s:o, s:o}, s:o}", "summary", summary->str,
                  "methods", methods, "p", txs_json_number(community->p), "depth",
                  txs_json_number(all->detection.depth > 0 ? all->detection.depth : NAN),
                  "outcomes", outcomes, "samples", samples_json(community), "ordination",
                  "explained", txs_json_numbers(all->ordination.explained, TXS_NUM_AXES),
                  "landmarks", txs_json_size(all->ordination.count), "compositions", compositions));
    json_object_set_new(result, "medians", medians_json(community));
    txs_community_result_bound(result, TXS_DEFAULT_CONFIDENCE);
    return result;
}

static void bound_effects(const json_t *outcome, double confidence)
{
    const json_t *rows = json_object_get(outcome, "effects");
    for (size_t t = 0; t < json_array_size(rows); t++) {
        json_t *row = json_array_get(rows, t);
        if (json_is_number(json_object_get(row, "effect"))) {
            double margin = txs_json_get_number(row, "se") *
                            gsl_cdf_tdist_Qinv((1 - confidence) / 2,
                                               txs_json_get_number(row, "degrees_of_freedom"));
            txs_json_set_number(row, "lower", txs_json_get_number(row, "effect") - margin);
            txs_json_set_number(row, "upper", txs_json_get_number(row, "effect") + margin);
        }
    }
}

void txs_community_result_bound(json_t *result, double confidence)
{
    const json_t *outcomes = json_object_get(result, "outcomes");
    for (size_t m = 0; m < json_array_size(outcomes); m++) {
        bound_effects(json_array_get(outcomes, m), confidence);
        bound_effects(json_object_get(json_array_get(outcomes, m), "alternative"), confidence);
    }
    txs_json_set_number(result, "confidence", confidence);
}
