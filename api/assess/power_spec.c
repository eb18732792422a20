#include "api/assess/power_spec.h"

#include "api/analysis/training.h"
#include "api/assess/power_visits.h"
#include "core/base/numeric.h"
#include "core/study/taxon_groups.h"

#include <math.h>

enum {
    DEFAULT_VISITS = 8,
    DEFAULT_TAXA = 100,
    TAXA_PER_RESPONDER = 10,
};
static const double default_fold_change = 2;
static const double default_persistence = 0.5;
/* Times closer than this are taken for one, whatever their subtraction rounds to. */
static const double time_slack = 1e-6;

static bool has(const json_t *spec, const char *name)
{
    const json_t *value = json_object_get(spec, name);
    return value != NULL && !json_is_null(value);
}

static double number_or(const json_t *spec, const char *name, double fallback)
{
    return has(spec, name) ? txs_json_get_number(spec, name) : fallback;
}

/* Takes the value. */
static void fill_in(json_t *spec, const char *name, json_t *value)
{
    json_object_update_missing_new(spec, json_pack("{s:o}", name, value));
}

static void read_visits(txs_planned_study *planned, const json_t *spec)
{
    const json_t *times = json_object_get(spec, "times");
    planned->num_visits =
        times != NULL ? json_array_size(times) : txs_json_get_size(spec, "visits");
    g_assert(planned->num_visits <= TXS_MOST_PLANNED_VISITS);
    for (size_t v = 0; v < planned->num_visits; v++) {
        planned->visits[v] =
            times != NULL ? json_number_value(json_array_get(times, v)) : (double)v;
    }
    txs_sort(planned->visits, planned->num_visits);
}

static size_t visits_until(const txs_planned_study *planned, double time)
{
    size_t count = 0;
    while (count < planned->num_visits && planned->visits[count] <= time) {
        count++;
    }
    return count;
}

/* The visit of this number, from 1, or the nearest that there is. */
static double visit_number(const txs_planned_study *planned, size_t number)
{
    return planned->visits[CLAMP(number, 1, planned->num_visits) - 1];
}

/* A single dose acts until the next visit, and no course goes on past the last. */
static txs_planned_course course_of(const txs_planned_study *planned, double from, double to)
{
    to = to == from ? visit_number(planned, visits_until(planned, from) + 1) : to;
    return (txs_planned_course){from, fmin(to, visit_number(planned, SIZE_MAX)), 1, 0};
}

static void read_courses(txs_planned_study *planned, const json_t *spec)
{
    const json_t *first = json_object_get(spec, "course");
    size_t baselines = (size_t)number_or(spec, "baseline_visits", (double)visits_until(planned, 0));
    double from = number_or(first, "from", visit_number(planned, baselines));
    double last = visit_number(planned, SIZE_MAX);
    double halfway = visit_number(planned, (visits_until(planned, from) + planned->num_visits) / 2);
    double to = number_or(first, "to", planned->layout == TXS_CROSSOVER ? halfway : last);
    planned->courses[0] = course_of(planned, from, to);

    const json_t *second = json_object_get(spec, "second_course");
    double length = planned->courses[0].end - from;
    double near = visit_number(planned, visits_until(planned, last - length + time_slack));
    from =
        number_or(second, "from", fabs(last - length - near) < time_slack ? near : last - length);
    planned->courses[1] =
        course_of(planned, from, number_or(second, "to", second != NULL ? from + length : last));
}

static void read_response(txs_planned_study *planned, const json_t *spec)
{
    double persistence = txs_json_get_number(spec, "persistence");
    planned->half_time =
        number_or(spec, "half_time", persistence > 0 ? -G_LN2 / log(persistence) : 0);
    planned->recovery_half_time = number_or(spec, "recovery_half_time", planned->half_time);
    const json_t *fold = json_object_get(spec, "fold_change");
    double length = planned->courses[0].end - planned->courses[0].start;
    double steps = (1 - pow(persistence, length)) / (1 - persistence);
    for (size_t side = 0; side < 2; side++) {
        planned->log_folds[side] =
            fold != NULL
                ? log(json_number_value(json_is_array(fold) ? json_array_get(fold, side) : fold))
                : (double)(1 + side) * steps * txs_json_get_number(spec, "effect");
    }
    txs_sort(planned->log_folds, 2);
    const char *direction = txs_json_get_text(spec, "direction");
    planned->direction = g_str_equal(direction, "up") - g_str_equal(direction, "down");
    planned->response_sd = txs_json_get_number(spec, "response_sd");
}

