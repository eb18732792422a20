#include "api/analysis/methods.h"

#include "core/base/diagnostic.h"
#include "core/select/thresholds.h"

#include <math.h>

const char *const txs_transform_words[] = {
    [TXS_TRANSFORM_SIZE_FACTOR_ASINH] =
        "divided by DESeq2's poscounts size factors and asinh-transformed",
    [TXS_TRANSFORM_SIZE_FACTOR] = "divided by DESeq2's poscounts size factors",
    [TXS_TRANSFORM_RELATIVE] = "taken as shares of the kept taxa",
    [TXS_TRANSFORM_CLR] = "taken as centred log-ratios, with a pseudocount of 0.5",
    [TXS_TRANSFORM_ASINH] = "asinh-transformed",
    [TXS_TRANSFORM_NONE] = "used as given",
    [TXS_TRANSFORM_SHARE_ASINH] =
        "taken as shares of the sample's total, scaled to the usual depth and asinh-transformed",
};

static void append_names(GString *text, const char *lead, const GPtrArray *names,
                         const char *ending)
{
    g_autofree char *list = txs_list_examples((const char *const *)names->pdata, names->len);
    if (names->len > 0) {
        g_string_append_printf(text, "%s%s%s", lead, list, ending);
    }
}

void txs_methods_add_preparation(GString *text, const txs_recipe *recipe)
{
    if (recipe->excluded_taxa[0] != NULL || recipe->excluded_samples[0] != NULL) {
        g_string_append_printf(text, "We left out %u taxa and %u samples by name. ",
                               g_strv_length(recipe->excluded_taxa),
                               g_strv_length(recipe->excluded_samples));
    }
    if (recipe->least_reads > 0) {
        g_string_append_printf(text, "Samples needed %.0f reads. ", recipe->least_reads);
    }
    if (recipe->thinned_depth > 0) {
        g_string_append_printf(text, "Deeper samples were thinned to %.0f reads. ",
                               recipe->thinned_depth);
    }
    if (recipe->parents != NULL) {
        g_string_append(text, "Taxa were also summed to each named clade of every rank. ");
    } else if (recipe->rank != NULL) {
        g_string_append_printf(text, "Taxa were summed to the rank %s. ", recipe->rank);
    }
}

void txs_methods_add_data(GString *text, const txs_analysis *analysis, size_t planned,
                          bool corrected)
{
    const txs_design *design = analysis->design;
    const txs_outcome *outcome = analysis->outcome;
    txs_recipe recipe = txs_detecting_recipe(outcome, design->recipe);
    g_string_append_printf(
        text,
        "We analysed %zu visits of %zu subjects with taxashift %s, which builds on mbtransfer "
        "(Sankaran and Jeganathan 2024). ",
        txs_design_num_rows(design), design->num_members, TXS_VERSION);
    if (design->scope.num_left_out > 0) {
        g_string_append_printf(text, "The %zu subjects with other regimens had no part in it. ",
                               design->scope.num_left_out);
    }
    txs_methods_add_preparation(text, &recipe);
    if (planned > 0) {
        g_string_append_printf(text, "We tested %zu taxa that were named beforehand. ", planned);
    } else {
        g_string_append_printf(
            text, "We modelled the %zu taxa that were %sseen in at least %g%% of the samples%s. ",
            recipe.num_taxa, design->options.planned != NULL ? "named, or " : "",
            100 * design->options.min_prevalence,
            recipe.num_candidates == 0 ? ""
            : corrected
                ? " or, with a correction for that screen, in half of the exposed at one visit"
                : " or in half of the exposed at one visit");
    }
    if (outcome->detection.least_share > 0) {
        g_string_append_printf(text, "A taxon counted as detected from a share of %.2g. ",
                               outcome->detection.least_share);
    }
    g_string_append_printf(text, "Abundances were %s%s. ",
                           design->study->loads != NULL ? "scaled to total loads and " : "",
                           outcome->kind->binary ? "reduced to whether the taxon was detected"
                                                 : txs_transform_words[recipe.transform]);
}

static void describe_data(GString *text, const txs_analysis *analysis, size_t planned)
{
    txs_methods_add_data(text, analysis, planned, true);
}

static bool has_one_visit(const txs_design *design)
{
    return design->num_occasions == 1 && design->num_members == txs_design_num_rows(design);
}

