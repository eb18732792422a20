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

bool txs_change_test_counts(const txs_change_test *test)
{
    return test->references.least_p <= TXS_CHANGE_WEIGHT * TXS_OUTCOME_P;
}

/* Simes' rule with weights (Benjamini and Hochberg 1997). Whether the change test counts follows
 * from the design alone. */
static double overall_p(const txs_community *community)
{
    double taxa = community->taxa_p;
    double change = community->change_p;
    if (isnan(taxa) || !txs_change_test_counts(&community->plan->change)) {
        return taxa;
    }
    return MIN(MAX(taxa, change), MIN(change / TXS_CHANGE_WEIGHT, taxa / (1 - TXS_CHANGE_WEIGHT)));
}

static void raise_p_values(txs_evidence *evidence, double least)
{
    evidence->overall->p = evidence->overall->p >= least ? evidence->overall->p : least;
    for (txs_effect *own = evidence->effects; own < evidence->effects + evidence->num_times;
         own++) {
        own->p = isnan(own->p) || own->p >= least ? own->p : least;
    }
}

/* An arm that was always more volatile moves further from its baselines too. An effect must also
 * show as a shift of the community, or as a change in how far the samples lie from all others. */
static void rule_out_volatility(const txs_community *community, const txs_design *design,
                                txs_evidence *distance, txs_control control, GPtrArray *notices,
                                GError **error)
{
    static const txs_outcome_kind kind = {.name = "remoteness", .label = "Remoteness"};
    txs_outcome *outcome = txs_outcome_of_measure(&kind, txs_design_prepared(design),
                                                  community->ordination.remoteness);
    g_autoptr(txs_evidence) remoteness = txs_evidence_on(design, outcome, control, NULL, error);
    double signs[] = {community->p, remoteness != NULL ? remoteness->overall->p : NAN};
    double least = txs_simes(signs, G_N_ELEMENTS(signs));
    if (distance->overall->p <= TXS_OUTCOME_P && least > TXS_OUTCOME_P) {
        txs_note(notices, "volatility_differs",
                 "One side moved further from its first samples than the other. But the community "
                 "was not shown to shift or to spread out, so that side may always have been more "
                 "volatile. The p-values of the distance from baseline allow for that, and its "
                 "bounds do not.");
    }
    raise_p_values(distance, least);
}

static bool is_tested(const txs_community *community, txs_measure measure)
{
    return measure != TXS_FROM_BASELINE || community->distance_use == TXS_DISTANCE_TESTED;
}

/* NULL if the design cannot test it, with the reason in the notices. */
static txs_evidence *test_measure(const txs_community *community, const txs_design *design,
                                  txs_measure measure, txs_control control, GPtrArray *notices,
                                  GError **error)
{
    txs_outcome *outcome = txs_measure_outcome(design, &community->measures, measure);
    bool tested = is_tested(community, measure);
    txs_evidence *evidence =
        txs_evidence_on(design, outcome, control, tested ? notices : NULL, error);
    if (evidence != NULL && !tested) {
        txs_describe_distance(evidence, design, &community->plan->sides, &community->measures);
    } else if (evidence != NULL && measure == TXS_FROM_BASELINE && !isnan(evidence->overall->p)) {
        rule_out_volatility(community, design, evidence, txs_control_part(control, 0), notices,
                            error);
    }
    return evidence;
}

static void review_outcome(const txs_community *community, txs_measure measure,
                           const GPtrArray *adjusted, GPtrArray *notices)
{
    const txs_evidence *own = community->outcomes[measure];
    const txs_evidence *other = community->alternatives[measure];
    const char *label = community->measures.kinds[measure].label;
    if (isnan(own->overall->p) && !isnan(community->taxa->overall->p)) {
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
    const txs_design *design = community->design;
    const txs_study *study = design->study;
    g_autoptr(GPtrArray) adjusted = txs_adjusted_columns(study, design->options.adjust, error);
    const char *const *other = adjusted->len > 0 ? none : NULL;
    community->alternative_columns = txs_adjusted_columns(study, other, error);
    g_autoptr(txs_design) alternative =
        adjusted->len + community->alternative_columns->len > 0
            ? txs_design_adjusted_for(design, other, txs_control_part(control, 0), error)
            : NULL;
    community->distance_use =
        txs_distance_use_of(design, &community->plan->sides, &community->measures);
    txs_control part = txs_control_part(control, 0.5 / TXS_NUM_MEASURES);
    for (txs_measure m = 0; m < TXS_NUM_MEASURES && *error == NULL; m++) {
        community->outcomes[m] = txs_study_has_measure(study, m)
                                     ? test_measure(community, design, m, part, notices, error)
                                     : NULL;
        if (!is_tested(community, m)) {
            txs_note(notices, "distance_untested", "%s",
                     community->distance_use == TXS_DISTANCE_MISSING
                         ? "No treated subject has both a baseline and a later sample, so there is "
                           "no distance from baseline."
                         : "The distance from baseline grows in untreated subjects too. Without "
                           "controls who have a baseline and stay untreated, it is described, not "
                           "tested.");
        } else if (community->outcomes[m] != NULL) {
            community->alternatives[m] =
                alternative != NULL ? test_measure(community, alternative, m, part, NULL, error)
                                    : NULL;
            review_outcome(community, m, adjusted, notices);
        }
    }
    return *error == NULL;
}

static void average_baselines(txs_community *community, size_t side, const GArray *rows)
{
    const txs_design *design = community->design;
    for (txs_measure m = 0; m < TXS_NUM_MEASURES; m++) {
        double sum = 0;
        double count = 0;
        for (size_t k = 0; k < rows->len; k++) {
            double value =
                community->measures.values[m][design->rows[g_array_index(rows, size_t, k)].sample];
            sum += isnan(value) ? 0 : value;
            count += !isnan(value);
        }
        community->before[m][side] = count > 0 ? sum / count : NAN;
    }
}

static bool compose(txs_community *community, GError **error)
{
    const txs_design *design = community->design;
    const txs_prepare_options *options = &design->options;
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
                                 community->plan->evened.samples, rank, error);
            g_array_append_val(community->compositions, composition);
        }
    }
    return *error == NULL;
}

txs_community *txs_community_new(const txs_community_plan *plan, GBytes *const *outputs,
                                 txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_community) community = g_new0(txs_community, 1);
    community->plan = plan;
    community->design = plan->analysis->design;
    community->separations = g_new(txs_separation, plan->visits->len);
    community->compositions = g_array_new(FALSE, FALSE, sizeof(txs_composition));
    g_array_set_clear_func(community->compositions, (GDestroyNotify)txs_composition_clear);
    txs_control quarter = txs_control_part(control, 0.25);
    if (txs_community_read_tasks(plan, outputs, community->separations, &community->change_p,
                                 error)) {
        community->taxa = txs_evidence_new(plan->analysis, NULL, quarter, notices, error);
    }
    if (community->taxa == NULL) {
        return NULL;
    }
    community->taxa_p = any_taxon_p(community->taxa);
    community->p = overall_p(community);
    if (!txs_ordination_init(&community->ordination, plan->space, quarter, error) ||
        !txs_measures_init(&community->measures, community->design, plan->space, quarter, error) ||
        !test_outcomes(community, quarter, notices, error) || !compose(community, error)) {
        return NULL;
    }
    average_baselines(community, TXS_TREATED, plan->sides.before.treated);
    average_baselines(community, TXS_CONTROL, plan->sides.before.controls);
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
    txs_ordination_clear(&community->ordination);
    g_free(community->separations);
    g_free(community);
}