txs_planned_study txs_power_spec_read(const json_t *spec)
{
    txs_planned_study planned = {.layout = (txs_trial_design)txs_find_name(
                                     txs_trial_design_names, txs_json_get_text(spec, "design")),
                                 .control_share = txs_json_get_number(spec, "control_share"),
                                 .cage_size = txs_json_get_size(spec, "cage_size"),
                                 .cage_share = txs_json_get_number(spec, "cage_share"),
                                 .missed = txs_json_get_number(spec, "missed"),
                                 .variation = {txs_json_get_number(spec, "noise_sd"),
                                               txs_json_get_number(spec, "subject_sd"),
                                               txs_json_get_number(spec, "not_carried"),
                                               txs_json_get_number(spec, "detection_limit")},
                                 .drift_sd = txs_json_get_number(spec, "drift_sd"),
                                 .model = txs_model_options_read(json_object_get(spec, "model")),
                                 .horizon = txs_json_get_size(spec, "horizon"),
                                 .splits = txs_json_get_size(spec, "splits"),
                                 .randomised = json_is_true(json_object_get(spec, "randomised")),
                                 .fdr = txs_json_get_number(spec, "fdr")};
    read_visits(&planned, spec);
    read_courses(&planned, spec);
    read_response(&planned, spec);
    return planned;
}

bool txs_power_spec_choose_taxa(txs_planned_study *planned, const json_t *spec,
                                const txs_pilot *pilot, GError **error)
{
    double prevalence = txs_json_get_number(spec, "responder_prevalence");
    planned->pilot = pilot;
    planned->taxa = pilot != NULL ? pilot->taxa : txs_json_get_size(spec, "taxa");
    planned->candidates =
        pilot != NULL ? txs_pilot_count_prevalent(pilot, prevalence) : planned->taxa;
    size_t usual = MAX(1, MIN(planned->taxa / TAXA_PER_RESPONDER, planned->candidates));
    planned->responders = (size_t)number_or(spec, "responders", (double)usual);
    if (planned->responders <= planned->candidates) {
        return true;
    }
    return pilot == NULL
               ? txs_add_fault(error, TXS_FIELD("responders"), "out_of_range",
                               "responders (%zu) must not exceed taxa (%zu).", planned->responders,
                               planned->taxa)
               : txs_add_fault(error, TXS_FIELD("responders"), "out_of_range",
                               "Only %zu of the pilot's taxa are in %g%% of its samples or more, "
                               "so %zu cannot respond.",
                               planned->candidates, 100 * prevalence, planned->responders);
}

static void refuse_clashes(const json_t *spec, GError **error)
{
    static const char *const rivals[][2] = {
        {"effect", "fold_change"}, {"persistence", "half_time"},  {"half_time", "effect"},
        {"noise_sd", "pilot"},     {"subject_sd", "pilot"},       {"not_carried", "pilot"},
        {"visits", "times"},       {"baseline_visits", "course"}, {"detection_limit", "pilot"}};
    for (size_t k = 0; k < G_N_ELEMENTS(rivals); k++) {
        if (has(spec, rivals[k][0]) && has(spec, rivals[k][1])) {
            txs_add_fault(error, TXS_FIELD(rivals[k][0]), "conflict",
                          "%s and %s set the same thing. Give only one of them.", rivals[k][0],
                          rivals[k][1]);
        }
    }
    static const char *const of_pilots[] = {"prepare", "responder_prevalence"};
    for (size_t k = 0; k < G_N_ELEMENTS(of_pilots); k++) {
        if (has(spec, of_pilots[k]) && !has(spec, "pilot")) {
            txs_add_fault(error, TXS_FIELD(of_pilots[k]), "conflict", "%s needs a pilot.",
                          of_pilots[k]);
        }
    }
}

static void fill_in_defaults(json_t *spec)
{
    bool uncontrolled = number_or(spec, "control_share", 1) == 0;
    fill_in(spec, "design",
            json_string(txs_trial_design_names[uncontrolled ? TXS_SINGLE_ARM : TXS_PARALLEL]));
    bool single =
        g_str_equal(txs_json_get_text(spec, "design"), txs_trial_design_names[TXS_SINGLE_ARM]);
    fill_in(spec, "control_share", json_real(single ? 0 : 0.5));
    if (!has(spec, "times")) {
        fill_in(spec, "visits", txs_json_size(DEFAULT_VISITS));
    }
    if (!has(spec, "times") && !has(spec, "course")) {
        fill_in(spec, "baseline_visits", txs_json_size(txs_json_get_size(spec, "visits") / 2));
    }
    if (has(spec, "effect")) {
        fill_in(spec, "persistence", json_real(default_persistence));
    } else {
        fill_in(spec, "fold_change", json_real(default_fold_change));
    }
    if (has(spec, "pilot")) {
        fill_in(spec, "responder_prevalence", json_real(txs_prepare_defaults().min_prevalence));
    } else {
        fill_in(spec, "taxa", txs_json_size(DEFAULT_TAXA));
        fill_in(spec, "noise_sd", json_real(txs_human_variation.noise_sd));
        fill_in(spec, "subject_sd", json_real(txs_human_variation.subject_sd));
        fill_in(spec, "not_carried", json_real(txs_human_variation.not_carried));
        fill_in(spec, "detection_limit", json_real(txs_human_variation.detection_limit));
    }
}

