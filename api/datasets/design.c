/* The design check: what a prepared study can answer, before any job runs. */
#include "api/datasets/datasets.h"
#include "api/datasets/view.h"
#include "core/base/numeric.h"
#include "core/study/time_terms.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PANEL_VALUES = 250000000,
    MIN_EXPOSED_UNITS = 3, /* as a selection demands */
    FEW_EXPOSED_UNITS = 6,
    FEW_VISITS = 3,
    FEW_ROWS = 20,
    MAX_STEPS_APART = 24,
};

typedef struct {
    const txs_study *study;
    const txs_panel *panel;
    txs_prepared prepared; /* borrows the panel and the recipe; its shares are NULL without rows */
    size_t rows;
    size_t num_repeated; /* subjects with two visits or more */
    size_t num_units;    /* among those */
    size_t most_visits;
    const char *unit_name;
    json_t *findings;
    GPtrArray *learnable; /* names of interventions */
    GPtrArray *selectable;
    bool confounded; /* whether a selectable one is confounded with time */
} review;

static void review_clear(review *work)
{
    g_free(work->prepared.time.knots);
    g_free(work->prepared.time_shares);
    g_free(work->prepared.own_shares);
    json_decref(work->findings);
    g_ptr_array_unref(work->learnable);
    g_ptr_array_unref(work->selectable);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(review, review_clear)

G_GNUC_PRINTF(4, 5)
static void find(review *work, const char *code, const char *severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(work->findings,
                          json_pack("{s:s, s:s, s:o}", "code", code, "severity", severity,
                                    "message", json_vsprintf(format, arguments)));
    va_end(arguments);
}

/* The subjects with repeated visits or, where they share cages, the cages. `contrast` narrows them
 * to the exposed ones, unless it is NULL. */
static size_t count_units(const review *work, const bool *contrast, size_t *subjects)
{
    const txs_study *study = work->study;
    gssize group = study->group != NULL ? txs_study_find_covariate(study, study->group) : -1;
    g_autofree bool *seen = g_new0(bool, study->num_subjects);
    size_t units = 0;
    *subjects = 0;
    for (size_t i = 0; i < work->panel->num_series; i++) {
        const txs_series *series = &work->panel->series[i];
        if (series->num_visits < 2 ||
            (contrast != NULL && !txs_series_is_exposed(work->panel, series, contrast))) {
            continue;
        }
        double level = group >= 0 ? study->covariates[group].values[series->subject] : NAN;
        *subjects += 1;
        if (isnan(level) || !seen[(size_t)level]) {
            units++;
        }
        if (!isnan(level)) {
            seen[(size_t)level] = true;
        }
    }
    return units;
}

static void review_sampling(review *work, json_t *reply)
{
    const txs_panel *panel = work->panel;
    g_autofree double *visits = g_new(double, panel->num_series);
    size_t num_visits = 0;
    size_t steps = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        visits[i] = (double)series->num_visits;
        num_visits += series->num_visits;
        steps += (size_t)(series->steps[series->num_visits - 1] - series->steps[0]) + 1;
        work->most_visits = MAX(work->most_visits, series->num_visits);
    }
    double median = txs_quantile(visits, panel->num_series, 0.5);
    double interpolated = 1 - (double)num_visits / (double)MAX(steps, 1);
    work->num_units = count_units(work, NULL, &work->num_repeated);
    json_object_update_new(
        reply,
        json_pack("{s:o, s:o, s:o, s:f, s:o, s:f}", "num_taxa", txs_json_size(panel->num_taxa),
                  "num_subjects", txs_json_size(work->num_repeated), "num_visits",
                  txs_json_size(num_visits), "median_visits", isnan(median) ? 0 : median,
                  "training_rows", txs_json_size(work->rows), "interpolated_share", interpolated));
    if (work->rows == 0) {
        find(work, "no_training_rows", "blocker",
             "No subject has samples at two steps of %g. The method learns from repeated samples: "
             "check the subject and time columns, or take a smaller step.",
             panel->step);
        return;
    }
    if (work->num_repeated == 1) {
        find(work, "one_subject", "warning",
             "Only one subject was sampled repeatedly. A model can describe and forecast it, but "
             "nothing says whether another would respond alike.");
    }
    if (median <= FEW_VISITS) {
        find(work, "few_visits", "warning",
             "The typical subject has only %g visits. That can show whether taxa changed, but "
             "hardly when they began or recovered. Ask about the sampled times only, and sample "
             "more often next time.",
             median);
    } else if (work->rows < FEW_ROWS) {
        find(work, "few_rows", "warning",
             "Only %zu visits can train the model, so only large effects can be found.",
             work->rows);
    }
    if (interpolated > 0.5) {
        find(work, "mostly_interpolated", "warning",
             "With a step of %g, %.0f%% of the steps have no sample. They are never trained on, so "
             "an effect's size is sound, but its timing between samples is a guess. A larger "
             "prepare.step fills in fewer.",
             panel->step, 100 * interpolated);
    }
}

