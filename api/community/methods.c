#include "api/community/methods.h"

#include "api/analysis/methods.h"

#include <math.h>

static void describe_depth(GString *text, const txs_community *community)
{
    const txs_evened *evened = &community->plan->evened;
    const txs_distance *distance = community->plan->space.distance;
    bool tree = evened->study->tree != NULL;
    if (evened->detection.depth > 0) {
        g_string_append_printf(text,
                               "Richness%s are those expected at %.0f reads, over all taxa. For "
                               "distances and permutation tests, samples were thinned to that "
                               "depth once. ",
                               tree ? ", Shannon and Faith's diversity" : " and Shannon diversity",
                               evened->detection.depth);
    } else {
        g_string_append_printf(text,
                               "As the depths were not known, a taxon%s counted as present above a "
                               "share of %.2g, and Shannon diversity takes all shares. ",
                               tree ? " or branch" : "", evened->detection.least_share);
    }
    if (tree) {
        g_string_append_printf(text,
                               "Faith's diversity%s the path to the tree's root; %.2g%% of the "
                               "reads had no tip. ",
                               distance->on_tree ? " and UniFrac include" : " includes",
                               100 * evened->share_without_tip);
    }
    if (distance->multiplies) {
        g_string_append_printf(text, "For log-ratios, %.2g was added to each share%s. ",
                               evened->smallest / 2,
                               evened->detection.depth > 0 ? ", which is half a read" : "");
    }
}

static void describe_arranging(GString *text, const txs_design *design, txs_arranging how)
{
    const txs_covariate *group = design->question->group;
    if (how == TXS_FLIPPED) {
        g_string_append_printf(text, "swapping the sides within each %s",
                               design->units.grouped ? group->name : "subject");
        return;
    }
    g_autofree char *blocks = txs_factor_words(design, TXS_FACTOR_BLOCK, TXS_FACTOR_BLOCK);
    g_string_append_printf(
        text, "permuting %s%s%s between the %s%s%s",
        design->units.grouped ? "whole groups (by " : "subjects",
        design->units.grouped ? group->name : "", design->units.grouped ? ")" : "",
        isfinite(design->form.period) ? "sequences" : "sides",
        blocks != NULL ? " within each block of " : "", blocks != NULL ? blocks : "");
}

/* Returns whether it was made. */
static bool describe_change_test(GString *text, const txs_community *community)
{
    const txs_change_test *test = &community->plan->change;
    g_string_append(text, "Each taxon's response shapes were combined by the Cauchy rule, and the "
                          "taxa by Simes' rule. ");
    if (test->references.count == 0) {
        g_string_append(text, "That is the community's p-value. ");
        return false;
    }
    g_string_append_printf(
        text,
        "The taxa's log abundances, weighted by prevalence, were also tested together%s, at "
        "each visit and over runs of visits, by ",
        test->within ? " (as differences between each subject's periods)"
        : community->plan->sides.before.treated->len > 0
            ? " (as changes from baseline, wherever most subjects had one)"
            : "");
    describe_arranging(text, community->design, test->references.each->how);
    g_string_append(text, test->references.count > 1
                              ? " and by flipping the signs of their residuals, with the larger "
                                "p-value kept. "
                              : ". ");
    if (txs_change_test_counts(test)) {
        g_string_append(text, "The community's p-value combines the two tests by Simes' rule, with "
                              "a weight of two thirds on the second. ");
    } else {
        g_string_append_printf(text,
                               "As that could give no p-value under %.2g, the community's is the "
                               "first alone. ",
                               test->references.least_p);
    }
    return true;
}

