#include "core/design/guards.h"

#include "core/design/sides.h"

#include <math.h>
#include <string.h>

#define CHECK(name) static void name(txs_review *review, const void *evidence G_GNUC_UNUSED)
#define TOO_WIDE                                                                                   \
    "The model would have %zu terms, and the limit is %d. Take fewer covariates or columns to "    \
    "adjust for."

enum {
    FEW_EXPOSED_UNITS = 6
};

static char *asked_words(const txs_design *design)
{
    char *words = txs_design_words(design, SIZE_MAX);
    return words != NULL ? words : g_strdup("the intervention");
}

static const char *name_of(const txs_design *design, size_t d)
{
    return design->study->interventions[d].name;
}

static size_t count_exposed_units(const txs_design *design, size_t d)
{
    g_autofree bool *exposed = g_new0(bool, design->num_members + 1);
    for (size_t m = 0; m < design->num_members; m++) {
        exposed[m] = txs_design_exposes(design, d, design->members[m]);
    }
    return txs_design_count_units(design, exposed);
}

CHECK(check_rows)
{
    const txs_design *design = review->design;
    if (design->num_members == 0 || (txs_panel_num_rows(design->panel) == 0 &&
                                     memchr(design->exposed, true, design->num_members) == NULL)) {
        txs_review_report(review, "No subject has samples at two times, and none is from under an "
                                  "intervention. Check the subject and time columns.");
    }
}

CHECK(check_width)
{
    if (review->design->terms.width > TXS_MOST_TERMS) {
        txs_review_report(review, TOO_WIDE, review->design->terms.width, TXS_MOST_TERMS);
    }
}

bool txs_design_check_width(const txs_design *design, GError **error)
{
    return design->terms.width <= TXS_MOST_TERMS ||
           txs_add_fault(error, TXS_FIELD("prepare"), "too_many_terms", TOO_WIDE,
                         design->terms.width, TXS_MOST_TERMS);
}

/* Calls `check` for each value that the question gives a covariate. */
static void for_each_host(txs_review *review,
                          void (*check)(txs_review *, const txs_covariate *, double))
{
    const txs_question *question = review->design->question;
    const txs_study *study = review->design->study;
    for (size_t s = 0; s < question->scenarios->len; s++) {
        const double *given = txs_question_scenario(question, s)->covariates;
        for (size_t c = 0; given != NULL && c < study->num_covariates; c++) {
            if (!isnan(given[c])) {
                check(review, &study->covariates[c], given[c]);
            }
        }
    }
    for (size_t side = 0; question->moderator != NULL && side < 2; side++) {
        check(review, question->moderator, question->moderator_values[side]);
    }
}

static void check_level(txs_review *review, const txs_covariate *covariate, double value)
{
    bool trained = covariate->levels == NULL;
    for (size_t m = 0; m < review->design->num_members; m++) {
        trained |= covariate->values[review->design->members[m]->subject] == value;
    }
    if (!trained) {
        txs_review_report(review, "No training subject has %s = %s.", covariate->name,
                          covariate->levels[(size_t)value]);
    }
}

CHECK(check_levels)
{
    for_each_host(review, check_level);
}

/* The usual dose of a constant input is its rest, so the scenarios agree on it. */
static bool is_asked_in_vain(const txs_design *design, size_t d)
{
    const txs_input *input = &design->recipe->inputs[d];
    return input->min == input->max && (design->scope.prescribed & TXS_INTERVENTION(d)) != 0 &&
           isnan(txs_question_dose(design->question, d, input->rest));
}

CHECK(check_changes)
{
    const txs_design *design = review->design;
    size_t given = 0;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        given += design->dosings[d].list->len > 0;
    }
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        bool hidden = !design->form.estimable && given == 1 && design->terms.num_covariates == 0;
        if (design->asked[d] ? hidden || count_exposed_units(design, d) == 0
                             : is_asked_in_vain(design, d)) {
            txs_review_report(
                review,
                "No samples with and without %s can be compared, so its effect cannot "
                "be learned. That takes samples from before it, or subjects who did not get it.",
                name_of(design, d));
        }
    }
}

