#include "core/design/review.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/study/diversity.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

enum {
    FEW_EXPOSED_UNITS = 6,
    FEW_VISITS = 3,
    FEW_ROWS = 20,
};
static const double collapsed_share = 0.6;
static const double even_depth_quantile = 0.1;

static double richness(const txs_study *study, const uint32_t *columns, size_t sample, double depth)
{
    const txs_abundance *table = &study->abundance;
    g_autofree double *values = txs_zeros(table->starts[sample + 1] - table->starts[sample]);
    size_t count = 0;
    for (size_t i = table->starts[sample]; i < table->starts[sample + 1]; i++) {
        values[count] = table->values[i];
        count += txs_is_included(columns, table->taxa[i]);
    }
    double kept = study->scale == TXS_SCALE_COUNTS ? depth / txs_sum(values, count) : 1;
    return txs_expected_richness(values, count, kept);
}

static double mean_richness(const txs_study *study, const uint32_t *columns, const GArray *samples,
                            double depth)
{
    const size_t enough = 30;
    size_t every = samples->len / enough + 1;
    double sum = 0;
    double count = 0;
    for (size_t k = 0; k < samples->len; k += every) {
        count++;
        sum += richness(study, columns, g_array_index(samples, size_t, k), depth);
    }
    return count >= TXS_FEWEST_EXPOSED_UNITS ? sum / count : NAN;
}

/* With `usual`, only a prescription of the study's usual dose counts. */
static bool is_prescribed(const txs_question *question, size_t intervention, bool usual)
{
    for (size_t s = 0; s < question->scenarios->len; s++) {
        const GArray *list = txs_question_scenario(question, s)->prescriptions;
        for (size_t k = 0; k < list->len; k++) {
            const txs_prescription *own = &g_array_index(list, txs_prescription, k);
            if (own->intervention == intervention && (!usual || isnan(own->dose))) {
                return true;
            }
        }
    }
    return false;
}

static double even_depth(const txs_study *study, const uint32_t *columns, const bool *used)
{
    g_autofree double *depths = txs_zeros(study->num_samples);
    size_t count = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (used[i]) {
            depths[count++] = txs_included_depth(study, columns, i);
        }
    }
    return txs_quantile(depths, count, even_depth_quantile);
}

bool txs_review_collapse(txs_design *design, const bool *used, txs_prepare_options *options)
{
    txs_transform *transform = &options->transform;
    const txs_study *study = design->study;
    txs_scale scale = txs_study_effective_scale(study);
    if (scale != TXS_SCALE_COUNTS && scale != TXS_SCALE_RELATIVE) {
        return false;
    }
    g_autofree uint32_t *columns = txs_exclusion_columns(study, options);
    double depth = even_depth(study, columns, used);
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_dosing *dosing = &design->dosings[d];
        if (dosing->continuous || !is_prescribed(design->question, d, false)) {
            continue;
        }
        double fewest = INFINITY;
        for (size_t v = 0; v < dosing->visits.count; v++) {
            fewest = fmin(fewest, mean_richness(study, columns, dosing->samples->pdata[v], depth));
        }
        double share = fewest / mean_richness(study, columns,
                                              dosing->samples->pdata[dosing->visits.count], depth);
        if (share < collapsed_share) {
            *transform = *transform == TXS_TRANSFORM_SIZE_FACTOR_ASINH ? TXS_TRANSFORM_SHARE_ASINH
                                                                       : *transform;
            txs_diagnose(design->findings, TXS_WARNING, TXS_NOWHERE, "community_collapsed",
                         "At one visit, those who got %s show only %.0f%% as many taxa as before, "
                         "so the typical taxon is no reference. %s Total loads would show true "
                         "amounts.",
                         study->interventions[d].name, 100 * share,
                         *transform == TXS_TRANSFORM_SHARE_ASINH
                             ? "The result is about shares of the total: a taxon may gain share "
                               "just because others were lost."
                             : "The transform share_asinh suits such data better.");
            return true;
        }
    }
    return false;
}

