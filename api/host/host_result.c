#include "api/host/host_result.h"

#include "api/analysis/outcome_result.h"
#include "api/analysis/scenario.h"
#include "api/host/host_methods.h"
#include "core/base/numeric.h"
#include "core/community/community.h"
#include "core/select/multiplicity.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    MOST_DESCRIBED = 5
};

typedef struct {
    txs_host_state *state;
    double fdr;
    double confidence;
    double *q_values;       /* [measurement], like the next */
    double *margin_factors; /* of its associations */
    size_t first_entry;     /* of those listed */
    GArray *pairs;          /* those listed */
} writing;

static void writing_clear(void *data)
{
    writing *work = data;
    txs_host_state_free(work->state);
    g_free(work->q_values);
    g_free(work->margin_factors);
    g_array_unref(work->pairs);
}

static void writing_release(void *work)
{
    g_rc_box_release_full(work, writing_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writing, writing_release)

static const txs_host_entry *entry_at(const writing *work, size_t place)
{
    return work->state->findings.entries->pdata[place];
}

/* With few measurements, the rate alone would pass a p-value of 0.2. */
static bool moved(const writing *work, size_t place)
{
    return work->q_values[place] <= work->fdr && entry_at(work, place)->p <= TXS_OUTCOME_P;
}

static void bound_folds(const json_t *effects)
{
    for (size_t t = 0; t < json_array_size(effects); t++) {
        json_t *row = json_array_get(effects, t);
        if (json_is_number(json_object_get(row, "fold_change"))) {
            txs_json_set_number(row, "fold_lower", exp2(txs_json_get_number(row, "lower")));
            txs_json_set_number(row, "fold_upper", exp2(txs_json_get_number(row, "upper")));
        }
    }
}

static json_t *outcome_json(const void *source, size_t index)
{
    static const char *const headlines[] = {"direction", "peak_time", "recovery_time"};
    const writing *work = source;
    size_t place = work->first_entry + index;
    const txs_host_entry *entry = entry_at(work, place);
    json_t *outcome = json_loads(entry->outcome, 0, NULL);
    bool selected = moved(work, place);
    for (size_t k = 0; !selected && k < G_N_ELEMENTS(headlines); k++) {
        json_object_set_new(outcome, headlines[k], json_null());
    }
    txs_outcome_bound(outcome, work->confidence);
    bound_folds(json_object_get(outcome, "effects"));
    json_t *related =
        entry->num_pairs > 0
            ? json_pack("{s:s, s:o, s:o, s:f}", "way", txs_relation_names[entry->relation],
                        "num_points", txs_json_size(entry->num_points), "num_units",
                        txs_json_size(entry->num_units), "degrees_of_freedom", entry->df)
            : NULL;
    bool described = selected && entry->sentences[0] != '\0';
    json_object_update_new(outcome,
                           json_pack("{s:o, s:b, s:s?, s:o?, s:o?}", "q",
                                     txs_json_number(work->q_values[place]), "selected", selected,
                                     "summary", described ? entry->sentences + 1 : NULL, "related",
                                     related, "notices", json_loads(entry->findings, 0, NULL)));
    return outcome;
}

static json_t *association_json(const void *source, size_t index)
{
    const writing *work = source;
    const txs_host_pair *pair = &g_array_index(work->pairs, txs_host_pair, index);
    size_t place = (size_t)pair->measurement;
    size_t taxon = (size_t)pair->taxon;
    double margin = work->margin_factors[place] * pair->se;
    return json_pack("{s:s, s:s, s:s, s:f, s:f, s:f, s:f, s:f, s:f, s:b}", "measurement",
                     entry_at(work, place)->name, "taxon", work->state->taxa[taxon], "label",
                     work->state->labels[taxon], "effect", pair->effect, "se", pair->se, "lower",
                     MAX(pair->effect - margin, -1), "upper", MIN(pair->effect + margin, 1), "p",
                     pair->p, "q", pair->q, "selected", pair->q <= work->fdr);
}

/* The entry with the weakest claim among those that moved or, without any, that were tested. */
static const txs_host_entry *find_claimant(const writing *work)
{
    const txs_host_entry *claimant = NULL;
    int best = 0;
    for (size_t k = 0; k < work->state->findings.entries->len; k++) {
        const txs_host_entry *entry = entry_at(work, k);
        int rank = isnan(entry->p) ? 0 : 1 + 2 * moved(work, k) + !entry->causal;
        claimant = rank > best ? entry : claimant;
        best = MAX(best, rank);
    }
    return claimant;
}

static void describe_outcomes(GString *summary, const writing *work, const char *phrase)
{
    size_t count = work->state->findings.entries->len;
    g_autofree double *ranks = txs_zeros(count);
    g_autoptr(GPtrArray) untested = g_ptr_array_new();
    size_t selected = 0;
    for (size_t k = 0; k < count; k++) {
        ranks[k] = moved(work, k) ? -entry_at(work, k)->p : -1;
        selected += moved(work, k);
        if (isnan(entry_at(work, k)->p)) {
            g_ptr_array_add(untested, entry_at(work, k)->name);
        }
    }
    size_t tested = count - untested->len;
    if (tested == 1) {
        const txs_host_entry *only = find_claimant(work);
        g_string_append_printf(summary, "%s %s%s (p = %.2g).", only->name,
                               selected > 0 ? "" : "could not be shown to have ", phrase, only->p);
    } else if (tested > 1) {
        g_string_append_printf(summary, selected > 0 ? "%zu of " : "None of the ", selected);
        g_string_append_printf(summary, "%zu measurements %s%s, at a false discovery rate of %g.",
                               tested, selected > 0 ? "" : "could be shown to have ", phrase,
                               work->fdr);
    }
    g_autofree size_t *order = txs_rank_from_largest(ranks, count);
    for (size_t k = 0; k < MIN(selected, MOST_DESCRIBED); k++) {
        g_string_append(summary, entry_at(work, order[k])->sentences);
    }
    if (untested->len > 0) {
        g_autofree char *names =
            txs_list_examples((const char *const *)untested->pdata, untested->len);
        g_string_append_printf(summary,
                               "%sThe effect on %s could not be tested; the notices say why.",
                               tested > 0 ? " " : "", names);
    }
}

/* Labels are neither high nor low, so the one that counts is named. */
static char *amount_words(const txs_host_entry *entry, const char *way)
{
    g_autoptr(json_t) outcome = json_loads(entry->outcome, 0, NULL);
    return entry->scale.kind == TXS_SHARE
               ? g_strdup_printf("a %s %s in %s", way, txs_json_get_text(outcome, "unit"),
                                 entry->name)
               : g_strdup_printf("%s %s", way, entry->name);
}

static void describe_associations(GString *summary, const writing *work, size_t num_pairs)
{
    const GArray *pairs = work->state->findings.pairs;
    size_t selected = 0;
    while (selected < pairs->len && g_array_index(pairs, txs_host_pair, selected).q <= work->fdr) {
        selected++;
    }
    if (selected == 0) {
        g_string_append_printf(
            summary,
            num_pairs > 0 ? " No taxon could be shown to go with a measurement beyond what "
                            "arm and visit explain, in %zu pairs."
                          : " No taxon could be related to a measurement.",
            num_pairs);
        return;
    }
    const txs_host_pair *best = &g_array_index(pairs, txs_host_pair, 0);
    const txs_host_entry *entry = entry_at(work, (size_t)best->measurement);
    g_autofree char *amount = amount_words(entry, best->effect > 0 ? "higher" : "lower");
    g_string_append_printf(
        summary,
        " In %zu of %zu pairs, a taxon goes with a measurement beyond what arm and visit explain, "
        "at a false discovery rate of %g%s %s subjects, more %s goes with %s (correlation %.2f, q "
        "= %.2g).",
        selected, num_pairs, work->fdr, selected > 1 ? ". The surest:" : ":",
        entry->relation == TXS_WITHIN_SUBJECTS ? "within" : "between",
        work->state->labels[(size_t)best->taxon], amount, best->effect, best->q);
}

static void set_headlines(json_t *result, const writing *work)
{
    const txs_host_entry *claimant = find_claimant(work);
    size_t num_pairs = 0;
    for (size_t k = 0; k < work->state->findings.entries->len; k++) {
        num_pairs += entry_at(work, k)->num_pairs;
    }
    g_autoptr(GString) summary = g_string_new(NULL);
    describe_outcomes(summary, work, claimant != NULL ? claimant->phrase : "");
    describe_associations(summary, work, num_pairs);
    g_autofree char *methods =
        txs_host_methods_finish(work->state->methods, work->fdr, work->confidence);
    json_t *claim =
        claimant != NULL
            ? txs_claim_json(&(txs_claim){.causal = claimant->causal, .phrase = claimant->phrase})
            : NULL;
    json_object_update_new(result, json_pack("{s:o?, s:s, s:s, s:f, s:f, s:o}", "claim", claim,
                                             "summary", summary->str, "methods", methods, "fdr",
                                             work->fdr, "confidence", work->confidence, "num_pairs",
                                             txs_json_size(num_pairs)));
}

static json_t *visit_json(const txs_host_state *state, size_t subject, double time)
{
    return json_pack("{s:s, s:s, s:f}", "subject", state->subjects[subject], "arm",
                     state->arms[subject], "time", time);
}

static json_t *series_json(const txs_host_state *state, const txs_host_entry *entry)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < state->num_visits; i++) {
        if (!isnan(entry->values[i])) {
            json_t *row = visit_json(state, state->visit_subjects[i], state->times[i]);
            txs_json_set_number(row, "since_start", state->since[i]);
            txs_json_set_number(row, "value", entry->values[i]);
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

static bool add_points(json_t *result, const txs_host_state *state, const txs_host_entry *entry,
                       size_t taxon, GError **error)
{
    g_autoptr(txs_adjusted_taxa) taxa = txs_adjusted_taxa_decode(
        state->adjusted[entry->relation], g_strv_length(state->subjects), error);
    if (taxa == NULL || taxa->num_rows != entry->num_adjusted || taxon >= taxa->num_taxa) {
        return txs_fail(error, TXS_ERROR_CORRUPT, "The stored result is damaged.");
    }
    g_autofree double *values = txs_association_points(taxa, entry->adjusted, entry->shift, taxon);
    json_t *rows = json_array();
    double products = 0;
    double squares = 0;
    for (size_t i = 0; i < taxa->num_rows; i++) {
        if (!isnan(entry->adjusted[i])) {
            json_t *row = visit_json(state, taxa->subjects[i], taxa->times[i]);
            txs_json_set_number(row, "taxon", values[i]);
            txs_json_set_number(row, "measurement", entry->adjusted[i]);
            json_array_append_new(rows, row);
            products += values[i] * entry->adjusted[i];
            squares += values[i] * values[i];
        }
    }
    json_object_set_new(result, "points", rows);
    txs_json_set_number(result, "slope", products / squares);
    return true;
}

static bool narrow(json_t *result, writing *work, txs_host_view view, GError **error)
{
    const txs_host_state *state = work->state;
    g_autofree char **names = g_new0(char *, state->findings.entries->len + 1);
    for (size_t k = 0; k < state->findings.entries->len; k++) {
        names[k] = entry_at(work, k)->name;
    }
    gssize place = txs_find_name((const char *const *)names, view.measurement);
    gssize taxon =
        view.taxon != NULL ? txs_find_name((const char *const *)state->taxa, view.taxon) : -1;
    if (place < 0 || (view.taxon != NULL && taxon < 0)) {
        const char *kind = place < 0 ? "measurement" : "taxon";
        g_autofree char *code = g_strconcat("unknown_", kind, NULL);
        return txs_add_fault(error, TXS_FIELD(kind), code, "This result has no %s \"%s\".", kind,
                             place < 0 ? view.measurement : view.taxon);
    }
    const txs_host_entry *entry = entry_at(work, (size_t)place);
    work->first_entry = (size_t)place;
    g_array_unref(work->pairs);
    work->pairs = g_array_new(FALSE, FALSE, sizeof(txs_host_pair));
    for (size_t k = 0; k < state->findings.pairs->len; k++) {
        const txs_host_pair *pair = &g_array_index(state->findings.pairs, txs_host_pair, k);
        g_array_append_vals(work->pairs, pair,
                            pair->measurement == (double)place &&
                                (taxon < 0 || pair->taxon == (double)taxon));
    }
    json_object_set_new(result, "series", series_json(state, entry));
    if (taxon >= 0 && entry->num_pairs == 0) {
        return txs_add_fault(error, TXS_FIELD("taxon"), "associations_untested",
                             "No taxon could be related to %s.", entry->name);
    }
    return taxon < 0 || add_points(result, state, entry, (size_t)taxon, error);
}

bool txs_host_result_write(txs_output *output, txs_host_state *state, txs_host_view view,
                           GError **error)
{
    size_t count = state->findings.entries->len;
    g_autoptr(writing) work = g_rc_box_new(writing);
    *work = (writing){.state = g_rc_box_acquire(state),
                      .fdr = view.fdr,
                      .confidence = view.confidence,
                      .q_values = txs_zeros(count),
                      .margin_factors = txs_zeros(count),
                      .pairs = g_array_ref(state->findings.pairs)};
    g_autofree double *p_values = txs_zeros(count);
    for (size_t k = 0; k < count; k++) {
        const txs_host_entry *entry = entry_at(work, k);
        p_values[k] = entry->p;
        work->margin_factors[k] =
            entry->num_pairs > 0 ? gsl_cdf_tdist_Qinv((1 - view.confidence) / 2, entry->df) : 0;
    }
    txs_q_values(p_values, count, work->q_values);
    set_headlines(output->result, work);
    if (view.measurement != NULL && !narrow(output->result, work, view, error)) {
        return false;
    }
    txs_output_set_list(output, (txs_long_list){"outcomes", view.measurement != NULL ? 1 : count,
                                                outcome_json, g_rc_box_acquire(work),
                                                writing_release, NULL});
    txs_output_set_list(output, (txs_long_list){"associations", work->pairs->len, association_json,
                                                g_rc_box_acquire(work), writing_release, NULL});
    return true;
}