/* Returns whether any visit was tested. */
static bool describe_separation(GString *text, const txs_community *community)
{
    const txs_community_plan *plan = community->plan;
    bool used[2] = {false, false};
    bool dispersion = false;
    bool own_control = false;
    for (size_t v = 0; v < plan->visits->len; v++) {
        const txs_separation *own = &community->separations[v];
        if (!isnan(own->p)) {
            used[(size_t)own->arranging] = true;
            dispersion |= !isnan(own->dispersion_p);
            own_control |= g_array_index(plan->visits, txs_visit, v).own_control;
        }
    }
    if (!used[TXS_SHUFFLED] && !used[TXS_FLIPPED]) {
        return false;
    }
    g_string_append_printf(text, "At each visit, %s compared by PERMANOVA on the %s, ",
                           own_control ? "the samples and their baselines were" : "the sides were",
                           plan->space.distance->label);
    for (txs_arranging how = 0; how <= TXS_FLIPPED; how++) {
        if (used[how]) {
            g_string_append(text, how == TXS_FLIPPED && used[TXS_SHUFFLED] ? " or " : "");
            describe_arranging(text, community->design, how);
        }
    }
    g_string_append(text, ", with Benjamini and Hochberg's adjustment over the visits; this "
                          "describes the samples and shows no cause. ");
    g_string_append(text, dispersion ? "Dispersion, the mean distance within a side, was compared "
                                       "by permuting its jackknife pseudo-values. "
                                     : "");
    return true;
}

static void describe_permutations(GString *text, const txs_community *community)
{
    g_autofree char *columns =
        txs_factor_words(community->design, TXS_FACTOR_NUMBER, TXS_FACTOR_AGE);
    g_string_append_printf(text,
                           "Permutation tests were studentised, so that the sides' variances could "
                           "differ, and took %zu permutations, or all where there were fewer. ",
                           community->plan->permutations);
    if (columns != NULL) {
        g_string_append_printf(
            text,
            "Only the test of all taxa and PERMANOVA's adjusted p-values allowed "
            "for %s. ",
            columns);
    }
    if (txs_community_plan_is_cut(community->plan)) {
        g_string_append_printf(
            text, "Permutation tests and R² took at most %d samples a side, drawn at random. ",
            TXS_MOST_PER_SIDE);
    }
}

static void describe_outcomes(GString *text, const txs_community *community)
{
    static const char *const words[] = {[TXS_RICHNESS] = "richness",
                                        [TXS_SHANNON] = "Shannon diversity",
                                        [TXS_FROM_BASELINE] = "the distance from baseline",
                                        [TXS_LOAD] = "the log of the total load",
                                        [TXS_FAITH] = "Faith's diversity"};
    const char *tested[TXS_NUM_MEASURES];
    size_t count = 0;
    for (txs_measure m = 0; m < TXS_NUM_MEASURES; m++) {
        tested[count] = words[m];
        count += community->outcomes[m] != NULL && !isnan(community->outcomes[m]->overall->p);
    }
    for (size_t k = 0; k < count; k++) {
        g_string_append(text, k == 0 ? "We fitted and tested " : k + 1 < count ? ", " : " and ");
        g_string_append(text, tested[k]);
    }
    g_string_append(text, count > 0 ? " like a taxon, with no correction between them. " : "");
    const txs_evidence *distance = community->outcomes[TXS_FROM_BASELINE];
    const char *label = community->plan->space.distance->label;
    if (distance != NULL && community->distance_use != TXS_DISTANCE_MISSING) {
        g_string_append_printf(
            text, "The distance from baseline is the %s to each subject's first sample%s. ", label,
            isnan(distance->overall->p)
                ? ", and was only described"
                : "; as an arm may always have been more volatile, its p-values are at least that "
                  "for a change in the community or in the samples' mean distance to all others");
    }
    g_string_append_printf(text, "The ordination shows principal coordinates of the %s", label);
    if (community->ordination.num_landmarks < community->plan->evened.samples->len) {
        g_string_append_printf(text, ", with axes from %zu landmark samples",
                               community->ordination.num_landmarks);
    }
    g_string_append_c(text, '.');
}

char *txs_community_methods(const txs_community *community)
{
    /* Nothing is listed here, so no clade gives way to another. */
    txs_evidence taxa = *community->taxa;
    taxa.clades = NULL;
    g_autofree char *model = txs_methods_of(community->plan->analysis, &taxa);
    GString *text = g_string_new(model);
    describe_depth(text, community);
    bool permuted = !isnan(community->p) && describe_change_test(text, community);
    if (describe_separation(text, community) || permuted) {
        describe_permutations(text, community);
    }
    describe_outcomes(text, community);
    return g_string_free(text, FALSE);
}