static void describe_responses(GString *text, const txs_design *design)
{
    g_autoptr(GPtrArray) coursed = g_ptr_array_new();
    g_autoptr(GPtrArray) continuous = g_ptr_array_new();
    g_autoptr(GPtrArray) several = g_ptr_array_new();
    g_autoptr(GPtrArray) covariates = g_ptr_array_new();
    for (size_t d = 0; d < design->recipe->num_interventions; d++) {
        const txs_transfer *transfer = &design->terms.transfers[d];
        if (design->dosings[d].list->len > 0 && (transfer->continuous || !has_one_visit(design))) {
            g_ptr_array_add(transfer->continuous ? continuous : coursed,
                            design->recipe->interventions[d]);
        }
        if (transfer->num_curves > 1) {
            g_ptr_array_add(several, design->recipe->interventions[d]);
        }
    }
    for (size_t e = 0; e < design->recipe->num_encodings; e++) {
        g_ptr_array_add(covariates, design->recipe->encodings[e].name);
    }
    append_names(text, "The response to ", coursed,
                 " was piecewise linear in the time since a course's start and end. ");
    append_names(text, "Each dose, later course or combination of ", several,
                 " that three units shared had a curve of its own. ");
    append_names(text, "The response to ", continuous,
                 " was linear in the present value and in fading means of the past. ");
    append_names(text, "Responses could depend on ", covariates, ". ");
}

/* The assumptions that the design had to make, in the words of its findings. */
static void describe_assumptions(GString *text, const txs_analysis *analysis)
{
    const GPtrArray *findings = analysis->review.findings;
    for (size_t k = 0; k < findings->len; k++) {
        const txs_diagnostic *finding = findings->pdata[k];
        if (g_str_has_suffix(finding->code, "_assumed")) {
            g_string_append_printf(text, "%s ", finding->message);
        }
    }
}

static void describe_factors(GString *text, const txs_curves *curves)
{
    bool of_taxa = curves->outcome->ids != NULL;
    const char *const words[] = {
        [TXS_FACTOR_NUMBER] = "We adjusted for ",
        [TXS_FACTOR_BATCH] =
            of_taxa ? "We adjusted by random effects, with a variance for each taxon, for "
                    : "We adjusted by random effects for ",
        [TXS_FACTOR_AGE] = "A smooth function allowed for ",
        [TXS_FACTOR_DAY] = NULL,
        [TXS_FACTOR_BLOCK] = "Each visit had a term for each block of "};
    for (txs_factor_kind kind = 0; kind < G_N_ELEMENTS(words); kind++) {
        g_autofree char *columns =
            words[kind] != NULL ? txs_factor_words(curves->design, kind, kind) : NULL;
        if (columns != NULL) {
            g_string_append_printf(text, "%s%s. ", words[kind], columns);
        }
    }
    bool lingers = false;
    for (size_t k = 0; k < curves->random->len; k++) {
        lingers |= g_array_index(curves->random, txs_random_fit, k).effect->source != NULL;
    }
    if (lingers) {
        g_string_append_printf(text,
                               "In the %s that another treatment moved (p < 0.1), it could "
                               "linger into the next period. ",
                               of_taxa ? "taxa" : "measurements");
    }
}

static void describe_model(GString *text, const txs_analysis *analysis)
{
    static const char *const levels[] = {[TXS_LEVELS_OF_SUBJECTS] =
                                             "a fixed level for each subject",
                                         [TXS_LEVELS_OF_UNITS] = "a fixed level for each group",
                                         [TXS_LEVELS_RANDOM] = "a random level for each subject"};
    const txs_design *design = analysis->design;
    bool of_taxa = analysis->outcome->ids != NULL;
    g_string_append_printf(
        text, "Each %s was fitted by generalised least squares, with %s and %s. ",
        of_taxa ? "taxon" : "measurement",
        has_one_visit(design) ? "one value for each subject" : levels[design->form.levels],
        has_one_visit(design) ? "no terms for time"
        : !design->form.timed ? "no terms for study time, which the design could not afford"
        : design->terms.host_columns->len > 0
            ? "terms for study time that may differ between the hosts compared"
        : design->terms.calendar.middles.count > 0 ? "a term for each visit"
                                                   : "a smooth drift that all subjects share");
    if (!of_taxa && design->num_members < txs_design_num_rows(design)) {
        g_string_append(text, "The correlation of a subject's noise could fade exponentially with "
                              "time. ");
    } else if (analysis->curves->covariance.noise.wander > 0) {
        g_string_append(text,
                        "The correlation of a subject's noise faded exponentially with time. ");
    }
    describe_responses(text, design);
    describe_assumptions(text, analysis);
    describe_factors(text, analysis->curves);
    if (analysis->remainder != NULL) {
        g_string_append_printf(
            text,
            "The %s were trained on the residuals' lags in both halves "
            "of %zu splits, and added its mean effect and the halves' variance. ",
            analysis->options.model->learner->title, analysis->splits.count);
    }
    g_string_append_printf(
        text,
        "Standard errors were cluster-robust (CR2, with Bell-McCaffrey degrees "
        "of freedom) over %zu %s%s%s%s. ",
        txs_design_count_units(design, NULL), txs_units_noun(&design->units),
        design->units.grouped ? " by " : "",
        design->units.grouped ? design->question->group->name : "",
        of_taxa ? ", and moderated towards the model's as far as the taxa bore that out"
        : design->units.grouped ? ""
                                : ", and moderated towards the model's");
}