void txs_review_range(txs_design *design, const char *name, double value, txs_range seen)
{
    if (value < seen.least || value > seen.most) {
        design->beyond_doses = true;
        txs_diagnose(design->findings, TXS_WARNING, TXS_NOWHERE, "extrapolated", TXS_OUTSIDE_RANGE,
                     name, value, seen.least, seen.most);
    }
}

static void report_dose_curves(txs_design *design, size_t d)
{
    const txs_knots *doses = &design->terms.curves[d].doses;
    if (doses->count == 0 || !design->asked[d]) {
        return;
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t k = 0; k < doses->count; k++) {
        g_ptr_array_add(words, g_strdup_printf("%g", doses->at[k]));
    }
    g_autofree char *list = txs_list_examples((const char *const *)words->pdata, words->len);
    txs_diagnose(
        design->findings, TXS_WARNING, TXS_NOWHERE, "doses_differ",
        "The response to %s does not seem to be in proportion to the dose, so the doses %s each "
        "have a curve of their own. A result holds for the dose asked: ask for the "
        "others too.",
        design->study->interventions[d].name, list);
}

static void report_sums(txs_design *design, size_t d)
{
    const txs_curve *curve = &design->terms.curves[d];
    if (curve->separate_repeats && design->asked[d]) {
        txs_diagnose(design->findings, TXS_WARNING, TXS_NOWHERE, "repeats_differ",
                     "Later courses of %s do not seem to act like the first, so they have a "
                     "curve of their own.",
                     design->study->interventions[d].name);
    }
    if (curve->paired && (design->asked[d] || design->asked[curve->partner])) {
        txs_diagnose(design->findings, TXS_WARNING, TXS_NOWHERE, "responses_do_not_add",
                     "The responses to %s and %s do not seem to add up, so the two together have a "
                     "curve of their own. A result holds for what was asked: ask for each "
                     "alone, and for both.",
                     design->study->interventions[d].name,
                     design->study->interventions[curve->partner].name);
    }
}

static void review_doses(txs_design *design, size_t d)
{
    const txs_dosing *dosing = &design->dosings[d];
    txs_range seen = {dosing->continuous ? INFINITY : 0, dosing->continuous ? -INFINITY : 0};
    for (size_t c = 0; c < dosing->list->len; c++) {
        double dose = g_array_index(dosing->list, txs_course, c).dose;
        seen = (txs_range){MIN(seen.least, dose), MAX(seen.most, dose)};
    }
    for (size_t s = 0; s < design->num_scenarios; s++) {
        txs_courses own = txs_design_courses(design, s)[d];
        for (size_t c = 0; c < own.count; c++) {
            txs_review_range(design, design->study->interventions[d].name, own.items[c].dose, seen);
        }
    }
}

/* Returns whether anyone was exposed. */
static bool review_exposed(txs_design *design, size_t d)
{
    const char *name = design->study->interventions[d].name;
    g_autofree bool *exposed = g_new0(bool, design->num_members + 1);
    for (size_t m = 0; m < design->num_members; m++) {
        exposed[m] = txs_design_exposes(design, d, design->members[m]);
    }
    size_t units = txs_design_count_units(design, exposed);
    bool enough = units >= TXS_FEWEST_EXPOSED_UNITS;
    if (units == 0) {
        txs_diagnose(design->findings, TXS_BLOCKER, TXS_NOWHERE, "never_changes",
                     "%s never changes between two samples of a subject, so its effect cannot be "
                     "learned. Each treated subject needs a sample before it and one after.",
                     name);
    } else if (units < FEW_EXPOSED_UNITS) {
        txs_diagnose(design->findings, enough ? TXS_WARNING : TXS_BLOCKS_SELECTION,
                     TXS_FIELD("treated"), "few_exposed", "%s changes in only %zu of the %s. %s",
                     name, units, txs_units_noun(&design->units),
                     enough
                         ? "Only large, consistent effects can be found, and an empty list is "
                           "no evidence of no effect."
                         : "Selecting taxa takes three; forecasts and counterfactuals still work.");
    }
    return units > 0;
}