/* The effect could not be shared out between the intervention and its product with such a one. */
static bool repeats_intervention(const txs_design *design, const txs_encoding *encoding, size_t d)
{
    const double *first = NULL;
    bool varies_at_all = false;
    for (size_t m = 0; m < design->num_members; m++) {
        const double *own = design->members[m]->covariates + encoding->column;
        size_t size = encoding->width * sizeof(double);
        varies_at_all |= memcmp(own, design->members[0]->covariates + encoding->column, size) != 0;
        if (txs_design_exposes(design, d, design->members[m])) {
            first = first != NULL ? first : own;
            if (memcmp(first, own, size) != 0) {
                return false;
            }
        }
    }
    return varies_at_all;
}

CHECK(check_covariates)
{
    const txs_design *design = review->design;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        for (size_t e = 0; design->asked[d] && e < design->recipe->num_encodings; e++) {
            if (repeats_intervention(design, &design->recipe->encodings[e], d)) {
                txs_review_report(
                    review,
                    "All subjects who got %s have the same %s, so it repeats the "
                    "intervention and cannot say who responds. Take it out of the covariates.",
                    name_of(design, d), design->recipe->encodings[e].name);
            }
        }
    }
}

CHECK(check_separable)
{
    const txs_design *design = review->design;
    g_autofree char *names = asked_words(design);
    if (!design->form.estimable) {
        txs_review_report(
            review,
            "In this study %s always goes together with another intervention%s, so their "
            "effects cannot be told apart. Switch them together in the scenarios.",
            names, design->terms.num_covariates > 0 ? " or a covariate" : "");
    }
}

static void report_exposed(txs_review *review, size_t least, size_t most, const char *meaning)
{
    const txs_design *design = review->design;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        size_t units = design->asked[d] ? count_exposed_units(design, d) : 0;
        if (units >= least && units <= most) {
            txs_review_report(review, "Only %zu of the %s got %s. %s", units,
                              txs_units_noun(&design->units), name_of(design, d), meaning);
        }
    }
}

CHECK(check_quorum)
{
    report_exposed(review, 1, TXS_FEWEST_EXPOSED_UNITS - 1,
                   "Selecting taxa takes three; forecasts and what-ifs still work.");
}

CHECK(check_few)
{
    report_exposed(review, TXS_FEWEST_EXPOSED_UNITS, FEW_EXPOSED_UNITS - 1,
                   "Only large, consistent effects can be found, and an empty list is no evidence "
                   "of no effect.");
}

CHECK(check_moderator)
{
    const txs_design *design = review->design;
    if (design->question->moderator == NULL) {
        return;
    }
    g_autofree int *sides = txs_moderator_sides(design);
    g_autofree bool *marked = g_new0(bool, design->num_members + 1);
    size_t fewest = SIZE_MAX;
    for (int side = 0; side < 2; side++) {
        for (size_t m = 0; m < design->num_members; m++) {
            marked[m] = design->exposed[m] && sides[m] == side;
        }
        fewest = MIN(fewest, txs_design_count_units(design, marked));
    }
    if (fewest < TXS_FEWEST_EXPOSED_UNITS) {
        txs_review_report(review,
                          "A host factor needs at least %d exposed %s on either side of it, and %s "
                          "has %zu on one side.",
                          TXS_FEWEST_EXPOSED_UNITS, txs_units_noun(&design->units),
                          design->question->moderator->name, fewest);
    }
}

static void recommend_rivals(const txs_design *design, txs_diagnostic *finding)
{
    txs_interventions rivals =
        (design->scope.rivals | design->scope.crossed) & ~design->scope.prescribed;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        if ((rivals & TXS_INTERVENTION(d)) != 0) {
            txs_recommend(finding, "control",
                          g_variant_new_parsed("{%s: @a{sv} {}}", name_of(design, d)));
        }
    }
}

