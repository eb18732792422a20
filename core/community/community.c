#include "core/community/community.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/community/outcome.h"
#include "core/select/multiplicity.h"

#include <math.h>

const char *const txs_measure_labels[] = {"Richness", "Shannon diversity", "Distance from baseline",
                                          "Total load"};

static double any_taxon_p(const txs_evidence *taxa)
{
    g_autofree double *p_values = txs_zeros(taxa->num_taxa);
    for (size_t j = 0; j < taxa->num_taxa; j++) {
        p_values[j] = taxa->overall[j].p;
    }
    return isnan(p_values[0]) ? NAN : txs_simes(p_values, taxa->num_taxa);
}

/* An outcome that too few samples have is left out, with the reason. */
static txs_evidence *try_outcome(const txs_community *community, txs_measure measure,
                                 const GPtrArray *adjusted, txs_control control, GPtrArray *notices,
                                 GError **error)
{
    txs_evidence *evidence =
        txs_outcome_evidence(community->analysis, measure, community->measures.values[measure],
                             adjusted, control, NULL, error);
    if (g_error_matches(*error, TXS_ERROR, TXS_ERROR_INVALID)) {
        txs_warn(notices, "outcome_untested", "%s could not be tested. %s",
                 txs_measure_labels[measure], (*error)->message);
        g_clear_error(error);
    }
    return evidence;
}

static void review_outcome(const txs_community *community, txs_measure measure,
                           const GPtrArray *adjusted, GPtrArray *notices)
{
    const txs_evidence *own = community->outcomes[measure];
    const txs_evidence *other = community->alternatives[measure];
    const char *label = txs_measure_labels[measure];
    if (measure == TXS_FROM_BASELINE && isnan(own->overall->p)) {
        txs_note(notices, "distance_untested",
                 "The distance from baseline grows in untreated subjects too. Without a "
                 "control arm it is described, not tested.");
    } else if (community->taxa->claim.causal && !own->claim.causal) {
        txs_warn(notices, "outcome_not_causal",
                 "%s cannot be put down to the intervention: it had changed before the "
                 "start, or its samples cannot tell the intervention from time.",
                 label);
    }
    if (other == NULL ||
        (own->overall->p <= TXS_OUTCOME_P) == (other->overall->p <= TXS_OUTCOME_P)) {
        return;
    }
    bool is_adjusted = adjusted->len > 0;
    const GPtrArray *columns = is_adjusted ? adjusted : community->alternative_columns;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t k = 0; k < columns->len; k++) {
        g_ptr_array_add(names, ((const txs_covariate *)columns->pdata[k])->name);
    }
    g_autofree char *list = txs_list_examples((const char *const *)names->pdata, names->len);
    double with = (is_adjusted ? own : other)->overall->p;
    g_autofree char *adjusted_test =
        isnan(with) ? g_strdup("no test") : g_strdup_printf("p = %.2g", with);
    txs_warn(notices, "adjustment_matters",
             "%s has %s when adjusted for %s, and p = %.2g when not. Where batches follow "
             "time, the study cannot tell them from the intervention.",
             label, adjusted_test, list, (is_adjusted ? other : own)->overall->p);
}

static bool test_outcomes(txs_community *community, txs_control control, GPtrArray *notices,
                          GError **error)
{
    const txs_study *study = community->analysis->design->study;
    g_autoptr(GPtrArray) adjusted =
        txs_adjusted_columns(study, community->analysis->options.prepare->adjust, error);
    community->alternative_columns =
        adjusted->len > 0 ? g_ptr_array_new() : txs_adjusted_columns(study, NULL, error);
    txs_control part = txs_control_part(control, 0.5 / TXS_NUM_MEASURES);
    for (txs_measure m = 0; m < (study->loads != NULL ? TXS_NUM_MEASURES : TXS_LOAD); m++) {
        community->outcomes[m] = try_outcome(community, m, adjusted, part, notices, error);
        if (community->outcomes[m] != NULL &&
            adjusted->len + community->alternative_columns->len > 0) {
            community->alternatives[m] =
                try_outcome(community, m, community->alternative_columns, part, NULL, error);
        }
        if (*error != NULL) {
            return false;
        }
        if (community->outcomes[m] != NULL) {
            review_outcome(community, m, adjusted, notices);
        }
    }
    return true;
}

static bool compose(txs_community *community, GError **error)
{
    const txs_design *design = community->analysis->design;
    const txs_prepare_options *options = community->analysis->options.prepare;
    const txs_study *study = design->study;
    size_t broader = options->rank != NULL
                         ? (size_t)txs_study_find_rank(study, options->rank, error)
                         : study->num_ranks;
    community->arms = txs_arms_of(design);
    for (size_t k = 0; k <= broader && *error == NULL; k++) {
        const char *rank = k == 0 ? options->rank : study->ranks[broader - k];
        g_autoptr(GError) unassigned = NULL;
        if (k == 0 || txs_study_find_rank(study, rank, &unassigned) >= 0) {
            txs_composition composition;
            txs_composition_init(&composition, design, options, &community->arms,
                                 community->measures.samples, rank, error);
            g_array_append_val(community->compositions, composition);
        }
    }
    return *error == NULL;
}

txs_community *txs_community_new(txs_analysis_options options, txs_control control,
                                 GPtrArray *notices, GError **error)
{
    g_autoptr(txs_community) community = g_new0(txs_community, 1);
    community->compositions = g_array_new(FALSE, FALSE, sizeof(txs_composition));
    g_array_set_clear_func(community->compositions, (GDestroyNotify)txs_composition_clear);
    txs_control third = txs_control_part(control, 1.0 / 3);
    options.mirrors = false;
    community->taxa = txs_select(options, third, notices, &community->analysis, error);
    if (community->taxa == NULL ||
        !txs_measures_init(&community->measures, community->analysis->design, options.prepare,
                           third, notices, error) ||
        !test_outcomes(community, third, notices, error) || !compose(community, error)) {
        return NULL;
    }
    community->p = any_taxon_p(community->taxa);
    return g_steal_pointer(&community);
}

void txs_community_free(txs_community *community)
{
    for (size_t m = 0; m < TXS_NUM_MEASURES; m++) {
        g_clear_pointer(&community->outcomes[m], txs_evidence_free);
        g_clear_pointer(&community->alternatives[m], txs_evidence_free);
    }
    g_clear_pointer(&community->alternative_columns, g_ptr_array_unref);
    g_array_unref(community->compositions);
    txs_arms_clear(&community->arms);
    txs_measures_clear(&community->measures);
    g_clear_pointer(&community->taxa, txs_evidence_free);
    g_clear_pointer(&community->analysis, txs_analysis_free);
    g_free(community);
}