/* The effect could not be shared out between the intervention and its product with such a one. */
static void review_covariate(txs_design *design, const txs_encoding *encoding, size_t d)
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
                return;
            }
        }
    }
    if (varies_at_all) {
        txs_diagnose(design->findings, TXS_BLOCKER, TXS_FIELD("prepare.covariates"),
                     "covariate_repeats_intervention",
                     "All subjects who got %s have the same %s, so it repeats the intervention and "
                     "cannot say who responds. Take it out of prepare.covariates.",
                     design->study->interventions[d].name, encoding->name);
    }
}

/* A number's sides are those of its mean among the exposed. */
static void review_moderator(txs_design *design)
{
    const txs_question *question = design->question;
    const double *values = question->moderator->values;
    double mean = 0;
    double count = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        double own = values[design->members[m]->subject];
        mean += design->exposed[m] && !isnan(own) ? (own - mean) / ++count : 0;
    }
    g_autofree bool *marked = g_new0(bool, design->num_members + 1);
    size_t fewest = SIZE_MAX;
    for (size_t side = 0; side < 2; side++) {
        for (size_t m = 0; m < design->num_members; m++) {
            double own = values[design->members[m]->subject];
            marked[m] = design->exposed[m] && (question->moderator->levels != NULL
                                                   ? own == question->moderator_values[side]
                                               : side == 0 ? own < mean
                                                           : own > mean);
        }
        fewest = MIN(fewest, txs_design_count_units(design, marked));
    }
    if (fewest < TXS_FEWEST_EXPOSED_UNITS) {
        txs_diagnose(design->findings, TXS_BLOCKS_SELECTION, TXS_FIELD("moderator"), "few_exposed",
                     "A host factor needs at least %d exposed %s on either side of it, and %s has "
                     "%zu on one side.",
                     TXS_FEWEST_EXPOSED_UNITS, txs_units_noun(&design->units),
                     question->moderator->name, fewest);
    }
}

static void review_order(txs_design *design, size_t d)
{
    const txs_intervention *all = design->study->interventions;
    gssize next = design->terms.curves[d].successor;
    if (next >= 0 && design->asked[next] && !design->asked[d]) {
        design->causal = false;
        txs_diagnose(
            design->findings, TXS_WARNING, TXS_NOWHERE, "interventions_confounded",
            "%s always comes at the same time after %s, so its effect cannot be told apart "
            "from a late effect of that, or from recovery. The result says what changed "
            "from the start of %s on.",
            all[next].name, all[d].name, all[next].name);
    }
}

void txs_review_question(txs_design *design)
{
    design->causal = true;
    if (design->num_members == 0) {
        txs_diagnose(design->findings, TXS_BLOCKER, TXS_FIELD("prepare"), "no_training_rows",
                     "No subject has samples at two times. The method learns from repeated "
                     "samples: check the subject and time columns.");
        return;
    }
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        review_order(design, d);
        /* The usual dose of a constant input is its rest, so the scenarios agree on it. */
        const txs_input *input = &design->recipe->inputs[d];
        bool constant = input->min == input->max && is_prescribed(design->question, d, true);
        bool given = (design->asked[d] || constant) && review_exposed(design, d);
        for (size_t e = 0; given && e < design->recipe->num_encodings; e++) {
            review_covariate(design, &design->recipe->encodings[e], d);
        }
        review_doses(design, d);
        report_dose_curves(design, d);
        report_sums(design, d);
    }
    if (design->question->moderator != NULL) {
        review_moderator(design);
    }
}

double txs_interpolated_share(const txs_panel *panel, double step)
{
    double steps = 0;
    double visited = 0;
    for (const txs_series *own = panel->series; own < panel->series + panel->num_series; own++) {
        for (size_t v = 0; v < own->num_visits; v++) {
            double gap = v > 0 ? txs_nearest_step(own->times[v], step) -
                                     txs_nearest_step(own->times[v - 1], step)
                               : 1;
            steps += gap;
            visited += gap > 0;
        }
    }
    return steps > 0 ? 1 - visited / steps : 0;
}