CHECK(check_time)
{
    const txs_design *design = review->design;
    if (design->form.timed ||
        memchr(design->asked, true, design->study->num_interventions) == NULL) {
        return;
    }
    bool has_controls = false;
    for (size_t m = 0; m < design->num_members; m++) {
        has_controls |= txs_design_is_untreated(design, design->members[m]->subject);
    }
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t t = 0; t < design->times.count; t++) {
        g_array_append_vals(times, &design->times.at[t], design->form.comparable[t]);
    }
    g_autofree char *names = asked_words(design);
    txs_diagnostic *finding = txs_review_report(
        review,
        "%s cannot be told from the passing of time: %s. The result says what changed during %s, "
        "not what it caused. A control arm or staggered starts would settle it.",
        names,
        times->len > 0 ? "only at some of its times are there subjects without it to compare with, "
                         "so ask for those alone to learn of a cause"
        : has_controls ? "too few of the subjects without it were sampled at the same times"
        : design->form.time_share > 0
            ? "nearly all subjects got it at the same time"
            : "no subjects go without an intervention while others get it",
        names);
    if (times->len > 0) {
        txs_recommend(finding, "times",
                      g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, times->data, times->len,
                                                sizeof(double)));
    }
    recommend_rivals(design, finding);
}

CHECK(check_host_drift)
{
    g_autofree char *names = asked_words(review->design);
    if (review->design->form.hosts_repeat) {
        txs_review_report(review,
                          "%s cannot be told from the passing of time: on one side of the host "
                          "factor, all subjects get it at once. The result says what changed, not "
                          "what it caused.",
                          names);
    }
}

CHECK(check_baseline)
{
    const txs_design *design = review->design;
    g_autofree char *names = asked_words(design);
    if (design->form.timed && design->form.levels == TXS_LEVELS_RANDOM &&
        !design->question->randomised) {
        txs_diagnostic *finding = txs_review_report(review,
                                                    "The arms cannot be compared by their changes "
                                                    "from a baseline, so they may have differed "
                                                    "before %s. The result says how they differ. "
                                                    "If the arms were drawn by lot, say so, and "
                                                    "it shows a cause.",
                                                    names);
        txs_recommend(finding, "randomised", g_variant_new_boolean(true));
    }
}

CHECK(check_lone)
{
    if (review->design->form.lone &&
        txs_diagnostics_worst(review->findings, TXS_BLOCKS_SELECTION) == NULL) {
        txs_review_report(review,
                          "The comparison rests on just one of the %s, and whatever is peculiar to "
                          "that one looks like an effect. The result shows no cause.",
                          txs_units_noun(&review->design->units));
    }
}

CHECK(check_order)
{
    const txs_design *design = review->design;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        gssize next = design->terms.transfers[d].successor;
        if (next >= 0 && design->asked[next] && !design->asked[d]) {
            const char *name = name_of(design, (size_t)next);
            txs_review_report(review,
                              "%s always comes at the same time after %s, so its effect cannot be "
                              "told apart from a late effect of that, or from recovery. The result "
                              "says what changed from the start of %s on.",
                              name, name_of(design, d), name);
        }
    }
}

char *txs_factor_words(const txs_design *design, txs_factor_kind first, txs_factor_kind last)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t k = 0; k < design->terms.factors->len; k++) {
        const txs_factor *factor = &g_array_index(design->terms.factors, txs_factor, k);
        if (factor->kind >= first && factor->kind <= last) {
            g_ptr_array_add(names, factor->column->name);
        }
    }
    return names->len > 0 ? txs_list_examples((const char *const *)names->pdata, names->len) : NULL;
}

void txs_recommend_no_adjustment(txs_diagnostic *finding)
{
    txs_recommend(finding, "prepare.adjust", g_variant_new_strv(NULL, 0));
}

