#include "core/design/design.h"

#include "core/base/numeric.h"
#include "core/design/alignment.h"
#include "core/design/collapse.h"
#include "core/design/form.h"
#include "core/design/sampling.h"
#include "core/design/times.h"

#include <math.h>
#include <string.h>

enum {
    FORECAST_DRIFT_KNOTS = 30
};

/* What is needed only while a design is made. */
typedef struct {
    txs_design *design;
    bool *eligible; /* [subject] */
    bool *used;     /* [sample] */
    txs_calendar calendar;
    const txs_covariate *blocks;
} making;

static void making_clear(making *work)
{
    g_clear_pointer(&work->design, txs_design_free);
    g_free(work->eligible);
    g_free(work->used);
    txs_calendar_clear(&work->calendar);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(making, making_clear)

static bool has_scenarios(const txs_design *design)
{
    return design->question->scenarios->len > 0;
}

/* Leaves out the subjects who may or may not have been exposed. */
static void drop_unknown(making *work, GPtrArray *notices)
{
    const txs_study *study = work->design->study;
    const bool *chosen = work->design->options.subjects;
    work->eligible = g_new(bool, study->num_subjects);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t s = 0; s < study->num_subjects; s++) {
        bool unknown = false;
        for (size_t d = 0; d < study->num_interventions; d++) {
            unknown |= work->design->dosings[d].unknown[s];
        }
        work->eligible[s] = !unknown && (chosen == NULL || chosen[s]);
        if (unknown) {
            g_ptr_array_add(names, study->subjects[s]);
        }
    }
    for (size_t i = 0; i < study->num_samples; i++) {
        work->used[i] &= work->eligible[study->sample_subjects[i]];
    }
    txs_diagnose_names(notices, TXS_WARNING, "exposure_unknown", names,
                       "Subjects with no sample from when the others were exposed may or may not "
                       "have been, and were left out; a schedule would keep them");
}

static void find_units(making *work)
{
    txs_design *design = work->design;
    txs_units_clear(&design->units);
    design->units = (has_scenarios(design) ? txs_units_of_all : txs_units_of)(
        design->study, work->blocks != NULL ? NULL : design->question->group, work->used);
}

static void find_calendar(making *work)
{
    txs_calendar_clear(&work->calendar);
    work->calendar = has_scenarios(work->design)
                         ? txs_study_calendar(work->design->study, work->used)
                         : (txs_calendar){0};
}

static void narrow_to_scope(making *work)
{
    txs_design *design = work->design;
    const txs_study *study = design->study;
    design->scope = txs_scope_of(study, design->question, design->dosings, &design->units,
                                 work->eligible, work->used);
    design->options.subjects = design->scope.subjects;
    for (size_t i = 0; i < study->num_samples; i++) {
        work->used[i] &= design->scope.subjects[study->sample_subjects[i]];
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        txs_dosing_keep(&design->dosings[d], study->num_subjects, design->scope.subjects);
    }
    if (design->scope.num_left_out > 0) {
        find_units(work);
        find_calendar(work);
    }
}

/* Finds the subjects in question, with their units, courses and visits. */
static making start_design(const txs_study *study, const txs_prepare_options *options,
                           const txs_question *question, GPtrArray *notices)
{
    txs_design *design = g_atomic_rc_box_new(txs_design);
    making work = {.design = design, .used = txs_training_samples(study, options)};
    *design = (txs_design){.study = study,
                           .question = question,
                           .dosings = txs_dosings_read(study, work.used),
                           .offered = options->subjects,
                           .options = *options,
                           .start = NAN};
    drop_unknown(&work, notices);
    find_units(&work);
    find_calendar(&work);
    if (txs_groups_are_blocks(study, design->dosings, &design->units, &work.calendar, work.used)) {
        work.blocks = question->group;
        find_units(&work);
    }
    narrow_to_scope(&work);
    txs_dosings_align(design->dosings, study, &work.calendar);
    for (size_t d = 0; d < study->num_interventions; d++) {
        txs_dosing *dosing = &design->dosings[d];
        double dose = txs_question_dose(question, d, dosing->rest);
        if (isnan(dose) && (design->scope.prescribed & TXS_INTERVENTION(d)) != 0) {
            txs_dosing_pool(dosing, &design->units);
        }
        txs_dosing_describe(dosing, study, &design->units, work.used, dose);
    }
    return work;
}