bool txs_review_grid(const txs_study *study, const txs_panel *panel, GPtrArray *notices,
                     GError **error)
{
    if (txs_panel_num_rows(panel) == 0) {
        g_autofree char *times =
            panel->step > 0 ? g_strdup_printf("steps of %g", panel->step) : g_strdup("times");
        return txs_add_fault(error, TXS_FIELD("prepare"), "no_training_rows",
                             "No subject has samples at two %s, so there is nothing to learn "
                             "from. The method needs repeated samples of the same subjects.",
                             times);
    }
    g_autoptr(GPtrArray) lone = g_ptr_array_new();
    for (size_t i = 0; i < panel->num_series; i++) {
        if (panel->series[i].num_visits == 1) {
            g_ptr_array_add(lone, study->subjects[panel->series[i].subject]);
        }
    }
    txs_diagnose_names(notices, TXS_NOTE, "single_sample_subjects", lone,
                       "Subjects with one visit only cannot train the model");
    double share = panel->step > 0 ? txs_interpolated_share(panel, panel->step) : 0;
    if (share > TXS_MOSTLY_INTERPOLATED) {
        txs_warn(notices, "mostly_interpolated",
                 "With a step of %g, %.0f%% of the steps have no sample, so a forecast's lags "
                 "are mostly filled in.",
                 panel->step, 100 * share);
    }
    return true;
}

double txs_median_visits(const txs_panel *panel)
{
    g_autofree double *visits = txs_zeros(panel->num_series);
    for (size_t i = 0; i < panel->num_series; i++) {
        visits[i] = (double)panel->series[i].num_visits;
    }
    return panel->num_series > 0 ? txs_quantile(visits, panel->num_series, 0.5) : 0;
}

void txs_review_sampling(const txs_design *design, GPtrArray *findings)
{
    size_t rows = txs_panel_num_rows(design->panel);
    double median = txs_median_visits(design->panel);
    double interpolated = txs_interpolated_share(design->panel, design->recipe->step);
    if (design->num_members == 1) {
        txs_diagnose(findings, TXS_WARNING, TXS_NOWHERE, "one_subject",
                     "Only one subject was sampled repeatedly. A model can describe and forecast "
                     "it, but nothing says whether another would respond alike.");
    }
    if (rows > 0 && median <= FEW_VISITS) {
        txs_diagnose(findings, TXS_WARNING, TXS_NOWHERE, "few_visits",
                     "The typical subject has only %g visits. That can show whether taxa changed, "
                     "but hardly when they began or recovered.",
                     median);
    } else if (rows > 0 && rows < FEW_ROWS) {
        txs_diagnose(findings, TXS_WARNING, TXS_NOWHERE, "few_rows",
                     "Only %zu visits can train the model, so only large effects can be found.",
                     rows);
    }
    if (interpolated > TXS_MOSTLY_INTERPOLATED) {
        txs_diagnose(findings, TXS_NOTE, TXS_NOWHERE, "mostly_interpolated",
                     "With a step of %g, %.0f%% of the steps have no sample. Selections and "
                     "counterfactuals use the real times, but not with the boosted learners.",
                     design->recipe->step, 100 * interpolated);
    }
}

size_t txs_count_controls(const txs_design *design, size_t intervention)
{
    const txs_dosing *dosing = &design->dosings[intervention];
    double earliest = INFINITY;
    for (size_t m = 0; m < design->num_members; m++) {
        earliest =
            MIN(earliest, txs_courses_first_start(dosing->of_subject[design->members[m]->subject]));
    }
    size_t controls = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        txs_courses own = dosing->of_subject[series->subject];
        double last = series->times[series->num_visits - 1];
        bool never = dosing->continuous ? own.count == 1 && own.items[0].dose == 0
                                        : txs_courses_begun(own, last) == 0;
        controls += never && last > earliest;
    }
    return controls;
}
