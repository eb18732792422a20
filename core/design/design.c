#include "core/design/design.h"

#include "core/base/diagnostic.h"
#include "core/base/numeric.h"
#include "core/design/review.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_TAXA_FOR_MODE = 20,
    CONTINUOUS_TIMES = 8,
    FORECAST_DRIFT_KNOTS = 30,
};

static const double period_slip = 0.25; /* of a course's length */

const char *const txs_reference_names[] = {"none", "typical_taxon", "total", NULL};

/* Finds the units and the courses, and returns the samples in use. */
static bool *find_courses(txs_design *design, const txs_prepare_options *options,
                          const txs_covariate *group)
{
    const txs_study *study = design->study;
    bool *used = txs_training_samples(study, options);
    design->units = txs_units_of(study, group, used);
    design->dosings = txs_dosings_new(study, &design->units, used);
    return used;
}

static txs_recipe *learn_screened_recipe(const txs_design *design, txs_prepare_options options,
                                         txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(GPtrArray) visits = g_ptr_array_new();
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        g_ptr_array_extend(visits, design->dosings[d].samples, NULL, NULL);
    }
    options.screened = visits;
    return txs_recipe_learn(design->study, &options, control, notices, error);
}

/* Leaves out the subjects who may or may not have been exposed. Returns the others. */
static bool *known_subjects(const txs_design *design, const bool *chosen, GPtrArray *notices)
{
    const txs_study *study = design->study;
    bool *known = g_new(bool, study->num_subjects);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t s = 0; s < study->num_subjects; s++) {
        bool unknown = false;
        for (size_t d = 0; d < study->num_interventions; d++) {
            unknown |= design->dosings[d].unknown[s];
        }
        known[s] = !unknown && (chosen == NULL || chosen[s]);
        if (unknown) {
            g_ptr_array_add(names, study->subjects[s]);
        }
    }
    txs_diagnose_names(notices, TXS_WARNING, "exposure_unknown", names,
                       "Subjects with no sample from when the others were exposed may or may not "
                       "have been, and were left out; a schedule would keep them");
    return known;
}

static void order_members(txs_design *design)
{
    const txs_panel *panel = design->panel;
    const txs_units *units = &design->units;
    size_t *firsts = design->first_members = g_new0(size_t, units->count + 2);
    for (size_t i = 0; i < panel->num_series; i++) {
        if (panel->series[i].num_visits > 1) {
            firsts[units->of_subject[panel->series[i].subject] + 2]++;
            design->num_members++;
        }
    }
    for (size_t u = 2; u < units->count + 2; u++) {
        firsts[u] += firsts[u - 1];
    }
    design->members = g_new(const txs_series *, design->num_members);
    for (size_t i = 0; i < panel->num_series; i++) {
        if (panel->series[i].num_visits > 1) {
            design->members[firsts[units->of_subject[panel->series[i].subject] + 1]++] =
                &panel->series[i];
        }
    }
    design->first_rows = g_new0(size_t, design->num_members + 1);
    for (size_t m = 0; m < design->num_members; m++) {
        design->first_rows[m + 1] = design->first_rows[m] + design->members[m]->num_visits;
    }
}

static void add_scenario(txs_design *design, const txs_scenario *scenario)
{
    size_t inputs = design->study->num_interventions;
    for (size_t d = 0; d < inputs; d++) {
        GArray *list = txs_scenario_courses(scenario, d, &design->dosings[d],
                                            design->recipe->inputs[d].rest, design->recipe->step);
        g_ptr_array_add(design->course_lists, list);
    }
    design->num_scenarios++;
}

static void find_scenario_courses(txs_design *design)
{
    size_t inputs = design->study->num_interventions;
    size_t given = design->question->scenarios->len;
    design->course_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t s = 0; s < given; s++) {
        add_scenario(design, txs_question_scenario(design->question, s));
    }
    for (size_t d = 0; given == 0 && d < inputs; d++) {
        g_auto(txs_question) own = txs_question_as_given(design->study, d);
        for (size_t s = d > 0; s < own.scenarios->len; s++) {
            add_scenario(design, txs_question_scenario(&own, s));
        }
    }
    design->courses = txs_courses_in_each(design->course_lists);
}