static bool check_course(const txs_planned_study *planned, size_t period, GError **error)
{
    txs_planned_course course = planned->courses[period];
    txs_place place = TXS_FIELD(period == 0 ? "course" : "second_course");
    size_t before = visits_until(planned, course.start);
    if (before == 0 || before == planned->num_visits) {
        return txs_add_fault(
            error, place, "out_of_range",
            "The course starts at %g, and the visits run from %g to %g. There must "
            "be a visit at or before its start, and one after.",
            course.start, planned->visits[0], visit_number(planned, SIZE_MAX));
    }
    if (course.end < course.start + time_slack) {
        return txs_add_fault(error, place, "out_of_range",
                             "The course must end after it starts, at %g.", course.start);
    }
    return visits_until(planned, course.end) > before || planned->recovery_half_time > 0 ||
           txs_add_fault(error, place, "course_unseen",
                         "No visit falls in the course from %g to %g, and the change is taken to "
                         "end with it. Add a visit, or give the half-time of the recovery.",
                         course.start, course.end);
}

static bool check_design(const txs_planned_study *planned, const json_t *spec, GError **error)
{
    if (txs_json_get_size(spec, "baseline_visits") >= planned->num_visits) {
        return txs_add_fault(error, TXS_FIELD("baseline_visits"), "out_of_range",
                             "baseline_visits (%zu) must be below visits (%zu), to leave a visit "
                             "under treatment.",
                             txs_json_get_size(spec, "baseline_visits"), planned->num_visits);
    }
    if ((planned->layout == TXS_SINGLE_ARM) != (planned->control_share == 0)) {
        return txs_add_fault(
            error, TXS_FIELD("control_share"), "conflict",
            "The share of controls must be 0 for a single arm, and above 0 otherwise.");
    }
    if (planned->layout != TXS_CROSSOVER && has(spec, "second_course")) {
        return txs_add_fault(error, TXS_FIELD("second_course"), "conflict",
                             "Only a crossover has a second course.");
    }
    if (!check_course(planned, 0, error) || planned->layout != TXS_CROSSOVER) {
        return *error == NULL;
    }
    if (planned->courses[1].start < planned->courses[0].end) {
        return txs_add_fault(error, TXS_FIELD("course"), "periods_overlap",
                             "The crossover's second period would start at %g, before the first "
                             "ends at %g. List the visits of both periods, and the first course.",
                             planned->courses[1].start, planned->courses[0].end);
    }
    return check_course(planned, 1, error);
}

bool txs_power_spec_check(json_t *spec, const txs_study *pilot, GError **error)
{
    refuse_clashes(spec, error);
    if (*error != NULL ||
        !txs_model_options_check(json_object_get(spec, "model"), "model", error)) {
        return false;
    }
    if (pilot != NULL && !has(spec, "times")) {
        txs_power_spec_take_visits(spec, pilot);
    }
    fill_in_defaults(spec);
    txs_planned_study planned = txs_power_spec_read(spec);
    if (!has(spec, "pilot") && txs_power_spec_choose_taxa(&planned, spec, NULL, error)) {
        fill_in(spec, "responders", txs_json_size(planned.responders));
    }
    return check_design(&planned, spec, error) && *error == NULL;
}

const char *txs_power_spec_rank(const json_t *spec)
{
    return txs_json_get_text(json_object_get(spec, "prepare"), "rank");
}

txs_study *txs_power_spec_open_pilot(const json_t *spec, const txs_host *host, GError **error)
{
    const char *id = txs_json_get_text(spec, "pilot");
    g_autoptr(txs_study) study = id != NULL ? host->open_study(host->context, id, error) : NULL;
    if (study == NULL || !txs_courses_check(study, error)) {
        return NULL;
    }
    if (study->scale == TXS_SCALE_TRANSFORMED) {
        txs_add_fault(error, TXS_FIELD("pilot"), "already_transformed",
                      "The pilot's values are already transformed, so they do not show what a fold "
                      "change would do. Import its counts or shares.");
        return NULL;
    }
    g_auto(txs_taxon_groups) groups = {0};
    if (!txs_check_one_rank(txs_power_spec_rank(spec), "prepare.rank", error) ||
        !txs_taxon_groups_init(&groups, study, txs_power_spec_rank(spec), error)) {
        return NULL;
    }
    return g_steal_pointer(&study);
}
