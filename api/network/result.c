#include "api/network/result.h"

#include "api/analysis/methods.h"
#include "api/analysis/training.h"

#include <math.h>

static json_t *link_json(const txs_recipe *recipe, const txs_link *link)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:s}", "source",
                     recipe->taxa[link->source], "target", recipe->taxa[link->target],
                     "source_label", recipe->labels[link->source], "target_label",
                     recipe->labels[link->target], "effect", txs_json_number(link->effect), "se",
                     txs_json_number(link->se), "chance", txs_json_number(link->chance), "p",
                     txs_json_number(link->p), "q", txs_json_number(link->q), "direction",
                     link->direction > 0 ? "up" : "down");
}

static void add_notices(const GArray *links, GPtrArray *notices)
{
    txs_warn(notices, "links_observed",
             "A link says that one taxon's abundance precedes another's change. That is a "
             "hypothesis: something unmeasured may move both.");
    size_t untested = 0;
    for (size_t k = 0; k < links->len; k++) {
        untested += isnan(g_array_index(links, txs_link, k).p) ? 1U : 0U;
    }
    if (untested > 0) {
        txs_warn(notices, "links_untested",
                 "%zu of %u pairs have no test, because the source cannot be told from the "
                 "days, the batches or other sources.",
                 untested, links->len);
    }
    if (links->len > TXS_MOST_LISTED_LINKS) {
        txs_warn(notices, "links_cut", "Of %u pairs, the likeliest %d are listed.", links->len,
                 TXS_MOST_LISTED_LINKS);
    }
}

json_t *txs_network_result(const txs_network *network, const GArray *links, GPtrArray *notices)
{
    const txs_link_support *support = network->support;
    const txs_recipe *recipe = support->design->recipe;
    json_t *taxa = json_array();
    for (size_t k = 0; k < support->num_linked; k++) {
        size_t j = g_array_index(support->taxa, size_t, k);
        json_array_append_new(
            taxa, json_pack("{s:s, s:s}", "taxon", recipe->taxa[j], "label", recipe->labels[j]));
    }
    json_t *rows = json_array();
    for (size_t k = 0; k < MIN(links->len, TXS_MOST_LISTED_LINKS); k++) {
        json_array_append_new(rows, link_json(recipe, &g_array_index(links, txs_link, k)));
    }
    add_notices(links, notices);
    const txs_intervals *intervals = &support->intervals;
    json_t *result = txs_result_new(support->design->study, recipe, notices);
    json_object_update_new(
        result, json_pack("{s:s, s:{s:o, s:o, s:o, s:f, s:o}, s:o, s:o, s:o}", "scale", "log",
                          "design", "units", txs_json_size(intervals->num_units), "intervals",
                          txs_json_size(intervals->count), "close_intervals",
                          txs_json_size(support->num_close), "half_life", M_LN2 / intervals->pace,
                          "factors", txs_json_size(network->background.num_factors - 1),
                          "num_pairs", txs_json_size(links->len), "taxa", taxa, "links", rows));
    return result;
}

char *txs_network_methods(const txs_network *network)
{
    const txs_link_support *support = network->support;
    const txs_design *design = support->design;
    g_autoptr(GString) prepared = g_string_new(NULL);
    txs_methods_add_preparation(prepared, design->recipe);
    g_autoptr(GString) adjusted = g_string_new(NULL);
    for (size_t k = 0; k < design->terms.factors->len; k++) {
        g_string_append_printf(adjusted, ", %s",
                               g_array_index(design->terms.factors, txs_factor, k).column->name);
    }
    return g_strdup_printf(
        "We analysed %zu pairs of consecutive visits of %zu subjects with taxashift %s. %sWe "
        "looked "
        "for links among %zu taxa, in a generalized Lotka-Volterra model of the absolute "
        "abundances "
        "of %u. Each taxon's change was regressed on its own abundance, the interventions, a level "
        "per subject, the error of the total load and the noise that taxa shared, and the other "
        "taxa entered through a spike-and-slab prior. Each link was then tested with the source as "
        "it was predicted before the change, allowing also for the time of sampling%s and the "
        "responses to the interventions, with errors widened by the spread between %s. "
        "%sA link's chance combined the model's evidence%s with that of the test, by weights "
        "fitted to simulated communities. ",
        support->intervals.count, design->num_members, TXS_VERSION, prepared->str,
        support->num_linked, support->taxa->len, adjusted->str, txs_units_noun(&design->units),
        network->background.delayed
            ? "Sources acted by their abundance at the earlier visit, which fitted better. "
            : "",
        txs_background_slowness(&network->background) > 0
            ? ", and that of a second regression for slow change under errors of measurement,"
            : "");
}

void txs_network_select(json_t *result, const char *methods, double fdr)
{
    const json_t *links = json_object_get(result, "links");
    size_t count = 0;
    for (size_t k = 0; k < json_array_size(links); k++) {
        json_t *link = json_array_get(links, k);
        const json_t *q = json_object_get(link, "q");
        bool selected = json_is_number(q) && json_number_value(q) <= fdr;
        json_object_set_new(link, "selected", json_boolean(selected));
        count += selected;
    }
    size_t pairs = txs_json_get_size(result, "num_pairs");
    json_t *summary =
        count > 0 ? json_sprintf("In %zu of %zu pairs, one taxon's abundance precedes the other's "
                                 "change, at a false discovery rate of %g.",
                                 count, pairs, fdr)
                  : json_sprintf("In none of %zu pairs could one taxon's abundance be shown to "
                                 "precede the other's change, at a false discovery rate of %g.",
                                 pairs, fdr);
    json_t *paragraph = json_sprintf(
        "%sLinks with a chance of at least %g were selected by a weighted "
        "Benjamini-Hochberg procedure at a false discovery rate of %g. A link shows that one "
        "taxon's abundance precedes another's change, not that it causes it.",
        methods, TXS_LEAST_LINK_CHANCE, fdr);
    json_object_update_new(
        result, json_pack("{s:f, s:o, s:o}", "fdr", fdr, "summary", summary, "methods", paragraph));
}
