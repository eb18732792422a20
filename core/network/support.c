#include "core/network/support.h"

#include "core/base/numeric.h"
#include "core/design/sampling.h"

#include <math.h>

enum {
    FEWEST_UNITS = 4,
    FEWEST_TAXA = 5,
    FEWEST_VISITS = 6,
    FEWEST_INTERVALS = 80,
    FEWEST_CLOSE = 50,
    AMPLE_CLOSE = 200,
    FEWEST_SIGHTINGS = 10,
};

/* After this span, a twentieth of a deviation is left. */
static const double longest_close_span = 3;

bool txs_review_loads(const txs_study *study, GPtrArray *findings)
{
    bool absolute = txs_study_effective_scale(study) == TXS_SCALE_ABSOLUTE;
    if (!absolute) {
        txs_diagnose(findings, TXS_BLOCKS_SELECTION, TXS_FIELD("dataset"), "loads_needed",
                     "Links between taxa need total loads, as from qPCR, flow cytometry or a "
                     "spike-in. In shares, one taxon's rise is every other's fall, which "
                     "would pass for links. Import the study with its loads, or with the scale "
                     "absolute if its values are amounts already.");
    }
    return absolute;
}

static bool is_blocked(const txs_link_support *support)
{
    return txs_diagnostics_worst(support->findings, TXS_BLOCKS_SELECTION) != NULL;
}

static void review_counts(const txs_design *design, GPtrArray *findings)
{
    size_t units = txs_design_count_units(design, NULL);
    size_t intervals = txs_design_num_rows(design) - design->num_members;
    double visits = txs_median_visits(design->panel);
    if (visits < FEWEST_VISITS || intervals < FEWEST_INTERVALS) {
        txs_diagnose(findings, TXS_BLOCKS_SELECTION, TXS_NOWHERE, "too_few_samples",
                     "There are too few samples for links between taxa. They take %d visits "
                     "per subject, and %d pairs of consecutive visits in all. This study has "
                     "%g visits per subject, and %zu pairs.",
                     FEWEST_VISITS, FEWEST_INTERVALS, visits, intervals);
    }
    if (units < FEWEST_UNITS) {
        txs_diagnose(findings, TXS_BLOCKS_SELECTION, TXS_NOWHERE, "too_few_subjects",
                     "Links between taxa take %d independent %s, and this study has %zu.",
                     FEWEST_UNITS, txs_units_noun(&design->units), units);
    }
}

/* Sums each taxon's amounts, and counts the visits at which it was seen. */
static void tally(const txs_design *design, double *totals, double *sightings)
{
    for (size_t m = 0; m < design->num_members; m++) {
        for (size_t v = 0; v < design->members[m]->num_visits; v++) {
            for (size_t j = 0; j < design->recipe->num_taxa; j++) {
                double amount = txs_visit_amount(design, design->members[m], v, j);
                totals[j] += amount;
                sightings[j] += amount > 0;
            }
        }
    }
}

static bool choose_taxa(txs_link_support *support, txs_network_options options, GError **error)
{
    const txs_recipe *recipe = support->design->recipe;
    const char *const *planned = options.prepare->planned;
    GArray *taxa = support->taxa = planned != NULL ? txs_recipe_find_taxa(recipe, planned, error)
                                                   : g_array_new(FALSE, FALSE, sizeof(size_t));
    if (taxa == NULL) {
        return false;
    }
    size_t count = recipe->num_taxa;
    g_autofree double *totals = txs_zeros(count);
    g_autofree double *sightings = txs_zeros(count);
    tally(support->design, totals, sightings);
    for (size_t k = 0; k < taxa->len; k++) {
        size_t j = g_array_index(taxa, size_t, k);
        if (sightings[j] < FEWEST_SIGHTINGS) {
            txs_diagnose(support->findings, TXS_BLOCKS_SELECTION, TXS_FIELD("taxa"),
                         "taxon_too_rare", "%s is seen in %g samples, and a link takes %d.",
                         recipe->labels[j], sightings[j], FEWEST_SIGHTINGS);
        }
        sightings[j] = 0;
    }
    size_t asked = planned != NULL ? taxa->len : options.most_abundant;
    g_autofree size_t *order = txs_rank_from_largest(totals, count);
    for (size_t k = 0; k < count && taxa->len < MAX(asked, TXS_USUAL_LINKED_TAXA); k++) {
        g_array_append_vals(taxa, &order[k], sightings[order[k]] >= FEWEST_SIGHTINGS);
    }
    support->num_linked = MIN(asked, taxa->len);
    if (taxa->len < FEWEST_TAXA) {
        txs_diagnose(support->findings, TXS_BLOCKS_SELECTION, TXS_NOWHERE, "too_few_taxa",
                     "It takes %d taxa to tell links from the error of the loads, and only %u "
                     "are kept and seen in %d samples.",
                     FEWEST_TAXA, taxa->len, FEWEST_SIGHTINGS);
    }
    return true;
}

