#include "core/community/community.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/select/agreement.h"
#include "core/select/multiplicity.h"

#include <math.h>

static double any_taxon_p(const txs_evidence *taxa)
{
    g_autofree double *p_values = txs_zeros(taxa->num_taxa);
    for (size_t j = 0; j < taxa->num_taxa; j++) {
        p_values[j] = taxa->overall[j].p;
    }
    return isnan(p_values[0]) ? NAN : txs_simes(p_values, taxa->num_taxa);
}

/* NULL if the design cannot test it, with the reason in the notices. */
static txs_evidence *test_measure(const txs_design *design, const txs_measures *measures,
                                  txs_measure measure, txs_control control, GPtrArray *notices,
                                  GError **error)
{
    txs_evidence *evidence = txs_evidence_on(design, txs_measure_outcome(design, measures, measure),
                                             control, notices, error);
    if (evidence != NULL && !txs_measure_is_testable(design, measure)) {
        evidence->overall->p = NAN;
        evidence->claim.causal = false;
        for (size_t t = 0; t < evidence->num_times; t++) {
            evidence->effects[t].p = NAN;
        }
    }
    return evidence;
}

static void review_outcome(const txs_community *community, txs_measure measure,
                           const GPtrArray *adjusted, GPtrArray *notices)
{
    const txs_evidence *own = community->outcomes[measure];
    const txs_evidence *other = community->alternatives[measure];
    const char *label = txs_measure_kinds[measure].label;
    if (!txs_measure_is_testable(community->analysis->design, measure)) {
        txs_note(notices, "distance_untested",
                 "The distance from baseline grows in untreated subjects too. Without a "
                 "control arm it is described, not tested.");
    } else if (isnan(own->overall->p) && !isnan(community->taxa->overall->p)) {
        txs_warn(notices, "outcome_untested", "%s could not be tested, as too few samples have it.",
                 label);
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
    static const char *const none[] = {NULL};
    const txs_design *design = community->analysis->design;
    const txs_study *study = design->study;
    g_autoptr(GPtrArray) adjusted = txs_adjusted_columns(study, design->options.adjust, error);
    const char *const *other = adjusted->len > 0 ? none : NULL;
    community->alternative_columns = txs_adjusted_columns(study, other, error);
    g_autoptr(txs_design) alternative =
        adjusted->len + community->alternative_columns->len > 0
            ? txs_design_adjusted_for(design, other, txs_control_part(control, 0), error)
            : NULL;
    txs_control part = txs_control_part(control, 0.5 / TXS_NUM_MEASURES);
    for (txs_measure m = 0;
         m < (study->loads != NULL ? TXS_NUM_MEASURES : TXS_LOAD) && *error == NULL; m++) {
        community->outcomes[m] =
            test_measure(design, &community->measures, m, part, notices, error);
        if (community->outcomes[m] != NULL) {
            community->alternatives[m] =
                alternative != NULL
                    ? test_measure(alternative, &community->measures, m, part, NULL, error)
                    : NULL;
            review_outcome(community, m, adjusted, notices);
        }
    }
    return *error == NULL;
}

static bool average_baselines(txs_community *community, txs_control control, GError **error)
{
    const txs_design *design = community->analysis->design;
    g_auto(txs_sides) sides = {0};
    if (!txs_sides_init(&sides, design, community->analysis->outcome, TXS_TREATED, control,
                        error)) {
        return false;
    }
    const GArray *rows = sides.before.treated;
    for (txs_measure m = 0; m < TXS_NUM_MEASURES; m++) {
        double sum = 0;
        double count = 0;
        for (size_t k = 0; k < rows->len; k++) {
            double value =
                community->measures.values[m][design->rows[g_array_index(rows, size_t, k)].sample];
            sum += isnan(value) ? 0 : value;
            count += !isnan(value);
        }
        community->before[m] = count > 0 ? sum / count : NAN;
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
        const char *rank = k == 0 ? (txs_is_all_ranks(options->rank) ? NULL : options->rank)
                                  : study->ranks[broader - k];
        g_autoptr(GError) unassigned = NULL;
        if (k == 0 || txs_study_find_rank(study, rank, &unassigned) >= 0) {
            txs_composition composition;
            txs_composition_init(&composition, design, &community->arms,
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
        !txs_measures_init(&community->measures, community->analysis->design, third, notices,
                           error) ||
        !test_outcomes(community, third, notices, error) ||
        !average_baselines(community, txs_control_part(control, 0), error) ||
        !compose(community, error)) {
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