static txs_recipe *learn_screened_recipe(const txs_design *design, txs_control control,
                                         GPtrArray *notices, GError **error)
{
    g_autoptr(GPtrArray) visits = g_ptr_array_new();
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        if (!design->dosings[d].continuous &&
            (!has_scenarios(design) || (design->scope.prescribed & TXS_INTERVENTION(d)) != 0)) {
            g_ptr_array_extend(visits, design->dosings[d].samples, NULL, NULL);
            g_ptr_array_add(visits, design->dosings[d].baselines);
        }
    }
    txs_prepare_options options = design->options;
    options.screened = visits;
    options.unasked = has_scenarios(design) ? ~design->scope.prescribed : 0;
    return txs_recipe_learn(design->study, &options, control, notices, error);
}

static void order_members(txs_design *design)
{
    const txs_panel *panel = design->panel;
    const txs_units *units = &design->units;
    size_t fewest = has_scenarios(design) ? 1 : 2;
    size_t *firsts = design->first_members = g_new0(size_t, units->count + 2);
    for (size_t i = 0; i < panel->num_series; i++) {
        if (panel->series[i].num_visits >= fewest) {
            firsts[units->of_subject[panel->series[i].subject] + 2]++;
            design->num_members++;
        }
    }
    for (size_t u = 2; u < units->count + 2; u++) {
        firsts[u] += firsts[u - 1];
    }
    design->members = g_new(const txs_series *, design->num_members);
    for (size_t i = 0; i < panel->num_series; i++) {
        if (panel->series[i].num_visits >= fewest) {
            design->members[firsts[units->of_subject[panel->series[i].subject] + 1]++] =
                &panel->series[i];
        }
    }
    design->first_rows = g_new0(size_t, design->num_members + 1);
    for (size_t m = 0; m < design->num_members; m++) {
        design->first_rows[m + 1] = design->first_rows[m] + design->members[m]->num_visits;
    }
}

static void list_rows(txs_design *design)
{
    const txs_calendar *calendar = &design->terms.calendar;
    g_auto(txs_knots) days = txs_knots_take(txs_visit_values(design->panel, NULL, 1));
    bool planned = calendar->middles.count > 0;
    design->num_occasions = planned ? calendar->middles.count : days.count;
    design->rows = g_new(txs_design_row, txs_design_num_rows(design));
    for (size_t m = 0, row = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        for (size_t v = 0; v < series->num_visits; v++) {
            gssize visit = txs_calendar_find(calendar, series->times[v]);
            size_t occasion = visit >= 0 ? (size_t)visit
                                         : txs_knots_nearest(planned ? &calendar->middles : &days,
                                                             series->times[v]);
            design->rows[row++] = (txs_design_row){series->samples[v], m, occasion};
        }
    }
}

static void add_scenario(txs_design *design, const txs_scenario *scenario, const double *delays)
{
    size_t inputs = design->study->num_interventions;
    for (size_t d = 0; d < inputs; d++) {
        GArray *list =
            txs_scenario_courses(scenario, d, &design->dosings[d], design->recipe->inputs[d].rest,
                                 design->recipe->step, delays[d]);
        g_ptr_array_add(design->course_lists, list);
    }
    design->num_scenarios++;
}

static void find_scenario_courses(txs_design *design)
{
    size_t inputs = design->study->num_interventions;
    size_t given = design->question->scenarios->len;
    design->course_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    double delays[TXS_MAX_INTERVENTIONS];
    txs_question_delays(design->question, design->study, design->dosings, delays);
    for (size_t s = 0; s < given; s++) {
        add_scenario(design, txs_question_scenario(design->question, s), delays);
    }
    for (size_t d = 0; given == 0 && d < inputs; d++) {
        g_auto(txs_question) own = txs_question_as_given(design->study, d);
        for (size_t s = d > 0; s < own.scenarios->len; s++) {
            add_scenario(design, txs_question_scenario(&own, s), delays);
        }
    }
    design->courses = txs_courses_in_each(design->course_lists);
}

static bool is_outside(txs_range seen, double value)
{
    return value < seen.least || value > seen.most;
}