static void review_gaps(txs_link_support *support)
{
    const txs_intervals *intervals = &support->intervals;
    for (size_t k = 0; k < intervals->count; k++) {
        support->num_close += intervals->spans[k] <= longest_close_span;
    }
    if (support->num_close < FEWEST_CLOSE) {
        txs_diagnose(support->findings, TXS_BLOCKS_SELECTION, TXS_NOWHERE, "samples_too_distant",
                     "The samples are too far apart for links between taxa: by the next visit, "
                     "next to nothing is left of a taxon's own ups and downs. Only %zu of %zu "
                     "pairs of consecutive visits are close enough, and it takes %d.",
                     support->num_close, intervals->count, FEWEST_CLOSE);
    } else if (support->num_close < AMPLE_CLOSE) {
        txs_diagnose(support->findings, TXS_WARNING, TXS_NOWHERE, "few_close_samples",
                     "Only %zu pairs of consecutive visits are close enough to tell of links, "
                     "so most links will be missed.",
                     support->num_close);
    }
}

/* A selection may drop its time terms. Links always need them, so they are built afresh. */
static void find_intervals(txs_link_support *support, const char *const *adjust,
                           txs_control control, GError **error)
{
    const txs_design *design = support->design;
    g_autoptr(GError) checked_before = NULL;
    g_autoptr(GPtrArray) adjusted = txs_adjusted_columns(design->study, adjust, &checked_before);
    txs_terms terms = txs_terms_of((txs_terms_request){
        .source = {design->dosings, design->panel, &design->units, NULL}, .adjusted = adjusted});
    if (terms.width > TXS_MOST_TERMS) {
        txs_diagnose(support->findings, TXS_BLOCKS_SELECTION, TXS_FIELD("prepare"),
                     "too_many_terms",
                     "The model would have %zu terms, and the limit is %d. Name fewer "
                     "covariates, or fewer columns to adjust for.",
                     terms.width, TXS_MOST_TERMS);
    } else {
        support->intervals = txs_intervals_of(design, &terms, support->taxa, control, error);
        review_gaps(support);
    }
    txs_terms_clear(&terms);
}

txs_link_support *txs_link_support_new(txs_network_options options, txs_control control,
                                       GPtrArray *notices, GError **error)
{
    g_autoptr(txs_link_support) support = g_new0(txs_link_support, 1);
    support->findings = txs_diagnostics_new();
    if (!txs_review_loads(options.study, support->findings)) {
        return g_steal_pointer(&support);
    }
    support->question = txs_question_new();
    support->question.group = options.group;
    support->question.shift = false;
    txs_prepare_options prepare = *options.prepare;
    prepare.transform = TXS_TRANSFORM_ASINH;
    prepare.thin = false;
    support->design =
        txs_design_new(options.study, &prepare, &support->question, control, notices, error);
    if (support->design == NULL) {
        return NULL;
    }
    review_counts(support->design, support->findings);
    if (!is_blocked(support) && !choose_taxa(support, options, error)) {
        return NULL;
    }
    if (!txs_control_check(control, error)) {
        return NULL;
    }
    if (!is_blocked(support)) {
        find_intervals(support, prepare.adjust, control, error);
    }
    return *error == NULL ? g_steal_pointer(&support) : NULL;
}

void txs_link_support_free(txs_link_support *support)
{
    txs_intervals_clear(&support->intervals);
    g_clear_pointer(&support->taxa, g_array_unref);
    g_clear_pointer(&support->design, txs_design_free);
    txs_question_clear(&support->question);
    g_ptr_array_unref(support->findings);
    g_free(support);
}