/* Whether, at the visits, `later` is a linear function of what `earlier` was `gap` steps before. */
static bool follows(const txs_panel *panel, size_t earlier, size_t later, long gap)
{
    double count = 0;
    double means[2] = {0, 0};
    double squares[2] = {0, 0};
    double product = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        for (size_t visit = 0; series->num_visits > 1 && visit < series->num_visits; visit++) {
            long step = series->steps[visit];
            if (step - gap < series->steps[0]) {
                continue; /* What came before the first sample is not known. */
            }
            double first = txs_series_exposure(panel, series, step - gap)[earlier] - means[0];
            double second = txs_series_exposure(panel, series, step)[later] - means[1];
            double weight = count / (count + 1);
            count++;
            means[0] += first / count;
            means[1] += second / count;
            squares[0] += weight * first * first;
            squares[1] += weight * second * second;
            product += weight * first * second;
        }
    }
    return product * product > (1 - TXS_CONFOUNDED_SHARE) * squares[0] * squares[1];
}

static void review_pair(review *work, size_t first, size_t second)
{
    char *const *names = work->prepared.recipe->interventions;
    if (follows(work->panel, first, second, 0)) {
        find(work, "interventions_confounded", "warning",
             "%s and %s always go together, so their effects cannot be told apart. Switch both in "
             "a scenario, and read the result as their joint effect.",
             names[first], names[second]);
        return;
    }
    for (long gap = 1; gap <= MAX_STEPS_APART; gap++) {
        bool forward = follows(work->panel, first, second, gap);
        if (forward || follows(work->panel, second, first, gap)) {
            find(work, "interventions_confounded", "warning",
                 "%s always comes %ld step%s after %s, so its effect cannot be told apart from a "
                 "delayed effect of the other. Import them as one intervention, or vary the gap.",
                 names[forward ? second : first], gap, gap == 1 ? "" : "s",
                 names[forward ? first : second]);
            return;
        }
    }
}

/* The subjects that went without it, and were still sampled once others had got it. One that was
 * treated before its first sample is not exposed, but is no control either. */
static size_t count_controls(const review *work, size_t d)
{
    const txs_study *study = work->study;
    const txs_intervention *item = &study->interventions[d];
    g_autofree double *first_doses = g_new(double, study->num_subjects);
    for (size_t s = 0; s < study->num_subjects; s++) {
        first_doses[s] = INFINITY;
    }
    for (size_t c = 0; c < item->num_courses; c++) {
        double *first = &first_doses[item->courses[c].subject];
        *first = fmin(*first, item->courses[c].start);
    }
    for (size_t i = 0; item->readings != NULL && i < study->num_samples; i++) {
        double *first = &first_doses[study->sample_subjects[i]];
        if (fabs(item->readings[i]) > 0) {
            *first = fmin(*first, nextafter(study->sample_times[i], -INFINITY));
        }
    }
    double earliest = INFINITY;
    for (size_t s = 0; s < study->num_subjects; s++) {
        earliest = fmin(earliest, first_doses[s]);
    }
    size_t controls = 0;
    for (size_t i = 0; i < work->panel->num_series; i++) {
        const txs_series *series = &work->panel->series[i];
        double last = series->times[series->num_visits - 1];
        controls +=
            series->num_visits > 1 && first_doses[series->subject] >= last && last > earliest;
    }
    return controls;
}