CHECK(check_batches)
{
    g_autofree char *names = asked_words(review->design);
    g_autofree char *columns =
        txs_factor_words(review->design, TXS_FACTOR_NUMBER, TXS_FACTOR_BATCH);
    if (review->design->form.batch_repeats) {
        txs_recommend_no_adjustment(txs_review_report(
            review,
            "%s changes together with %s, so no difference can be put down to either, and nothing "
            "is selected. Without adjusting, the result shows both together.",
            columns, names));
    }
}

CHECK(check_adjusted)
{
    g_autofree char *columns =
        txs_factor_words(review->design, TXS_FACTOR_NUMBER, TXS_FACTOR_BATCH);
    if (columns != NULL && !review->design->form.batch_repeats) {
        txs_recommend_no_adjustment(
            txs_review_report(review, "Effects are adjusted for %s.", columns));
    }
}

CHECK(check_ages)
{
    g_autofree char *columns = txs_factor_words(review->design, TXS_FACTOR_AGE, TXS_FACTOR_AGE);
    if (review->design->form.age_repeats) {
        txs_review_report(review,
                          "The arms hardly overlap in %s, so an effect cannot be told from growing "
                          "older. The result says how they differ.",
                          columns);
    }
}

CHECK(check_carry_over)
{
    const txs_form *form = &review->design->form;
    g_autofree char *names = asked_words(review->design);
    if (form->carry_over != TXS_CARRY_OVER_ANY) {
        txs_review_report(review,
                          "The response to %s is taken to be over %s, since this design cannot "
                          "measure more. Where it lingers longer, its size comes out too small.",
                          names,
                          form->carry_over == TXS_CARRY_OVER_NONE ? "when the next period begins"
                                                                  : "after one further period");
    }
}

CHECK(check_proportion)
{
    const txs_design *design = review->design;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        const txs_transfer *transfer = &design->terms.transfers[d];
        const GArray *given = design->dosings[d].list;
        bool assumed = false;
        for (size_t s = 0; design->asked[d] && !transfer->continuous && s < design->num_scenarios;
             s++) {
            txs_courses asked = txs_design_courses(design, s)[d];
            for (size_t c = 0; c < asked.count && transfer->doses.count > 0; c++) {
                double dose = asked.items[c].dose;
                assumed |= transfer->doses.at[txs_knots_nearest(&transfer->doses, dose)] != dose;
            }
            for (size_t c = 0; c < given->len && asked.count > 0 && transfer->doses.count == 0;
                 c++) {
                assumed |= g_array_index(given, txs_course, c).dose != asked.items->dose;
            }
        }
        if (assumed) {
            txs_review_report(
                review, "The response to %s is taken to %s, since too few %s share the dose asked.",
                name_of(design, d),
                transfer->doses.count > 0 ? "be linear between the doses that were given"
                                          : "be in proportion to the dose",
                txs_units_noun(&design->units));
        }
    }
}

CHECK(check_pooled)
{
    const txs_design *design = review->design;
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        const txs_knots *doses = &design->dosings[d].pooled;
        txs_diagnostic *finding =
            doses->count > 0 && design->asked[d]
                ? txs_review_report(review,
                                    "No dose of %s was named, so its %zu doses are taken together. "
                                    "A taxon on the list need not respond to each of them.",
                                    name_of(design, d), doses->count)
                : NULL;
        for (size_t k = 0; k < doses->count; k++) {
            txs_recommend(finding, "treated",
                          g_variant_new_parsed("{%s: %d}", name_of(design, d), doses->at[k]));
        }
    }
}

CHECK(check_scope)
{
    const txs_design *design = review->design;
    g_autofree char *beside = txs_intervention_words(design->study, design->scope.background);
    if (design->scope.num_left_out > 0) {
        txs_review_report(review,
                          "%zu subject%s with other regimens had no part in this comparison.",
                          design->scope.num_left_out, design->scope.num_left_out > 1 ? "s" : "");
    }
    if (design->scope.background != 0) {
        txs_review_report(review, "All the treated also got %s, so the result holds beside that.",
                          beside);
    }
}

