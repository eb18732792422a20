#include "api/host/host_methods.h"

#include "api/analysis/methods.h"
#include "core/community/community.h"
#include "core/host/thresholds.h"
#include "core/study/transform.h"

#include <math.h>

typedef bool entry_test(const txs_host_entry *entry, const void *wanted);

/* Appends `lead`, the names of the entries that pass, and `ending`, if any pass. */
static bool name_those(GString *text, const GPtrArray *entries, entry_test *passes,
                       const void *wanted, const char *lead, const char *ending)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t k = 0; k < entries->len; k++) {
        const txs_host_entry *entry = entries->pdata[k];
        if (passes(entry, wanted)) {
            g_ptr_array_add(names, entry->name);
        }
    }
    g_autofree char *list = txs_list_examples((const char *const *)names->pdata, names->len);
    if (names->len > 0) {
        g_string_append_printf(text, "%s%s%s", lead, list, ending);
    }
    return names->len > 0;
}

static bool is_logged(const txs_host_entry *entry, const void *with_zeros)
{
    return entry->scale.kind == TXS_LOG2 && (entry->scale.offset > 0) == *(const bool *)with_zeros;
}

static bool is_share(const txs_host_entry *entry, const void *unused G_GNUC_UNUSED)
{
    return entry->scale.kind == TXS_SHARE;
}

static bool has_other_model(const txs_host_entry *entry, const void *methods)
{
    return entry->methods[0] != '\0' && !g_str_equal(entry->methods, methods);
}

static bool has_relation(const txs_host_entry *entry, const void *relation)
{
    return entry->num_pairs > 0 && entry->relation == *(const txs_relation *)relation;
}

/* NULL if no measurement was fitted. */
static const char *commonest_model(const GPtrArray *entries)
{
    g_autoptr(json_t) counts = json_object();
    const char *commonest = NULL;
    for (size_t k = 0, most = 0; k < entries->len; k++) {
        const char *own = ((const txs_host_entry *)entries->pdata[k])->methods;
        size_t count = txs_json_get_size(counts, own) + (own[0] != '\0');
        json_object_set_new(counts, own, txs_json_size(count));
        commonest = count > most ? own : commonest;
        most = MAX(most, count);
    }
    return commonest;
}

static void describe_responses(GString *text, const txs_host_plan *plan, const GPtrArray *entries)
{
    const txs_design *design = plan->shared->design;
    g_string_append_printf(text, "We took %u host measurement%s from %zu visits of %zu subjects. ",
                           entries->len, entries->len > 1 ? "s" : "", txs_design_num_rows(design),
                           design->num_members);
    g_string_append(text, plan->measured.once
                              ? "Each subject's one value counted as from the end of the study. "
                              : "");
    name_those(text, entries, is_logged, &(bool){false}, "We took the log2 of ", ". ");
    name_those(text, entries, is_logged, &(bool){true},
               "After adding the smallest value above zero, we took the log2 of ", ". ");
    name_those(text, entries, is_share, NULL, "We coded ", " as 0 or 1. ");
    const char *model = commonest_model(entries);
    if (model != NULL) {
        g_string_append(text, model);
        name_those(text, entries, has_other_model, model, "For ",
                   ", the same rules gave another model from the visits with a value. ");
        g_string_append(text, design->times.count > 1
                                  ? "A bank of response shapes was tested, and their p-values were "
                                    "combined by the Cauchy rule. "
                                  : "");
    }
}

static void describe_associations(GString *text, const txs_host_plan *plan,
                                  const GPtrArray *entries)
{
    static const char *const ways[] = {
        [TXS_WITHIN_SUBJECTS] = " within subjects, by the sample nearest to each value. ",
        [TXS_BETWEEN_SAMPLES] = " between subjects, by the sample nearest to each value. ",
        [TXS_BETWEEN_SUBJECTS] =
            " between subjects, by the mean of each one's samples since the start. "};
    const txs_design *design = plan->analysis->design;
    bool related = false;
    for (txs_relation relation = 0; relation < TXS_NUM_RELATIONS; relation++) {
        related |= name_those(text, entries, has_relation, &relation, "Taxa were related to ",
                              ways[relation]);
    }
    bool shifted = false;
    for (size_t k = 0; k < entries->len; k++) {
        shifted |= ((const txs_host_entry *)entries->pdata[k])->shift != 0;
    }
    g_autofree char *columns = txs_factor_words(design, TXS_FACTOR_NUMBER, TXS_FACTOR_AGE);
    g_autofree char *blocks = txs_factor_words(design, TXS_FACTOR_BLOCK, TXS_FACTOR_BLOCK);
    const char *further[] = {txs_study_shows_depth(design->study) ? "the sequencing depth" : NULL,
                             design->recipe->num_encodings > 0 ? "the covariates" : NULL, blocks,
                             columns};
    if (!related) {
        return;
    }
    if (txs_floors_taxa(design)) {
        g_string_append_printf(
            text,
            "A taxon counted as at least half of the %gth percentile of its amounts above zero. ",
            100 * TXS_FLOOR_QUANTILE);
    }
    g_string_append(text,
                    "Taxa and measurements were adjusted for the regimen, the visit, the dose");
    for (size_t k = 0; k < G_N_ELEMENTS(further); k++) {
        g_string_append_printf(text, "%s%s", further[k] != NULL ? ", " : "",
                               further[k] != NULL ? further[k] : "");
    }
    g_string_append_printf(
        text,
        " and the time since a course's start and end, and what was left was winsorised at %g mean "
        "absolute deviations. An association is the correlation of these values%s. Its standard "
        "error was cluster-robust over %s, and moderated across the taxa. ",
        TXS_OUTLYING, shifted ? ", less the most common slope across taxa" : "",
        txs_units_noun(&design->units));
}

char *txs_host_methods(const txs_host_plan *plan, const GPtrArray *entries)
{
    GString *text = g_string_new(NULL);
    txs_methods_add_data(text, plan->analysis,
                         plan->analysis->design->options.planned != NULL ? plan->tested->len : 0,
                         false);
    describe_responses(text, plan, entries);
    describe_associations(text, plan, entries);
    return g_string_free(text, FALSE);
}

char *txs_host_methods_finish(const char *start, double fdr, double confidence)
{
    return g_strdup_printf(
        "%sThe Benjamini-Hochberg procedure held the false discovery rate at %g among the "
        "measurements, which also needed p <= %g, and again among all pairs of a measurement and a "
        "taxon. Intervals are %g%% confidence intervals.",
        start, fdr, TXS_OUTCOME_P, 100 * confidence);
}