static json_t *review_intervention(review *work, size_t d)
{
    const char *name = work->prepared.recipe->interventions[d];
    const txs_input *input = &work->panel->inputs[d];
    g_autofree bool *alone = g_new0(bool, work->panel->num_interventions);
    alone[d] = true;
    size_t exposed = 0;
    size_t units = count_units(work, alone, &exposed);
    size_t unexposed = work->num_repeated - exposed;
    size_t controls = count_controls(work, d);
    double share = exposed > 0 ? work->prepared.time_shares[d] : NAN;
    bool confounded =
        share < TXS_CONFOUNDED_SHARE && work->prepared.own_shares[d] >= TXS_CONFOUNDED_SHARE;
    if (exposed > 0) {
        g_ptr_array_add(work->learnable, (char *)name);
    }
    if (units >= MIN_EXPOSED_UNITS) {
        g_ptr_array_add(work->selectable, (char *)name);
        work->confounded |= confounded;
    }
    if (exposed == 0 && work->rows > 0) {
        find(work, "never_changes", "blocker",
             "%s never changes between two samples of a subject, so its effect cannot be learned. "
             "Each treated subject needs a sample before it and one after.",
             name);
    } else if (exposed > 0 && units < FEW_EXPOSED_UNITS) {
        bool enough = units >= MIN_EXPOSED_UNITS;
        find(work, "few_exposed", enough ? "warning" : "blocker",
             "%s changes in only %zu of the %s. %s", name, units, work->unit_name,
             enough ? "Only large, consistent effects can be found, and an empty list is no "
                      "evidence of no effect."
                    : "Selecting taxa takes three; a model can still describe and forecast them.");
    }
    if (exposed > 0 && controls == 0 && (!input->continuous || input->min == 0)) {
        find(work, "no_control_arm", confounded ? "warning" : "note",
             "There is no control arm: every subject got %s. %s", name,
             share < TXS_CONFOUNDED_SHARE
                 ? "Untreated subjects, sampled at the same times, would show what happens anyway."
                 : "They got it at different times or doses, so each serves as the others' "
                   "control.");
    }
    if (confounded) {
        find(work, "confounded_with_time", "warning",
             "%s cannot be told from the passing of time, since no subject goes without an "
             "intervention while others get it. Results say which taxa changed during %s, not that "
             "it caused the change. A control arm or staggered starts would settle that.",
             name, name);
    }
    const char *verdict =
        exposed == 0                   ? "Its effect cannot be learned."
        : confounded                   ? "It cannot be told from time."
        : share < TXS_CONFOUNDED_SHARE ? "It cannot be told from other interventions."
        : share < TXS_SEPARABLE_SHARE  ? "It can be told from time, but with little to spare."
                                       : "Its effect can be told from time.";
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:b, s:o}", "name", name, "kind",
                     input->continuous ? "continuous" : "on_off", "exposed", txs_json_size(exposed),
                     "unexposed", txs_json_size(unexposed), "controls", txs_json_size(controls),
                     "time_share", txs_json_number(share), "confounded", confounded, "message",
                     json_sprintf("%s changes in %zu of %zu subjects. %s", name, exposed,
                                  work->num_repeated, verdict));
}

/* A covariate that is the same for all who got an intervention only repeats the arm. */
static void review_covariate(review *work, const txs_encoding *encoding, size_t d)
{
    const txs_panel *panel = work->panel;
    g_autofree bool *alone = g_new0(bool, panel->num_interventions);
    alone[d] = true;
    const double *first = NULL;
    for (size_t i = 0; i < panel->num_series; i++) {
        const double *own = panel->series[i].covariates + encoding->column;
        if (txs_series_is_exposed(panel, &panel->series[i], alone)) {
            first = first != NULL ? first : own;
            if (memcmp(first, own, encoding->width * sizeof(double)) != 0) {
                return;
            }
        }
    }
    if (first != NULL) {
        find(work, "covariate_repeats_intervention", "warning",
             "All subjects who got %s have the same %s, so it cannot say who responds. Take it out "
             "of prepare.covariates.",
             work->prepared.recipe->interventions[d], encoding->name);
    }
}

static void add_job(json_t *jobs, const char *type, bool supported, const char *message)
{
    json_array_append_new(jobs, json_pack("{s:s, s:b, s:s}", "type", type, "supported", supported,
                                          "message", message));
}