static void check_range(txs_review *review, const char *name, double value, txs_range seen)
{
    if (value < seen.least || value > seen.most) {
        txs_review_report(review, TXS_OUTSIDE_RANGE, name, value, seen.least, seen.most);
    }
}

static void check_value(txs_review *review, const txs_covariate *covariate, double value)
{
    if (covariate->levels == NULL) {
        check_range(review, covariate->name, value, txs_design_values(review->design, covariate));
    }
}

CHECK(check_ranges)
{
    const txs_design *design = review->design;
    for_each_host(review, check_value);
    for (size_t d = 0; design->beyond_doses && d < design->study->num_interventions; d++) {
        txs_range seen = txs_design_doses(design, d);
        for (size_t s = 0; s < design->num_scenarios; s++) {
            txs_courses own = txs_design_courses(design, s)[d];
            for (size_t c = 0; c < own.count; c++) {
                check_range(review, name_of(design, d), own.items[c].dose, seen);
            }
        }
    }
}

CHECK(check_collapse)
{
    const txs_design *design = review->design;
    txs_collapse collapse = design->collapse;
    if (collapse.happened) {
        bool shares = design->recipe->transform == TXS_TRANSFORM_SHARE_ASINH;
        txs_diagnostic *finding = txs_review_report(
            review,
            "At one visit, those %s %s show only %.0f%% as many taxa as %s, so the typical taxon "
            "is "
            "no reference. %s Total loads would show true amounts.",
            collapse.in_controls ? "without" : "who got", name_of(design, collapse.intervention),
            100 * collapse.share, collapse.in_controls ? "those with it" : "before or without it",
            shares ? "The result is about shares of the total: a taxon may gain share just because "
                     "others were lost."
                   : "Shares of the total suit such data better.");
        txs_recommend(shares ? NULL : finding, "prepare.transform",
                      g_variant_new_string("share_asinh"));
    }
}

static void report_times(txs_review *review, txs_estimability estimability, const char *why)
{
    const txs_design *design = review->design;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t k = 0; k < design->num_reported; k++) {
        bool stands = false;
        for (size_t s = 0; s < design->num_scenarios; s++) {
            stands |= txs_design_estimability(design, s, k) == estimability;
        }
        g_array_append_vals(times, &design->times.at[design->reported[k]], stands);
    }
    if (times->len > 0) {
        g_autofree char *words = txs_design_time_words(design, (double *)times->data, times->len);
        txs_review_report(review, "At %s: %s", words, why);
    }
}

CHECK(check_follow_up)
{
    report_times(review, TXS_EXTRAPOLATED,
                 "no subject was sampled then, after such a course. The estimate rests on the "
                 "model's form, not on data, and has no p-value.");
}

CHECK(check_lone_times)
{
    report_times(review, TXS_LONE,
                 "one side of the comparison has a single subject or group then, so the estimate "
                 "has no p-value.");
}

CHECK(check_unknown_times)
{
    const txs_design *design = review->design;
    gssize untried = -1;
    for (size_t s = 0; untried < 0 && s < design->num_scenarios; s++) {
        untried = txs_design_untried_dose(design, s, INFINITY);
    }
    if (untried >= 0) {
        txs_review_report(review,
                          "The study gave %s only in courses that last, so it cannot say what a "
                          "single dose does. There is no estimate after one.",
                          name_of(design, (size_t)untried));
    } else if (!design->form.batch_repeats) {
        report_times(review, TXS_UNKNOWN,
                     "the effect cannot be told from time or another intervention, as when no "
                     "control was sampled then. It has no estimate.");
    }
}

