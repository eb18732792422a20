#include "api/community/result.h"

#include "api/analysis/outcome_result.h"
#include "api/analysis/select_result.h"
#include "api/community/methods.h"
#include "api/community/summary.h"
#include "core/design/arms.h"

#include <math.h>

static double as_shown(txs_measure measure, double value)
{
    return measure == TXS_LOAD ? exp2(value) : value;
}

static json_t *outcome_json(const txs_community *community, txs_measure measure, GString *summary)
{
    const txs_evidence *evidence = community->outcomes[measure];
    const double *before = community->before[measure];
    txs_outcome_report report = {.design = community->design,
                                 .kind = &community->measures.kinds[measure],
                                 .evidence = evidence,
                                 .alternative = community->alternatives[measure],
                                 .alternative_columns = community->alternative_columns,
                                 .before = as_shown(measure, before[TXS_TREATED]),
                                 .control_before = as_shown(measure, before[TXS_CONTROL]),
                                 .gap_before = before[TXS_TREATED] - before[TXS_CONTROL],
                                 .causal = evidence != NULL && evidence->claim.causal &&
                                           community->taxa->claim.causal};
    return txs_outcome_json(&report, summary);
}

/* [sample of the study] */
static const double *shown_values(const txs_community *community, txs_measure measure)
{
    const double *loads = community->design->study->loads;
    return measure == TXS_LOAD && loads != NULL ? loads : community->measures.values[measure];
}

static json_t *samples_json(const txs_community *community)
{
    const txs_study *study = community->design->study;
    const txs_measures *all = &community->measures;
    const GArray *samples = community->plan->evened.samples;
    json_t *rows = json_array();
    for (size_t k = 0; k < samples->len; k++) {
        size_t i = g_array_index(samples, size_t, k);
        size_t subject = study->sample_subjects[i];
        json_t *row = json_pack("{s:s, s:s, s:s, s:f}", "sample", study->samples[i], "subject",
                                study->subjects[subject], "arm", community->arms.names[subject],
                                "time", study->sample_times[i]);
        txs_json_set_number(row, "since_start",
                            txs_elapsed(community->arms.starts[subject], study->sample_times[i]));
        for (txs_measure m = 0; m < TXS_NUM_MEASURES; m++) {
            txs_json_set_number(row, all->kinds[m].name, shown_values(community, m)[i]);
        }
        json_object_set_new(
            row, "axes",
            txs_json_numbers(community->ordination.axes + i * TXS_NUM_AXES, TXS_NUM_AXES));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *medians_json(const txs_community *community)
{
    const txs_design *design = community->design;
    const txs_study *study = design->study;
    const txs_dosing *dosing = &design->dosings[txs_design_first_asked(design)];
    const txs_measures *all = &community->measures;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(txs_group_sample));
    const GArray *analysed = community->plan->evened.samples;
    for (size_t k = 0; k < analysed->len; k++) {
        size_t i = g_array_index(analysed, size_t, k);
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
        for (txs_measure m = 0; m < TXS_NUM_MEASURES; m++) {
            txs_json_set_number(row, all->kinds[m].name,
                                txs_group_median(visit, shown_values(community, m), 1));
        }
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

static json_t *separation_json(const txs_community *community)
{
    const GArray *visits = community->plan->visits;
    json_t *rows = json_array();
    for (size_t v = 0; v < visits->len; v++) {
        const txs_visit *visit = &g_array_index(visits, txs_visit, v);
        const txs_separation *own = &community->separations[v];
        json_t *row = json_pack(
            "{s:f, s:o, s:b, s:s, s:o, s:o}", "time", visit->time, "study_time",
            txs_json_number(txs_elapsed(-community->design->start, visit->time)), "baseline",
            visit->baseline, "against", visit->own_control ? "baseline" : "controls", "num_treated",
            txs_json_size((size_t)own->samples[TXS_TREATED]), "num_controls",
            txs_json_size((size_t)own->samples[TXS_CONTROL]));
        txs_json_set_number(row, "r2", own->r2);
        txs_json_set_number(row, "p", own->p);
        txs_json_set_number(row, "q", own->q);
        txs_json_set_number(row, "adjusted_p", own->adjusted_p);
        txs_json_set_number(row, "least_p", own->least_p);
        txs_json_set_number(row, "dispersion_p", own->dispersion_p);
        txs_json_set_number(row, "treated_spread", own->spreads[TXS_TREATED]);
        txs_json_set_number(row, "control_spread", own->spreads[TXS_CONTROL]);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *side_json(const txs_community *community, const GArray *rows)
{
    const txs_design *design = community->design;
    json_t *samples = json_array();
    for (size_t k = 0; k < rows->len; k++) {
        size_t last = design->rows[g_array_index(rows, size_t, k)].sample;
        for (size_t i = txs_first_of_visit(design->study, last); i <= last; i++) {
            if (community->plan->evened.deep[i]) {
                json_array_append_new(samples, json_string(design->study->samples[i]));
            }
        }
    }
    return samples;
}

static json_t *sides_json(const txs_community *community)
{
    const GArray *visits = community->plan->visits;
    json_t *list = json_array();
    for (size_t v = 0; v < visits->len; v++) {
        GArray *const *rows = g_array_index(visits, txs_visit, v).rows;
        json_array_append_new(list, json_pack("{s:o, s:o}", "treated",
                                              side_json(community, rows[TXS_TREATED]), "control",
                                              side_json(community, rows[TXS_CONTROL])));
    }
    return list;
}

json_t *txs_community_result(const txs_community *community, const GPtrArray *notices)
{
    const txs_community_plan *plan = community->plan;
    const txs_ordination *ordination = &community->ordination;
    g_autoptr(GString) summary = txs_community_summary(community);
    json_t *outcomes = json_array();
    for (txs_measure m = 0; m < TXS_NUM_MEASURES; m++) {
        if (txs_study_has_measure(community->design->study, m)) {
            json_array_append_new(outcomes, outcome_json(community, m, summary));
        }
    }
    json_t *compositions = json_array();
    for (size_t k = 0; k < community->compositions->len; k++) {
        json_array_append_new(compositions, composition_json(&g_array_index(community->compositions,
                                                                            txs_composition, k)));
    }
    g_autofree char *methods = txs_community_methods(community);
    json_t *result = txs_question_result_new(plan->analysis, community->taxa, notices);
    json_object_update_new(result, json_pack("{s:s, s:s, s:s}", "summary", summary->str, "methods",
                                             methods, "distance", plan->space.distance->name));
    double depth = plan->evened.detection.depth;
    txs_json_set_number(result, "p", community->p);
    txs_json_set_number(result, "taxa_p", community->taxa_p);
    txs_json_set_number(result, "change_p", community->change_p);
    txs_json_set_number(result, "least_change_p", plan->change.references.least_p);
    txs_json_set_number(result, "depth", depth > 0 ? depth : NAN);
    txs_json_set_number(result, "share_without_tip", plan->evened.share_without_tip);
    json_object_update_new(
        result, json_pack("{s:o, s:o, s:o, s:{s:o, s:o}, s:o, s:o}", "separation",
                          separation_json(community), "outcomes", outcomes, "samples",
                          samples_json(community), "ordination", "explained",
                          txs_json_numbers(ordination->explained, TXS_NUM_AXES), "landmarks",
                          txs_json_size(ordination->num_landmarks), "compositions", compositions,
                          "medians", medians_json(community)));
    json_object_set_new(result, "sides", sides_json(community));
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