static char *select_message(const review *work)
{
    if (work->selectable->len == 0) {
        return g_strdup_printf("Selecting taxa takes an intervention that changes in three %s or "
                               "more.",
                               work->unit_name);
    }
    g_autofree char *names =
        txs_list_examples((const char *const *)work->selectable->pdata, work->selectable->len);
    return g_strdup_printf("Taxa can be selected for %s.%s%s", names,
                           work->confounded ? " Where one is confounded with time, the result says "
                                              "only what changed during it."
                                            : "",
                           work->study->suspected_group != NULL ? " First say whether subjects "
                                                                  "live together."
                                                                : "");
}

static json_t *review_jobs(const review *work)
{
    static const char no_rows[] = "This takes repeated samples of the same subjects.";
    bool trains = work->rows > 0;
    json_t *jobs = json_array();
    g_autofree char *fit = g_strdup_printf("A model can be trained on %zu visits.", work->rows);
    add_job(jobs, "fit", trains, trains ? fit : no_rows);
    add_job(jobs, "forecast", trains,
            !trains               ? no_rows
            : work->num_units < 2 ? "Forecasts are possible, but no second subject can check them."
                                  : "Forecasts are possible, with bounds from held-out subjects.");
    add_job(jobs, "evaluate", trains && (work->num_units >= 2 || work->most_visits >= FEW_VISITS),
            !trains                           ? no_rows
            : work->num_units >= 2            ? "Forecasts can be tested on held-out subjects."
            : work->most_visits >= FEW_VISITS ? "No subject can be held out; hold out later times."
                                              : "This takes two subjects, or three visits.");
    add_job(jobs, "counterfactual", work->learnable->len > 0,
            work->learnable->len == 0 ? "This takes an intervention that changes within a subject."
            : work->selectable->len == 0
                ? "Scenarios can be compared, but too few subjects were exposed to trust bounds."
                : "Scenarios can be compared.");
    g_autofree char *select = select_message(work);
    add_job(jobs, "select", work->selectable->len > 0, select);
    add_job(jobs, "sensitivity", work->selectable->len > 0,
            work->selectable->len > 0 ? "A selection can be repeated under other settings."
                                      : select);
    return jobs;
}

static bool review_interventions(review *work, json_t *reply, txs_control control, GError **error)
{
    const txs_recipe *recipe = work->prepared.recipe;
    json_t *list = json_array();
    json_object_set_new(reply, "interventions", list);
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        json_array_append_new(list, review_intervention(work, d));
        for (size_t e = 0; e < recipe->num_encodings; e++) {
            review_covariate(work, &recipe->encodings[e], d);
        }
        for (size_t other = 0; other < d; other++) {
            if (!txs_control_check(control, error)) {
                return false;
            }
            review_pair(work, other, d);
        }
    }
    if (recipe->num_interventions == 0) {
        find(work, "no_interventions", "warning",
             "The dataset has no intervention. Import it with one to ask about effects.");
    }
    if (work->study->suspected_group != NULL) {
        find(work, "group_undecided", "warning",
             "The column %s seems to say which subjects live together, and those are not "
             "independent. A selection needs `group` set to it, or to null.",
             work->study->suspected_group);
    }
    return true;
}

json_t *txs_dataset_design(const txs_study *study, json_t *request, txs_control control,
                           GError **error)
{
    txs_control half = txs_control_part(control, 0.5);
    g_auto(txs_view) view = {0};
    if (!txs_view_open(&view, study, "DesignRequest", request, half, error) ||
        !txs_view_check_size(&view, MAX_PANEL_VALUES, error)) {
        return NULL;
    }
    g_autoptr(txs_panel) panel = txs_view_panel(&view, half, error);
    if (panel == NULL) {
        return NULL;
    }
    g_auto(review) work = {.study = study,
                           .panel = panel,
                           .prepared = {.recipe = view.recipe, .panel = panel},
                           .rows = txs_panel_num_rows(panel),
                           .unit_name = study->group != NULL ? "groups" : "subjects",
                           .findings = json_array(),
                           .learnable = g_ptr_array_new(),
                           .selectable = g_ptr_array_new()};
    if (work.rows > 0) {
        txs_time_terms_choose(&work.prepared, NULL);
    }
    g_autoptr(json_t) reply = txs_view_reply(&view);
    review_sampling(&work, reply);
    if (!review_interventions(&work, reply, control, error)) {
        return NULL;
    }
    json_object_set(reply, "findings", work.findings);
    json_object_set_new(reply, "jobs", review_jobs(&work));
    return g_steal_pointer(&reply);
}