static void describe_scenario(GString *text, const txs_design *design, size_t scenario)
{
    size_t named = 0;
    for (size_t d = 0; d < design->recipe->num_interventions; d++) {
        txs_courses own = txs_design_courses(design, scenario)[d];
        const txs_input *input = &design->recipe->inputs[d];
        if (own.count == 0 && (input->rest == 0 || !design->asked[d])) {
            continue;
        }
        g_string_append_printf(text, "%s%s", named++ > 0 ? " with " : "",
                               design->recipe->interventions[d]);
        if (input->continuous) {
            g_string_append_printf(text, " at %g", own.count > 0 ? own.items[0].dose : input->rest);
        }
        double start = isnan(design->start) ? 0 : design->start;
        g_autofree char *unit =
            isnan(design->start) ? g_strdup("time") : txs_time_noun(design->study);
        if (own.count > 1) {
            g_string_append_printf(text, " in %zu courses", own.count);
        } else if (own.count == 1 && own.items[0].end == own.items[0].start) {
            g_string_append_printf(text, " as a single dose at %s %g", unit,
                                   start + own.items[0].start);
        } else if (own.count == 1) {
            g_string_append_printf(
                text, isfinite(own.items[0].end) ? " from %s %g to %g" : " from %s %g on", unit,
                start + own.items[0].start, start + own.items[0].end);
        }
    }
    g_string_append(text, named > 0 ? "" : "no intervention");
}

static void describe_question(GString *text, const txs_design *design, const txs_evidence *evidence)
{
    g_string_append(text, "We compared ");
    describe_scenario(text, design, TXS_TREATED);
    g_string_append(text, " against ");
    describe_scenario(text, design, TXS_CONTROL);
    g_autofree char *last =
        txs_design_time_words(design, &evidence->times[evidence->num_times - 1].time, 1);
    g_autofree char *beside = txs_intervention_words(design->study, design->scope.background);
    g_string_append_printf(text, "%s%s, up to %s", design->scope.background != 0 ? ", beside " : "",
                           design->scope.background != 0 ? beside : "", last);
    const txs_covariate *moderator = design->question->moderator;
    const double *values = design->question->moderator_values;
    if (moderator != NULL && moderator->levels != NULL) {
        g_string_append_printf(text, ", and tested that effect where %s is %s less where it is %s",
                               moderator->name, moderator->levels[(size_t)values[1]],
                               moderator->levels[(size_t)values[0]]);
    } else if (moderator != NULL) {
        g_string_append_printf(text, ", and tested that effect where %s is %g less where it is %g",
                               moderator->name, values[1], values[0]);
    }
    g_string_append(text, evidence->claim.reference == TXS_REFERENCE_TYPICAL_TAXON
                              ? ". Effects were tested against the most common effect across taxa. "
                              : ". ");
    g_string_append(text,
                    evidence->claim.causal
                        ? ""
                        : "The design does not show that the intervention caused the changes. ");
}

char *txs_methods_of(const txs_analysis *analysis, const txs_evidence *evidence)
{
    GString *text = g_string_new(NULL);
    describe_data(text, analysis,
                  analysis->design->options.planned != NULL ? evidence->num_taxa : 0);
    describe_model(text, analysis);
    describe_question(text, analysis->design, evidence);
    g_string_append(text,
                    evidence->clades != NULL
                        ? "Only taxa and clades without overlap could be listed, while all counted "
                          "as tests (Focused BH; Katsevich, Sabatti and Bogomolov 2023). "
                        : "");
    g_string_append(text, evidence->own_scale
                              ? "For its overall p-value, each subject's taxon was also taken on a "
                                "scale of its own, and weighted by its mean count. "
                              : "");
    return g_string_free(text, FALSE);
}

char *txs_measurement_methods(const txs_analysis *analysis, const txs_evidence *evidence)
{
    GString *text = g_string_new(NULL);
    describe_model(text, analysis);
    describe_question(text, analysis->design, evidence);
    return g_string_free(text, FALSE);
}

char *txs_methods_finish(const char *start, double fdr, double confidence)
{
    return g_strdup_printf("%sA bank of response shapes was tested, their p-values were combined "
                           "by the Cauchy rule, and taxa were "
                           "selected by the Benjamini-Hochberg procedure at a false discovery rate "
                           "of %g; among those, each "
                           "time was judged adaptively (Storey), at %g to %g. Intervals are %g%% "
                           "confidence intervals.",
                           start, fdr, TXS_RATE_SHARE_PER_TIME * fdr, fdr, 100 * confidence);
}

char *txs_counterfactual_methods(const txs_analysis *analysis, size_t num_subjects,
                                 double confidence)
{
    GString *text = g_string_new(NULL);
    describe_data(text, analysis, 0);
    describe_model(text, analysis);
    g_string_append_printf(text,
                           "Each of %zu subjects was carried forward under each of %zu scenarios. "
                           "Bounds are %g%% confidence intervals for the mean, with no allowance "
                           "for the number of taxa or for how they were chosen.",
                           num_subjects, analysis->design->num_scenarios, 100 * confidence);
    return g_string_free(text, FALSE);
}