/* Writes one covariate's value into encoded columns. */
static void encode(txs_design *design, const txs_covariate *covariate, double value,
                   double *columns)
{
    const txs_encoding *encoding = design->recipe->encodings;
    while (strcmp(encoding->name, covariate->name) != 0) {
        encoding++;
    }
    const char *level = covariate->levels != NULL ? covariate->levels[(size_t)value] : NULL;
    txs_encoding_write(encoding, value, level, columns);
    design->beyond_doses |=
        level == NULL && is_outside(txs_design_values(design, covariate), value);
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

static void find_curves_in_question(txs_design *design)
{
    const txs_terms *terms = &design->terms;
    design->in_question = g_new0(bool, terms->width);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        txs_range seen = txs_design_doses(design, d);
        bool *marked = design->in_question + terms->first_responses[d];
        size_t width = terms->transfers[d].width;
        for (size_t s = 0; s < design->num_scenarios; s++) {
            const txs_courses *courses = txs_design_courses(design, s);
            txs_transfer_mark(&terms->transfers[d], courses, marked);
            for (size_t c = 0; c < courses[d].count; c++) {
                design->beyond_doses |= is_outside(seen, courses[d].items[c].dose);
            }
        }
        for (size_t c = 1; c <= terms->num_covariates; c++) {
            memcpy(marked + c * width, marked, width);
        }
    }
}

/* The study's time at the scenarios' time 0, by one member's courses; NaN if it has none. */
static double member_origin(const txs_design *design, size_t member)
{
    size_t inputs = design->study->num_interventions;
    double asked = INFINITY;
    for (size_t k = 0; design->exposed[member] && k < design->num_scenarios * inputs; k++) {
        bool counts =
            design->asked[k % inputs] &&
            design->dosings[k % inputs].of_subject[design->members[member]->subject].count > 0;
        asked = counts ? MIN(asked, txs_courses_first_start(design->courses[k])) : asked;
    }
    return isfinite(asked) ? txs_elapsed(asked, txs_design_start(design, member)) : NAN;
}

static double common_start(const txs_design *design)
{
    txs_range starts = {INFINITY, -INFINITY};
    for (size_t m = 0; m < design->num_members; m++) {
        double start = member_origin(design, m);
        starts = (txs_range){fmin(starts.least, start), fmax(starts.most, start)};
    }
    bool shared =
        starts.least == starts.most && isfinite(starts.least) && design->scope.crossed == 0;
    return shared ? starts.least : NAN;
}

static bool write_matrix(txs_design *design, txs_control control, GError **error)
{
    size_t width = design->terms.width;
    if (width > TXS_MOST_TERMS || design->num_members == 0) {
        return true;
    }
    design->matrix = txs_sparse_new(width);
    for (size_t m = 0; m < design->num_members && txs_control_check(control, error); m++) {
        g_autofree double *rows = txs_zeros(design->members[m]->num_visits * width);
        txs_terms_write(&design->terms, design->dosings, design->members[m], rows, width);
        txs_sparse_append(&design->matrix, rows, design->members[m]->num_visits);
    }
    return *error == NULL;
}

/* All that follows from the panel. */
static bool complete(making *work, const GPtrArray *adjusted, txs_control control, GError **error)
{
    txs_design *design = work->design;
    order_members(design);
    find_scenario_courses(design);
    encode_hosts(design);
    g_autofree bool *hosts = find_differences(design);
    if (!txs_control_check(control, error)) {
        return false;
    }
    txs_transfer_source source = {design->dosings, design->panel, &design->units,
                                  has_scenarios(design) ? &design->scope : NULL};
    design->terms = txs_terms_of(
        (txs_terms_request){source, adjusted, design->study, &work->calendar, work->blocks, hosts});
    /* What always comes after the asked intervention is no background to it. */
    for (size_t d = 0; d < design->study->num_interventions; d++) {
        gssize next = design->asked[d] ? design->terms.transfers[d].successor : -1;
        design->scope.background &= next >= 0 ? ~TXS_INTERVENTION(next) : ~0U;
    }
    list_rows(design);
    find_exposed(design);
    find_curves_in_question(design);
    design->start = common_start(design);
    double period = txs_period_length(design);
    design->times = txs_times_tested(design, period);
    if (!write_matrix(design, control, error) ||
        !txs_form_init(&design->form, design, period, control, error)) {
        return false;
    }
    g_autoptr(GArray) reported = txs_times_reported(design);
    design->reported = g_array_steal(reported, &design->num_reported);
    return true;
}