static const txs_guard design_guards[] = {
    {"no_training_rows", TXS_BLOCKER, "prepare", TXS_SHOWS_CAUSE, check_rows},
    {"too_many_terms", TXS_BLOCKER, "prepare", TXS_SHOWS_CAUSE, check_width},
    {"level_not_trained", TXS_BLOCKER, "prepare.subjects", TXS_SHOWS_CAUSE, check_levels},
    {"never_changes", TXS_BLOCKER, NULL, TXS_SHOWS_CAUSE, check_changes},
    {"covariate_repeats_intervention", TXS_BLOCKER, "prepare.covariates", TXS_SHOWS_CAUSE,
     check_covariates},
    {"interventions_confounded", TXS_BLOCKER, NULL, TXS_SHOWS_CAUSE, check_separable},
    {"few_exposed", TXS_BLOCKS_SELECTION, "treated", TXS_SHOWS_CAUSE, check_quorum},
    {"few_exposed", TXS_BLOCKS_SELECTION, "moderator", TXS_SHOWS_CAUSE, check_moderator},
    {"community_collapsed", TXS_WARNING, NULL, TXS_SHOWS_CAUSE, check_collapse},
    {"few_exposed", TXS_WARNING, "treated", TXS_SHOWS_CAUSE, check_few},
    {"confounded_with_time", TXS_WARNING, NULL, TXS_SHOWS_CHANGE, check_time},
    {"confounded_with_time", TXS_WARNING, NULL, TXS_SHOWS_CHANGE, check_host_drift},
    {"interventions_confounded", TXS_WARNING, NULL, TXS_SHOWS_CHANGE, check_order},
    {"batch_repeats_exposure", TXS_WARNING, "prepare.adjust", TXS_SHOWS_CHANGE, check_batches},
    {"no_baseline", TXS_WARNING, "randomised", TXS_SHOWS_DIFFERENCE, check_baseline},
    {"lone_unit", TXS_WARNING, NULL, TXS_SHOWS_DIFFERENCE, check_lone},
    {"age_repeats_exposure", TXS_WARNING, NULL, TXS_SHOWS_DIFFERENCE, check_ages},
    {"carry_over_assumed", TXS_WARNING, NULL, TXS_SHOWS_CAUSE, check_carry_over},
    {"proportion_assumed", TXS_WARNING, NULL, TXS_SHOWS_CAUSE, check_proportion},
    {"doses_pooled", TXS_WARNING, "treated", TXS_SHOWS_CAUSE, check_pooled},
    {"extrapolated", TXS_WARNING, NULL, TXS_SHOWS_CAUSE, check_ranges},
    {"beyond_follow_up", TXS_WARNING, NULL, TXS_SHOWS_CAUSE, check_follow_up},
    {"lone_unit", TXS_WARNING, NULL, TXS_SHOWS_CAUSE, check_lone_times},
    {"not_estimable", TXS_WARNING, NULL, TXS_SHOWS_CAUSE, check_unknown_times},
    {"adjusted", TXS_NOTE, "prepare.adjust", TXS_SHOWS_CAUSE, check_adjusted},
    {"arms_compared", TXS_NOTE, NULL, TXS_SHOWS_CAUSE, check_scope},
    {0},
};

txs_review txs_review_of(const txs_design *design)
{
    txs_review review = {.design = design, .findings = txs_diagnostics_new()};
    txs_review_run(&review, design_guards, NULL);
    return review;
}

void txs_review_clear(txs_review *review)
{
    g_clear_pointer(&review->findings, g_ptr_array_unref);
}

void txs_review_run(txs_review *review, const txs_guard *guards, const void *evidence)
{
    for (review->guard = guards; review->guard->code != NULL &&
                                 txs_diagnostics_worst(review->findings, TXS_BLOCKER) == NULL;
         review->guard++) {
        review->guard->check(review, evidence);
    }
}

txs_diagnostic *txs_review_report(txs_review *review, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const txs_guard *guard = review->guard;
    review->inference = MAX(review->inference, guard->leaves);
    return txs_diagnose(review->findings, guard->severity, TXS_FIELD(guard->field), guard->code,
                        "%s", message);
}