/* Writes one covariate's value into encoded columns, and says if the study has no such host. */
static void encode(txs_design *design, const txs_covariate *covariate, double value,
                   double *columns)
{
    const txs_encoding *encoding = design->recipe->encodings;
    while (strcmp(encoding->name, covariate->name) != 0) {
        encoding++;
    }
    const char *level = covariate->levels != NULL ? covariate->levels[(size_t)value] : NULL;
    if (!txs_encoding_write(encoding, value, level, columns)) {
        txs_diagnose(design->findings, TXS_BLOCKER, TXS_FIELD("prepare.subjects"),
                     "level_not_trained", "No training subject has %s = %s.", covariate->name,
                     level);
    }
    txs_range seen = {INFINITY, -INFINITY};
    for (size_t m = 0; m < design->num_members; m++) {
        double own = covariate->values[design->members[m]->subject];
        seen = (txs_range){fmin(seen.least, own), fmax(seen.most, own)};
    }
    if (level == NULL) {
        txs_review_range(design, covariate->name, value, seen);
    }
}

static double *own_covariates(size_t count)
{
    double *values = txs_zeros(count);
    for (size_t k = 0; k < count; k++) {
        values[k] = NAN;
    }
    return values;
}

static void encode_hosts(txs_design *design)
{
    const txs_question *question = design->question;
    size_t columns = design->recipe->num_columns;
    design->covariates = own_covariates(design->num_scenarios * columns);
    for (size_t s = 0; s < question->scenarios->len; s++) {
        const double *given = txs_question_scenario(question, s)->covariates;
        for (size_t c = 0; given != NULL && c < design->study->num_covariates; c++) {
            if (!isnan(given[c])) {
                encode(design, &design->study->covariates[c], given[c],
                       design->covariates + s * columns);
            }
        }
    }
    design->hosts = question->moderator != NULL ? own_covariates(2 * columns) : NULL;
    for (size_t side = 0; design->hosts != NULL && side < 2; side++) {
        encode(design, question->moderator, question->moderator_values[side],
               design->hosts + side * columns);
    }
}

/* Sets `asked`, and returns the covariate columns that the comparisons differ in. */
static bool *find_differences(txs_design *design)
{
    size_t columns = design->recipe->num_columns;
    bool *hosts = g_new0(bool, columns + 1);
    design->asked = g_new0(bool, design->study->num_interventions + 1);
    for (size_t s = 0; s < design->num_scenarios; s++) {
        size_t against = txs_design_against(design, s);
        bool other_host = false;
        for (size_t c = 0; c < columns; c++) {
            double own = design->covariates[s * columns + c];
            double other = design->covariates[against * columns + c];
            bool differs = own != other && !(isnan(own) && isnan(other));
            hosts[c] |= differs || (design->hosts != NULL && !isnan(design->hosts[c]));
            other_host |= differs;
        }
        design->compares_hosts |= other_host;
        for (size_t d = 0; d < design->study->num_interventions; d++) {
            txs_courses own = txs_design_courses(design, s)[d];
            design->asked[d] |= !txs_courses_equal(own, txs_design_courses(design, against)[d]) ||
                                (other_host && own.count > 0);
        }
    }
    return hosts;
}

static void find_exposed(txs_design *design)
{
    size_t columns = design->recipe->num_columns;
    design->exposed = g_new0(bool, design->num_members + 1);
    design->usual_host = txs_zeros(columns);
    double count = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        for (size_t d = 0; d < design->study->num_interventions; d++) {
            design->exposed[m] |=
                design->asked[d] && txs_design_exposes(design, d, design->members[m]);
        }
        count += design->exposed[m];
        for (size_t c = 0; design->exposed[m] && c < columns; c++) {
            design->usual_host[c] +=
                (design->members[m]->covariates[c] - design->usual_host[c]) / count;
        }
    }
}

/* Whether, at a visit after the course, everyone had gone on to an intervention that is not asked
 * about, as in a crossover's second period. What is left of the first is then not seen by itself.
 */
static bool is_overlaid(const txs_design *design, const txs_dosing *dosing, size_t visit)
{
    const txs_study *study = design->study;
    const GArray *samples = dosing->samples->pdata[visit];
    bool overlaid = dosing->visits.at[visit] > txs_courses_in(dosing->usual).items->end;
    for (size_t k = 0; k < samples->len && overlaid; k++) {
        size_t sample = g_array_index(samples, size_t, k);
        size_t subject = study->sample_subjects[sample];
        overlaid = false;
        for (size_t e = 0; e < study->num_interventions; e++) {
            txs_courses other = design->dosings[e].of_subject[subject];
            overlaid |= !design->asked[e] && !design->dosings[e].continuous &&
                        txs_courses_first_start(other) >
                            txs_courses_first_start(dosing->of_subject[subject]) &&
                        txs_courses_dose(other, study->sample_times[sample]) != 0;
        }
    }
    return overlaid;
}