txs_design *txs_design_new(const txs_study *study, const txs_prepare_options *options,
                           const txs_question *question, txs_control control, GPtrArray *notices,
                           GError **error)
{
    g_auto(making) work = start_design(study, options, question, notices);
    txs_design *design = work.design;
    g_autoptr(GPtrArray) adjusted = txs_adjusted_columns(study, options->adjust, error);
    txs_transform *transform = &design->options.transform;
    if (*error != NULL || !txs_transform_resolve(study, transform, error)) {
        return NULL;
    }
    design->collapse = question->shift ? txs_collapse_find(design, work.used) : (txs_collapse){0};
    if (design->collapse.happened && *transform == TXS_TRANSFORM_SIZE_FACTOR_ASINH) {
        *transform = TXS_TRANSFORM_SHARE_ASINH;
    }
    txs_control third = txs_control_part(control, 1.0 / 3);
    design->recipe = learn_screened_recipe(design, third, notices, error);
    if (design->recipe != NULL) {
        design->panel = txs_training_panel(design->recipe, study, &design->options, false, third,
                                           notices, error);
    }
    return design->panel != NULL && complete(&work, adjusted, third, error)
               ? g_steal_pointer(&work.design)
               : NULL;
}

txs_design *txs_design_adjusted_for(const txs_design *design, const char *const *adjust,
                                    txs_control control, GError **error)
{
    txs_prepare_options options = design->options;
    options.subjects = design->offered;
    options.adjust = adjust;
    g_auto(making) work = start_design(design->study, &options, design->question, NULL);
    work.design->lender = txs_design_ref(design);
    work.design->collapse = design->collapse;
    work.design->recipe = design->recipe;
    work.design->panel = design->panel;
    g_autoptr(GPtrArray) adjusted = txs_adjusted_columns(design->study, adjust, error);
    return *error == NULL && complete(&work, adjusted, control, error)
               ? g_steal_pointer(&work.design)
               : NULL;
}

txs_design *txs_design_alternative(const txs_design *design, GPtrArray **columns,
                                   txs_control control, GError **error)
{
    static const char *const none[] = {NULL};
    g_autoptr(GPtrArray) adjusted =
        txs_adjusted_columns(design->study, design->options.adjust, error);
    const char *const *other = adjusted->len > 0 ? none : NULL;
    *columns = txs_adjusted_columns(design->study, other, error);
    return adjusted->len + (*columns)->len > 0
               ? txs_design_adjusted_for(design, other, control, error)
               : NULL;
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
    each.group = txs_study_group(study);
    g_auto(making) work = start_design(study, options, &each, notices);
    txs_design *design = work.design;
    g_autoptr(GPtrArray) adjusted = g_ptr_array_new();
    txs_control third = txs_control_part(control, 1.0 / 3);
    design->recipe = txs_recipe_learn(study, &design->options, third, notices, error);
    if (design->recipe != NULL) {
        design->panel = txs_training_panel(design->recipe, study, &design->options, on_grid, third,
                                           notices, error);
    }
    if (design->panel == NULL || !txs_review_grid(study, design->panel, notices, error) ||
        !complete(&work, adjusted, third, error)) {
        return NULL;
    }
    txs_sparse_clear(&design->matrix);
    if (!design->form.timed) {
        txs_terms_drop_drift(&design->terms);
    }
    design->drift_steps =
        on_grid && design->form.timed ? drift_on_grid(design->panel) : (txs_knots){0};
    design->question = NULL;
    return g_steal_pointer(&work.design);
}

txs_recipe *txs_design_recipe(const txs_study *study, const txs_prepare_options *options,
                              txs_control control, GPtrArray *notices, GError **error)
{
    g_auto(txs_question) each = txs_question_new();
    g_auto(making) work = start_design(study, options, &each, NULL);
    work.design->options.subjects = options->subjects;
    return learn_screened_recipe(work.design, control, notices, error);
}

txs_design *txs_design_ref(const txs_design *design)
{
    return g_atomic_rc_box_acquire((txs_design *)design);
}

static void design_clear(void *data)
{
    txs_design *design = data;
    txs_dosings_free(design->dosings, design->study->num_interventions);
    txs_scope_clear(&design->scope);
    txs_units_clear(&design->units);
    txs_terms_clear(&design->terms);
    txs_sparse_clear(&design->matrix);
    txs_form_clear(&design->form);
    txs_knots_clear(&design->times);
    txs_knots_clear(&design->drift_steps);
    if (design->lender != NULL) {
        txs_design_free(design->lender);
    } else {
        g_clear_pointer(&design->recipe, txs_recipe_free);
        g_clear_pointer(&design->panel, txs_panel_free);
    }
    g_clear_pointer(&design->course_lists, g_ptr_array_unref);
    void *arrays[] = {design->members, design->first_rows, design->first_members,
                      design->rows,    design->courses,    design->covariates,
                      design->hosts,   design->asked,      design->in_question,
                      design->exposed, design->usual_host, design->reported};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
}

void txs_design_free(txs_design *design)
{
    g_atomic_rc_box_release_full(design, design_clear);
}
