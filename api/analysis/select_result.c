#include "api/analysis/select_result.h"

#include "api/analysis/methods.h"
#include "api/analysis/scenario.h"
#include "core/base/numeric.h"
#include "core/base/record.h"
#include "core/select/agreement.h"
#include "core/select/lists.h"
#include "core/study/clades.h"

#include <math.h>

enum {
    STATE_VERSION = 2
};

void txs_select_state_clear(txs_select_state *state)
{
    g_clear_pointer(&state->evidence, txs_evidence_free);
    g_free(state->methods);
}

GBytes *txs_select_state_encode(const txs_select_state *state)
{
    g_autoptr(GBytes) evidence = txs_evidence_encode(state->evidence);
    GVariantDict *record = txs_record_new("selection", STATE_VERSION);
    txs_record_put_bytes(record, "evidence", evidence);
    txs_record_put_text(record, "methods", state->methods);
    return txs_record_finish(record);
}

bool txs_select_state_decode(txs_select_state *state, GBytes *bytes, GError **error)
{
    *state = (txs_select_state){0};
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "selection", STATE_VERSION, error)) {
        return false;
    }
    g_autoptr(GBytes) evidence = txs_reader_bytes(&reader, "evidence");
    state->methods = txs_reader_text(&reader, "methods");
    state->evidence =
        txs_reader_check(&reader, error) ? txs_evidence_decode(evidence, error) : NULL;
    return state->evidence != NULL;
}

static json_t *design_json(const txs_design *design, const txs_evidence *evidence)
{
    size_t exposed = txs_design_count_units(design, design->exposed);
    g_autoptr(GArray) dfs = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t t = 0; t < evidence->num_times; t++) {
        g_array_append_vals(dfs, &evidence->times[t].df,
                            isnan(evidence->effects[t * evidence->num_taxa].p) ? 0U : 1U);
    }
    json_t *adjusted = json_array();
    for (size_t k = 0; k < design->terms.factors->len; k++) {
        const txs_factor *factor = &g_array_index(design->terms.factors, txs_factor, k);
        if (factor->kind <= TXS_FACTOR_BATCH) {
            json_array_append_new(adjusted, json_string(factor->column->name));
        }
    }
    return json_pack(
        "{s:o, s:o, s:f, s:o, s:o}", "exposed_units", txs_json_size(exposed), "unexposed_units",
        txs_json_size(txs_design_count_units(design, NULL) - exposed), "degrees_of_freedom",
        dfs->len > 0 ? txs_middle_value(dfs) : 0, "time_terms",
        txs_json_size(design->form.timed ? design->terms.drift.count : 0), "adjusted", adjusted);
}

json_t *txs_question_result_new(const txs_analysis *analysis, const txs_evidence *evidence,
                                const GPtrArray *notices)
{
    const txs_design *design = analysis->design;
    json_t *result = txs_result_new(design->study, design->recipe, notices);
    if (analysis->outcome->kind->unit != NULL) {
        json_object_set_new(result, "scale", json_string(analysis->outcome->kind->unit));
    }
    txs_json_set_number(result, "start", design->start);
    json_object_update_new(
        result, json_pack("{s:o, s:o, s:o, s:o, s:o}", "claim", txs_claim_json(&evidence->claim),
                          "treated", txs_scenario_json(design, TXS_TREATED), "control",
                          txs_scenario_json(design, TXS_CONTROL), "times", txs_times_json(design),
                          "design", design_json(design, evidence)));
    return result;
}

json_t *txs_select_conclude(txs_select_state *state, const txs_analysis *analysis,
                            GBytes *const *outputs, txs_control control, GPtrArray *notices,
                            GError **error)
{
    txs_evidence *evidence = state->evidence =
        txs_evidence_new(analysis, outputs, control, notices, error);
    if (evidence == NULL ||
        !txs_check_adjustment(analysis, evidence, txs_control_part(control, 0), notices, error)) {
        return NULL;
    }
    txs_check_agreement(analysis, evidence, notices);
    state->methods = txs_methods_of(analysis, evidence);
    json_t *result = txs_question_result_new(analysis, evidence, notices);
    json_t *shift = json_array();
    for (size_t t = 0; t < evidence->num_times; t++) {
        json_array_append_new(shift, txs_json_number(evidence->times[t].shift));
    }
    json_object_update_new(
        result, json_pack("{s:s, s:s, s:o, s:o}", "outcome", analysis->outcome->kind->name,
                          "reference", txs_reference_names[evidence->claim.reference], "splits",
                          txs_json_size(evidence->num_splits), "shift", shift));
    return result;
}