/* The study's visits for each scenario's courses. Those that only longer or shorter courses reached
 * are left out of the study's own question. */
static txs_knots own_times(const txs_design *design)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree double *scratch = txs_zeros(design->terms.width);
    for (size_t k = 0; k < design->num_scenarios * design->study->num_interventions; k++) {
        size_t d = k % design->study->num_interventions;
        txs_courses courses = design->courses[k];
        const txs_dosing *dosing = &design->dosings[d];
        const txs_curve *curve = &design->terms.curves[d];
        size_t count = dosing->continuous ? CONTINUOUS_TIMES : dosing->visits.count;
        for (size_t v = 0; design->asked[d] && courses.count > 0 && v < count; v++) {
            if (!dosing->continuous && is_overlaid(design, dosing, v)) {
                continue;
            }
            double since =
                dosing->continuous ? (double)(v + 1) * design->recipe->step : dosing->visits.at[v];
            double time = txs_elapsed(-courses.items[0].start, since);
            if (txs_curve_add(curve, txs_courses_in(dosing->usual), INFINITY, since, 0, scratch) ||
                txs_terms_add_response(&design->terms, d, design->courses + k - d,
                                       design->usual_host, time, 0, scratch)) {
                g_array_append_val(times, time);
            }
        }
    }
    return txs_knots_take(times);
}

/* Whether everyone got the intervention, in a first period or after that had ended. */
static bool is_crossover(const txs_design *design, size_t d)
{
    const txs_dosing *dosing = &design->dosings[d];
    const txs_course *usual = txs_courses_in(dosing->usual).items;
    double earliest = INFINITY;
    for (size_t m = 0; m < design->num_members; m++) {
        earliest =
            MIN(earliest, txs_courses_first_start(dosing->of_subject[design->members[m]->subject]));
    }
    size_t first_period = 0;
    size_t later = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        double delay =
            txs_courses_first_start(dosing->of_subject[design->members[m]->subject]) - earliest;
        first_period += delay <= period_slip * usual->end;
        later += delay >= (1 - period_slip) * usual->end && isfinite(delay);
    }
    return first_period + later == design->num_members &&
           4 * MIN(first_period, later) >= design->num_members;
}

/* In a crossover the first period's subjects are the second's controls. So a question that covers
 * the course takes their whole follow-up with it. */
static double tested_until(const txs_design *design, double last_asked)
{
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        const txs_dosing *dosing = &design->dosings[d];
        if (design->asked[d] && last_asked >= txs_courses_in(dosing->usual).items->end &&
            is_crossover(design, d)) {
            return INFINITY;
        }
    }
    return last_asked;
}

static void choose_times(txs_design *design)
{
    const GArray *given = design->question->times;
    g_auto(txs_knots) own = own_times(design);
    g_auto(txs_knots) asked =
        given->len > 0 ? txs_knots_take(g_array_copy((GArray *)given)) : txs_knots_copy(&own);
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_vals(times, asked.at, (guint)asked.count);
    for (size_t k = 1; asked.count == 0 && k <= CONTINUOUS_TIMES; k++) {
        double time = (double)k * design->recipe->step;
        g_array_append_val(times, time);
    }
    g_auto(txs_knots) reported = txs_knots_take(g_array_copy(times));
    g_array_append_vals(
        times, own.at,
        (guint)txs_knots_below(&own, tested_until(design, reported.at[reported.count - 1])));
    design->times = txs_knots_take(times);
    design->num_reported = reported.count;
    design->reported = g_new(size_t, reported.count);
    for (size_t k = 0; k < reported.count; k++) {
        design->reported[k] = txs_knots_nearest(&design->times, reported.at[k]);
    }
}

/* All that follows from the panel. */
static bool complete(txs_design *design, const GPtrArray *adjusted, txs_control control,
                     GError **error)
{
    order_members(design);
    find_scenario_courses(design);
    encode_hosts(design);
    g_autofree bool *hosts = find_differences(design);
    if (!txs_control_check(control, error)) {
        return false;
    }
    design->terms = txs_terms_of(design->dosings, design->panel, &design->units, adjusted, hosts,
                                 design->question->own_curves);
    find_exposed(design);
    choose_times(design);
    txs_review_question(design);
    return txs_control_check(control, error) && txs_review_estimability(design, control, error);
}

