#include "api/community/summary.h"

#include "api/analysis/outcome_result.h"

#include <math.h>

static const txs_visit *visit_at(const txs_community *community, size_t index)
{
    return &g_array_index(community->plan->visits, txs_visit, index);
}

static void describe_response(GString *summary, const txs_community *community)
{
    if (isnan(community->p)) {
        g_string_append(summary, "The community could not be tested; the notices say why.");
        return;
    }
    g_string_append_printf(summary,
                           community->p <= TXS_OUTCOME_P
                               ? "Taxa of the community %s (p = %.2g)."
                               : "The community's taxa could not be shown to have %s (p = %.2g).",
                           community->taxa->claim.phrase, community->p);
    if (community->p <= TXS_OUTCOME_P && community->taxa_p > TXS_OUTCOME_P) {
        g_string_append_printf(summary,
                               " That shows in the taxa together (p = %.2g), and in no single one "
                               "(p = %.2g).",
                               community->change_p, community->taxa_p);
    }
}

static bool is_follow_up(const txs_community *community, size_t visit)
{
    return !visit_at(community, visit)->baseline && !isnan(community->separations[visit].p);
}

/* The visit after the start with the least p, and then the largest R²; or -1. */
static gssize clearest_visit(const txs_community *community)
{
    const txs_separation *all = community->separations;
    gssize best = -1;
    for (size_t v = 0; v < community->plan->visits->len; v++) {
        bool clearer = best < 0 || all[v].p < all[best].p ||
                       (all[v].p == all[best].p && all[v].r2 > all[best].r2);
        best = is_follow_up(community, v) && clearer ? (gssize)v : best;
    }
    return best;
}

static void append_figures(GString *summary, const txs_separation *own)
{
    g_string_append_printf(summary, " (R² = %.2g, p = %.2g", own->r2, own->p);
    if (own->q != own->p) {
        g_string_append_printf(summary, "; allowing for the number of visits, q = %.2g", own->q);
    }
    g_string_append(summary, ").");
}

static void describe_follow_up(GString *summary, const txs_community *community, size_t clearest)
{
    const txs_visit *visit = visit_at(community, clearest);
    g_autoptr(GArray) apart = g_array_new(FALSE, FALSE, sizeof(double));
    size_t tested = 0;
    for (size_t v = 0; v < community->plan->visits->len; v++) {
        tested += is_follow_up(community, v);
        g_array_append_vals(apart, &visit_at(community, v)->time,
                            is_follow_up(community, v) &&
                                community->separations[v].q <= TXS_OUTCOME_P);
    }
    g_autofree char *best = txs_when_words(community->design, &visit->time, 1);
    const char *from = visit->own_control ? " from the same subjects' baselines" : "";
    g_auto(txs_side_words) sides = txs_side_words_of(community->design);
    g_string_append_printf(summary, " By the %s, the ", community->plan->space.distance->label);
    if (sides.named && !visit->own_control) {
        g_string_append_printf(summary, "samples %s and %s ", sides.treated, sides.control);
    } else {
        g_string_append(summary, visit->own_control ? "samples " : "treated and control samples ");
    }
    if (apart->len > 0) {
        g_autofree char *times =
            txs_when_words(community->design, (double *)(void *)apart->data, apart->len);
        g_string_append_printf(summary, "lay apart%s %s%s%s", from, times,
                               apart->len > 1 ? ", most clearly " : "", apart->len > 1 ? best : "");
    } else {
        g_string_append_printf(summary, "could not be shown to lie apart%s%s %s", from,
                               tested > 1 ? " at any visit; the clearest difference was" : "",
                               best);
    }
    append_figures(summary, &community->separations[clearest]);
}

/* What else could have set the sides apart at that visit. */
static void describe_doubts(GString *summary, const txs_design *design, const txs_separation *own)
{
    g_autofree char *columns = txs_factor_words(design, TXS_FACTOR_NUMBER, TXS_FACTOR_AGE);
    if (columns != NULL && isnan(own->adjusted_p)) {
        g_string_append_printf(summary, " That cannot be told from %s.", columns);
    } else if (columns != NULL) {
        g_string_append_printf(summary, " Allowing for %s, p = %.2g then.", columns,
                               own->adjusted_p);
    }
    if (own->dispersion_p <= TXS_OUTCOME_P) {
        g_auto(txs_side_words) sides = txs_side_words_of(design);
        g_string_append_printf(
            summary, " The %s%s were also %s spread out then (p = %.2g).",
            sides.named ? "samples " : "treated samples", sides.named ? sides.treated : "",
            own->spreads[TXS_TREATED] > own->spreads[TXS_CONTROL] ? "more" : "less",
            own->dispersion_p);
    }
}

/* A visit that is not listed for want of arrangements must not read as one without a difference. */
static void describe_limits(GString *summary, const txs_community *community)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    double least = 1;
    bool complete = true;
    for (size_t v = 0; v < community->plan->visits->len; v++) {
        const txs_separation *own = &community->separations[v];
        if (is_follow_up(community, v) && own->q > TXS_OUTCOME_P &&
            (own->least_p > TXS_OUTCOME_P || own->p < 1.5 * own->least_p)) {
            g_array_append_val(times, visit_at(community, v)->time);
            least = MIN(least, own->least_p);
            complete &= own->complete != 0;
        }
    }
    if (times->len > 0) {
        g_autofree char *words =
            txs_when_words(community->design, (double *)(void *)times->data, times->len);
        g_string_append_printf(
            summary, " There were too few %s to show a separation %s: no p could be under %.2g%s.",
            complete ? txs_units_noun(&community->design->units) : "permutations", words, least,
            least <= TXS_OUTCOME_P ? ", which is not enough among so many visits" : "");
    }
}

static void describe_separation(GString *summary, const txs_community *community)
{
    gssize clearest = clearest_visit(community);
    if (clearest < 0) {
        return;
    }
    describe_follow_up(summary, community, (size_t)clearest);
    if (community->separations[clearest].q <= TXS_OUTCOME_P) {
        describe_doubts(summary, community->design, &community->separations[clearest]);
    }
    describe_limits(summary, community);
    const txs_separation *before = NULL;
    for (size_t v = 0; visit_at(community, v)->baseline; v++) {
        before = &community->separations[v];
    }
    if (before != NULL && before->p <= TXS_OUTCOME_P) {
        g_string_append(summary, " The two sides already lay apart before the start");
        append_figures(summary, before);
    }
}

GString *txs_community_summary(const txs_community *community)
{
    GString *summary = g_string_new(NULL);
    describe_response(summary, community);
    describe_separation(summary, community);
    return summary;
}
