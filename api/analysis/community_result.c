#include "api/analysis/community_result.h"

#include "api/analysis/methods.h"
#include "api/analysis/outcome_result.h"
#include "api/analysis/select_result.h"
#include "core/design/arms.h"

#include <math.h>

static double as_shown(txs_measure measure, double value)
{
    return measure == TXS_LOAD ? exp2(value) : value;
}

static json_t *outcome_json(const txs_community *community, txs_measure measure, GString *summary)
{
    const txs_evidence *evidence = community->outcomes[measure];
    txs_outcome_report report = {.design = community->analysis->design,
                                 .kind = &txs_measure_kinds[measure],
                                 .evidence = evidence,
                                 .alternative = community->alternatives[measure],
                                 .alternative_columns = community->alternative_columns,
                                 .before = as_shown(measure, community->before[measure]),
                                 .causal = evidence != NULL && evidence->claim.causal &&
                                           community->taxa->claim.causal};
    return txs_outcome_json(&report, summary);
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

void txs_community_result_bound(json_t *result, double confidence)
{
    const json_t *outcomes = json_object_get(result, "outcomes");
    for (size_t m = 0; m < json_array_size(outcomes); m++) {
        txs_outcome_bound(json_array_get(outcomes, m), confidence);
    }
    txs_json_set_number(result, "confidence", confidence);
}