static txs_design *design_for(const txs_study *study, const txs_question *question)
{
    txs_design *design = g_new(txs_design, 1);
    *design = (txs_design){.study = study, .question = question, .findings = txs_diagnostics_new()};
    return design;
}

txs_design *txs_design_new(const txs_study *study, const txs_prepare_options *options,
                           const txs_question *question, txs_control control, GPtrArray *notices,
                           GError **error)
{
    g_autoptr(txs_design) design = design_for(study, question);
    g_autofree bool *used = find_courses(design, options, question->group);
    g_autofree bool *known = known_subjects(design, options->subjects, notices);
    g_autoptr(GPtrArray) adjusted = txs_adjusted_columns(study, options->adjust, error);
    txs_prepare_options own = *options;
    own.subjects = known;
    if (*error != NULL || !txs_transform_resolve(study, &own.transform, error)) {
        return NULL;
    }
    design->collapsed = question->shift && txs_review_collapse(design, used, &own);
    txs_control third = txs_control_part(control, 1.0 / 3);
    design->recipe = learn_screened_recipe(design, own, third, notices, error);
    if (design->recipe != NULL) {
        design->panel =
            txs_training_panel(design->recipe, study, &own, false, third, notices, error);
    }
    if (design->panel == NULL || !complete(design, adjusted, third, error)) {
        return NULL;
    }
    bool has_mode = question->shift && !design->collapsed &&
                    txs_recipe_is_compositional(design->recipe) &&
                    design->recipe->num_taxa >= FEWEST_TAXA_FOR_MODE;
    design->reference = own.transform == TXS_TRANSFORM_SHARE_ASINH ? TXS_REFERENCE_TOTAL
                        : has_mode                                 ? TXS_REFERENCE_TYPICAL_TAXON
                                                                   : TXS_REFERENCE_NONE;
    return g_steal_pointer(&design);
}

static txs_knots drift_on_grid(const txs_panel *panel)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t v = 0; v < panel->series[i].num_visits; v++) {
            double step = (double)panel->series[i].steps[v];
            g_array_append_val(steps, step);
        }
    }
    return txs_knots_at_quantiles((double *)steps->data, steps->len, FORECAST_DRIFT_KNOTS);
}

txs_design *txs_design_for_forecasts(const txs_study *study, const txs_prepare_options *options,
                                     bool on_grid, txs_control control, GPtrArray *notices,
                                     GError **error)
{
    g_auto(txs_question) each = txs_question_new();
    g_autoptr(txs_design) design = design_for(study, &each);
    g_autoptr(GPtrArray) adjusted = g_ptr_array_new();
    g_free(find_courses(design, options, txs_study_group(study)));
    g_autofree bool *known = known_subjects(design, options->subjects, notices);
    txs_prepare_options own = *options;
    own.subjects = known;
    txs_control third = txs_control_part(control, 1.0 / 3);
    design->recipe = txs_recipe_learn(study, &own, third, notices, error);
    if (design->recipe != NULL) {
        design->panel =
            txs_training_panel(design->recipe, study, &own, on_grid, third, notices, error);
    }
    if (design->panel == NULL || !txs_review_grid(study, design->panel, notices, error) ||
        !complete(design, adjusted, third, error)) {
        return NULL;
    }
    design->drift_steps =
        on_grid && design->terms.drift.count > 0 ? drift_on_grid(design->panel) : (txs_knots){0};
    design->question = NULL;
    return g_steal_pointer(&design);
}

txs_recipe *txs_design_recipe(const txs_study *study, const txs_prepare_options *options,
                              txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_design) design = design_for(study, NULL);
    g_free(find_courses(design, options, NULL));
    return learn_screened_recipe(design, *options, control, notices, error);
}

void txs_design_free(txs_design *design)
{
    txs_dosings_free(design->dosings, design->study->num_interventions);
    txs_units_clear(&design->units);
    txs_terms_clear(&design->terms);
    txs_knots_clear(&design->times);
    txs_knots_clear(&design->drift_steps);
    g_clear_pointer(&design->recipe, txs_recipe_free);
    g_clear_pointer(&design->panel, txs_panel_free);
    g_clear_pointer(&design->course_lists, g_ptr_array_unref);
    g_ptr_array_unref(design->findings);
    void *arrays[] = {design->members,  design->first_rows, design->first_members,
                      design->courses,  design->covariates, design->hosts,
                      design->asked,    design->exposed,    design->usual_host,
                      design->reported, design->standings};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
    g_free(design);
}