txs_select_view txs_select_view_read(const json_t *query, const json_t *result)
{
    return (txs_select_view){
        txs_json_get_number(json_object_get(query, "fdr") != NULL ? query : result, "fdr"),
        txs_json_get_number(json_object_get(query, "confidence") != NULL ? query : result,
                            "confidence"),
        json_is_true(json_object_get(query, "mirrors"))};
}

typedef struct {
    txs_evidence *evidence;
    txs_lists lists;
    double *margin_factors; /* [time] */
    GPtrArray *members;     /* [taxon], at all ranks */
    bool with_mirrors;
} writing;

static void writing_clear(void *data)
{
    writing *work = data;
    txs_evidence_free(work->evidence);
    txs_lists_clear(&work->lists);
    g_free(work->margin_factors);
    g_clear_pointer(&work->members, g_ptr_array_unref);
}

static void writing_release(void *work)
{
    g_rc_box_release_full(work, writing_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writing, writing_release)

static void set_mirrors(txs_members *row, const txs_evidence *evidence, size_t time, size_t taxon)
{
    size_t splits = evidence->num_splits;
    g_autofree double *mirrors = txs_zeros(splits);
    for (size_t split = 0; split < splits; split++) {
        mirrors[split] = evidence->mirrors[(time * splits + split) * evidence->num_taxa + taxon];
    }
    json_t *quantiles = json_array();
    for (int quarter = 0; quarter <= 4; quarter++) {
        json_array_append_new(quantiles,
                              txs_json_number(txs_known_quantile(mirrors, splits, quarter / 4.0)));
    }
    txs_put_json(row, "mirrors", txs_json_numbers(mirrors, splits));
    txs_put_json(row, "mirror_quantiles", quantiles);
}

static void set_estimate(txs_members *row, const writing *work, size_t time, size_t taxon,
                         double given, double se)
{
    const txs_effect *own = txs_evidence_effect(work->evidence, time, taxon);
    const txs_peak_candidate *candidate = txs_evidence_candidate(work->evidence, time, taxon);
    double margin = work->margin_factors[time] * se;
    double most = work->evidence->largest_effect;
    double effect = CLAMP(given, -most, most);
    txs_put_number(row, "effect", effect);
    txs_put_number(row, "se", se);
    txs_put_number(row, "lower", CLAMP(effect - margin, -most, most));
    txs_put_number(row, "upper", CLAMP(effect + margin, -most, most));
    txs_put_number(row, "reference", own->reference);
    txs_put_number(row, "observed", own->observed);
    txs_put_number(row, "log2_fold_change", candidate->to_log2 * (given - own->reference));
    txs_put_number(row, "log2_lower", candidate->to_log2 * (given - own->reference - margin));
    txs_put_number(row, "log2_upper", candidate->to_log2 * (given - own->reference + margin));
}

static double in_study_time(const txs_evidence *evidence, double time)
{
    return txs_elapsed(-evidence->start, time);
}

static void put_effect(const void *source, size_t index, txs_members *row)
{
    const writing *work = source;
    const txs_evidence *evidence = work->evidence;
    size_t time = index % evidence->num_times;
    size_t taxon = index / evidence->num_times;
    const txs_listing *listed = &work->lists.listings[time * evidence->num_taxa + taxon];
    txs_put_text(row, "taxon", evidence->taxa[taxon]);
    txs_put_text(row, "label", evidence->labels[taxon]);
    txs_put_json(row, "lag", txs_json_size(time));
    txs_put_number(row, "time", evidence->times[time].time);
    const txs_effect *own = txs_evidence_effect(evidence, time, taxon);
    set_estimate(row, work, time, taxon, own->effect, own->se);
    txs_put_number(row, "p", own->p);
    txs_put_number(row, "mirror", listed->mirror);
    txs_put_number(row, "inclusion", listed->inclusion);
    txs_put_json(row, "mirror_selected", json_boolean(listed->mirror_selected));
    txs_put_json(row, "selected", json_boolean(listed->selected));
    txs_put_json(row, "extrapolated", json_boolean(evidence->times[time].extrapolated != 0));
    txs_put_number(row, "study_time", in_study_time(evidence, evidence->times[time].time));
    txs_put_number(row, "unadjusted_effect",
                   txs_evidence_candidate(evidence, time, taxon)->unadjusted);
    if (work->with_mirrors) {
        set_mirrors(row, evidence, time, taxon);
    }
}

static json_t *effect_json(const void *source, size_t index)
{
    txs_members row = {.object = json_object()};
    put_effect(source, index, &row);
    return row.object;
}

static json_t *lag_json(long time)
{
    return time != TXS_NO_TIME ? json_integer(time) : json_null();
}

static double time_at(const txs_evidence *evidence, long time)
{
    return time != TXS_NO_TIME ? evidence->times[time].time : NAN;
}

static void set_last(json_t *row, const txs_evidence *evidence, size_t taxon)
{
    long last = txs_last_tested_time(evidence);
    txs_effect own = last != TXS_NO_TIME ? *txs_evidence_effect(evidence, (size_t)last, taxon)
                                         : (txs_effect){NAN, NAN, NAN, NAN, NAN};
    double to_log2 = txs_evidence_candidate(evidence, (size_t)MAX(last, 0), taxon)->to_log2;
    txs_json_set_number(row, "last_time", time_at(evidence, last));
    txs_json_set_number(row, "last_effect", own.effect);
    txs_json_set_number(row, "last_log2_fold_change", to_log2 * (own.effect - own.reference));
    txs_json_set_number(row, "last_p", own.p);
}

static void set_clade(json_t *row, const writing *work, size_t taxon)
{
    const txs_clades *clades = work->evidence->clades;
    const GPtrArray *own = work->members->pdata[taxon];
    json_t *members = json_array();
    for (size_t k = 0; k < own->len; k++) {
        json_array_append_new(members, json_string(own->pdata[k]));
    }
    uint32_t parent = clades->parents[taxon];
    json_object_update_new(
        row, json_pack("{s:s?, s:s?, s:o}", "rank",
                       clades->ranks[taxon][0] != '\0' ? clades->ranks[taxon] : NULL, "parent",
                       parent != TXS_NO_PARENT ? work->evidence->taxa[parent] : NULL, "members",
                       members));
}

/* A table's columns come in this order, so new ones go last. */
static json_t *taxon_json(const void *source, size_t taxon)
{
    const writing *work = source;
    const txs_evidence *evidence = work->evidence;
    const txs_headline *headline = &work->lists.taxa[taxon];
    const txs_taxon_facts *facts = &evidence->overall[taxon];
    const txs_peak_candidate *peak = txs_evidence_candidate(evidence, headline->peak, taxon);
    const char *directions[] = {"down", NULL, "up"};
    const char *presences[] = {"lost", NULL, "appears"};
    int presence = txs_presence_change(facts->before, peak->occurrence);
    json_t *row = json_pack("{s:s, s:s, s:b, s:s?}", "taxon", evidence->taxa[taxon], "label",
                            evidence->labels[taxon], "selected", headline->direction != 0,
                            "direction", directions[1 + headline->direction]);
    double reference = txs_evidence_effect(evidence, headline->peak, taxon)->reference;
    set_estimate(&(txs_members){.object = row}, work, headline->peak, taxon, peak->size + reference,
                 isnan(reference) ? NAN : peak->se);
    txs_json_set_number(row, "p", facts->p);
    txs_json_set_number(row, "q", headline->q);
    txs_json_set_number(row, "onset_time", time_at(evidence, headline->onset));
    txs_json_set_number(row, "peak_time", time_at(evidence, (long)headline->peak));
    txs_json_set_number(row, "recovery_time", time_at(evidence, headline->recovery));
    txs_json_set_number(row, "opposite_time", time_at(evidence, headline->opposite));
    txs_json_set_number(row, "share_before", facts->before.shares[0]);
    txs_json_set_number(row, "share_at_peak", peak->occurrence.shares[0]);
    txs_json_set_number(row, "prevalence_before", facts->before.prevalences[0]);
    txs_json_set_number(row, "prevalence_at_peak", peak->occurrence.prevalences[0]);
    json_object_set_new(row, "causal", json_boolean(facts->causal != 0));
    json_object_set_new(row, "onset", lag_json(headline->onset));
    json_object_set_new(row, "peak",
                        lag_json(headline->direction != 0 ? (long)headline->peak : TXS_NO_TIME));
    json_object_set_new(row, "recovery", lag_json(headline->recovery));
    txs_json_set_number(row, "control_share_before", facts->before.shares[1]);
    txs_json_set_number(row, "control_share_at_peak", peak->occurrence.shares[1]);
    txs_json_set_number(row, "control_prevalence_at_peak", peak->occurrence.prevalences[1]);
    json_object_set_new(
        row, "presence_change",
        json_pack("s?", presences[1 + (presence == headline->direction ? presence : 0)]));
    json_object_set_new(row, "carriers",
                        isnan(facts->carriers) ? json_null()
                                               : txs_json_size((size_t)facts->carriers));
    txs_json_set_number(row, "onset_study_time",
                        in_study_time(evidence, time_at(evidence, headline->onset)));
    txs_json_set_number(row, "peak_study_time",
                        in_study_time(evidence, time_at(evidence, (long)headline->peak)));
    txs_json_set_number(row, "recovery_study_time",
                        in_study_time(evidence, time_at(evidence, headline->recovery)));
    set_last(row, evidence, taxon);
    txs_json_set_number(row, "unadjusted_effect", peak->unadjusted);
    txs_json_set_number(row, "unadjusted_q", facts->unadjusted_q);
    /* A zero may hide any amount under the smallest, so the true fold change is at least this. */
    double nearest = peak->size - peak->bounded * work->margin_factors[headline->peak] * peak->se;
    txs_json_set_number(row, "log2_bound", nearest * peak->bounded > 0 ? nearest / G_LN2 : NAN);
    if (evidence->clades != NULL) {
        set_clade(row, work, taxon);
    }
    return row;
}

static json_t *summary_json(const txs_evidence *evidence, size_t selected, double fdr)
{
    if (isnan(evidence->overall[0].p)) {
        return json_string(
            "No taxon could be tested, because the study does not show this comparison at any "
            "of the times asked. The notices say why.");
    }
    const char *noun = evidence->clades != NULL ? "taxa and clades" : "taxa";
    return selected > 0
               ? json_sprintf("%zu of %zu %s %s, at a false discovery rate of %g.%s", selected,
                              evidence->num_taxa, noun, evidence->claim.phrase, fdr,
                              evidence->clades != NULL
                                  ? " None of them holds another. A clade's total moved, which "
                                    "need not hold of each member."
                                  : "")
               : json_sprintf("None of the %zu %s could be shown to have %s, at a false discovery "
                              "rate of %g.",
                              evidence->num_taxa, noun, evidence->claim.phrase, fdr);
}

bool txs_select_result_write(txs_output *output, txs_select_state *state, txs_select_view view,
                             txs_control control, GError **error)
{
    g_autoptr(writing) work = g_rc_box_new0(writing);
    const txs_evidence *evidence = work->evidence = g_steal_pointer(&state->evidence);
    if (!txs_lists_init(&work->lists, evidence, view.fdr, control, error)) {
        return false;
    }
    work->with_mirrors = view.mirrors;
    work->members = evidence->clades != NULL ? txs_clades_members(evidence->clades) : NULL;
    work->margin_factors = g_new(double, evidence->num_times);
    for (size_t t = 0; t < evidence->num_times; t++) {
        work->margin_factors[t] = txs_margin_factor(evidence, t, view.confidence);
    }
    txs_output_set_list(output, (txs_long_list){"taxa", evidence->num_taxa, taxon_json,
                                                g_rc_box_acquire(work), writing_release, NULL});
    txs_output_set_list(output, (txs_long_list){"effects", evidence->num_taxa * evidence->num_times,
                                                effect_json, g_rc_box_acquire(work),
                                                writing_release, put_effect});
    g_autofree char *methods = txs_methods_finish(state->methods, view.fdr, view.confidence);
    json_object_update_new(output->result,
                           json_pack("{s:o, s:s, s:f, s:f}", "summary",
                                     summary_json(evidence, work->lists.num_selected, view.fdr),
                                     "methods", methods, "fdr", view.fdr, "confidence",
                                     view.confidence));
    return true;
}
