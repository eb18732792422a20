/* The design check: it prints the design of the study's own question about each intervention, which
 * is the one that a selection would obey. */
#include "api/analysis/scenario.h"
#include "api/datasets/datasets.h"
#include "api/datasets/view.h"
#include "core/design/sampling.h"
#include "core/network/support.h"
#include "core/select/analysis.h"

#include <math.h>

enum {
    MAX_PANEL_VALUES = 250000000,
    FEWEST_VISITS_TO_HOLD_OUT = 3,
};

typedef struct {
    const txs_view *view;
    const txs_covariate *group;
    json_t *reply;
    GPtrArray *findings;
    size_t rows;
    size_t num_units;
    size_t most_visits;
    bool learnable;        /* whether some intervention's effect can be estimated */
    GPtrArray *selectable; /* names of interventions */
    char *obstacle;        /* the first that keeps one from being selected */
} review;

static void review_clear(review *work)
{
    json_decref(work->reply);
    g_ptr_array_unref(work->findings);
    g_ptr_array_unref(work->selectable);
    g_free(work->obstacle);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(review, review_clear)

static void print_sampling(review *work, const txs_design *design, const GPtrArray *notices)
{
    const txs_panel *panel = design->panel;
    work->rows = txs_panel_num_rows(panel);
    work->num_units = txs_design_count_units(design, NULL);
    for (size_t i = 0; i < panel->num_series; i++) {
        work->most_visits = MAX(work->most_visits, panel->series[i].num_visits);
    }
    json_object_update_new(work->reply,
                           json_pack("{s:o, s:o, s:o, s:f, s:o, s:f, s:o, s:[]}", "num_taxa",
                                     txs_json_size(panel->num_taxa), "num_subjects",
                                     txs_json_size(design->num_members), "num_visits",
                                     txs_json_size(work->rows + panel->num_series), "median_visits",
                                     txs_median_visits(panel), "training_rows",
                                     txs_json_size(work->rows), "interpolated_share",
                                     txs_interpolated_share(panel, design->recipe->step), "notices",
                                     txs_json_diagnostics(notices), "interventions"));
    txs_review_sampling(panel, design->recipe->step, work->findings);
}

/* A subject counts as exposed only if it was sampled after it got the intervention. */
static char *exposure_words(const txs_design *design, size_t d, size_t exposed)
{
    const char *name = design->study->interventions[d].name;
    if (design->dosings[d].continuous) {
        return g_strdup_printf("%s changes in %zu of %zu subjects.", name, exposed,
                               design->num_members);
    }
    size_t given = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        given += design->dosings[d].of_subject[design->members[m]->subject].count > 0;
    }
    g_autofree char *unseen =
        given > exposed
            ? g_strdup_printf(", but %zu of them had no sample after it began", given - exposed)
            : g_strdup("");
    return g_strdup_printf("%s was given to %zu of the %zu subjects in its comparison%s.", name,
                           given, design->num_members, unseen);
}

static json_t *print_intervention(review *work, const txs_analysis *analysis, size_t d)
{
    const txs_design *design = analysis->design;
    char *name = design->study->interventions[d].name;
    const txs_diagnostic *obstacle =
        txs_diagnostics_worst(analysis->review.findings, TXS_BLOCKS_SELECTION);
    bool learnable = txs_diagnostics_worst(analysis->review.findings, TXS_BLOCKER) == NULL;
    bool confounded = learnable && !design->form.timed;
    size_t exposed = 0;
    for (size_t m = 0; m < design->num_members; m++) {
        exposed += design->exposed[m];
    }
    size_t controls = txs_count_controls(design, d);
    if (exposed > 0 && controls == 0 &&
        (!design->dosings[d].continuous || design->recipe->inputs[d].min == 0)) {
        txs_diagnose(
            work->findings, confounded ? TXS_WARNING : TXS_NOTE, TXS_NOWHERE, "no_control_arm",
            "There is no control arm: every subject got %s. %s", name,
            design->form.time_share > 0 && !confounded
                ? "They got it at different times or doses, so each serves as the others' control."
                : "Untreated subjects, sampled at the same times, would show what happens anyway.");
    }
    work->learnable |= learnable;
    if (obstacle == NULL) {
        g_ptr_array_add(work->selectable, name);
    } else if (work->obstacle == NULL) {
        work->obstacle = g_strdup(obstacle->message);
    }
    g_autofree char *exposure = exposure_words(design, d, exposed);
    const char *verdict = !learnable   ? "Its own effect cannot be learned."
                          : confounded ? "It cannot be told from time."
                                       : "Its effect can be told from time.";
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:o, s:b, s:f, s:o, s:o, s:b, s:o}", "name", name, "kind",
        design->recipe->inputs[d].continuous ? "continuous" : "on_off", "exposed",
        txs_json_size(exposed), "unexposed", txs_json_size(design->num_members - exposed),
        "controls", txs_json_size(controls), "time_share", txs_json_number(design->form.time_share),
        "confounded", confounded, "rest", design->recipe->inputs[d].rest, "courses",
        txs_courses_json(txs_design_courses(design, TXS_TREATED)[d]), "times",
        txs_times_json(design), "selectable", obstacle == NULL, "message",
        json_sprintf("%s %s", exposure, verdict));
}

/* A study without interventions is reviewed once, for no question. */
static bool review_question(review *work, size_t d, txs_control control, GError **error)
{
    const txs_study *study = work->view->study;
    g_auto(txs_question) question =
        d < study->num_interventions ? txs_question_as_given(study, d) : txs_question_new();
    question.group = work->group;
    txs_analysis_options options = {
        .study = study, .prepare = &work->view->options, .question = &question};
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_analysis) analysis = txs_analysis_review(options, control, notices, error);
    if (analysis == NULL) {
        return false;
    }
    const txs_design *design = analysis->design;
    if (d == 0) {
        print_sampling(work, design, notices);
    }
    txs_diagnostics_extend(work->findings, analysis->review.findings, TXS_BLOCKER);
    if (d < study->num_interventions) {
        json_array_append_new(json_object_get(work->reply, "interventions"),
                              print_intervention(work, analysis, d));
    }
    return true;
}

static void add_job(json_t *jobs, const char *type, bool supported, const char *message)
{
    json_array_append_new(jobs, json_pack("{s:s, s:b, s:s}", "type", type, "supported", supported,
                                          "message", message));
}

static void add_comparison(json_t *jobs, const review *work, bool selects, const char *obstacle)
{
    const txs_study *study = work->view->study;
    g_autofree bool *used = txs_training_samples(study, &work->view->options);
    g_auto(txs_study_arms) arms = txs_study_arms_of(study, work->group, used, 0);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t k = 0; k < arms.list->len; k++) {
        const txs_study_arm *arm = &g_array_index(arms.list, txs_study_arm, k);
        if (arm->given != 0) {
            g_ptr_array_add(names, txs_study_arm_name(study, arm));
        }
    }
    g_autofree char *list = txs_list_examples((const char *const *)names->pdata, names->len);
    g_autofree char *message = g_strdup_printf("One table can hold %u arms: %s.", names->len, list);
    add_job(jobs, "compare", selects && names->len > 1,
            !selects         ? obstacle
            : names->len > 1 ? message
                             : "This takes several arms beside the control.");
}

static json_t *print_jobs(const review *work, bool undecided)
{
    static const char no_rows[] = "This takes repeated samples of the same subjects.";
    const char *obstacle = work->obstacle != NULL ? work->obstacle : "This takes an intervention.";
    bool trains = work->rows > 0;
    bool holds_out_times = work->most_visits >= FEWEST_VISITS_TO_HOLD_OUT;
    bool selects = work->selectable->len > 0;
    json_t *jobs = json_array();
    g_autofree char *fit = g_strdup_printf("A model can be trained on %zu visits.", work->rows);
    add_job(jobs, "fit", trains, trains ? fit : no_rows);
    add_job(jobs, "forecast", trains,
            !trains               ? no_rows
            : work->num_units < 2 ? "Forecasts are possible, but no second subject can check them."
                                  : "Forecasts are possible, with bounds from held-out subjects.");
    add_job(jobs, "evaluate", trains && (work->num_units >= 2 || holds_out_times),
            !trains                ? no_rows
            : work->num_units >= 2 ? "Forecasts can be tested on held-out subjects."
            : holds_out_times      ? "No subject can be held out; hold out later times."
                                   : "This takes two subjects, or three visits.");
    add_job(jobs, "counterfactual", work->learnable,
            !work->learnable ? obstacle
            : selects
                ? "Scenarios can be compared."
                : "Scenarios can be compared, but too few subjects were exposed to trust bounds.");
    g_autofree char *names =
        txs_list_examples((const char *const *)work->selectable->pdata, work->selectable->len);
    g_autofree char *select =
        g_strdup_printf("Taxa can be selected for %s.%s", names,
                        undecided ? " First say whether subjects live together." : "");
    add_job(jobs, "select", selects, selects ? select : obstacle);
    add_comparison(jobs, work, selects, obstacle);
    bool transformed = work->view->study->scale == TXS_SCALE_TRANSFORMED;
    add_job(jobs, "community", selects && !transformed,
            transformed ? "Transformed values show no diversity."
            : !selects  ? obstacle
            : work->view->study->tree != NULL
                ? "The community's response, its diversity and its separation at each visit can be "
                  "tested, with UniFrac and Faith's diversity too."
                : "The community's response, its diversity and its separation at each visit can be "
                  "tested. UniFrac and Faith's diversity would take a tree.");
    const txs_measurements *measured = work->view->study->measurements;
    g_autofree char *host =
        g_strdup_printf("%zu host measurement%s can be tested, and related to the taxa.",
                        measured != NULL ? measured->num_columns : 0,
                        measured != NULL && measured->num_columns == 1 ? "" : "s");
    add_job(jobs, "host", selects && measured != NULL,
            measured == NULL ? "This takes a table of host measurements."
            : selects        ? host
                             : obstacle);
    add_job(jobs, "sensitivity", selects,
            selects ? "A selection can be repeated under other settings." : obstacle);
    return jobs;
}

/* Its findings stay out of the list, which is about the interventions. */
static bool add_network(const review *work, txs_control control, GError **error)
{
    txs_network_options options = {work->view->study, &work->view->options, work->group,
                                   TXS_USUAL_LINKED_TAXA};
    g_autoptr(txs_link_support) support = txs_link_support_new(options, control, NULL, error);
    if (support == NULL) {
        return false;
    }
    const txs_diagnostic *obstacle = txs_diagnostics_worst(support->findings, TXS_BLOCKS_SELECTION);
    const txs_diagnostic *doubt = txs_diagnostics_worst(support->findings, TXS_WARNING);
    g_autofree char *ample = g_strdup_printf(
        "Links between taxa can be looked for, in %zu close pairs of visits.", support->num_close);
    add_job(json_object_get(work->reply, "jobs"), "network", obstacle == NULL,
            obstacle != NULL ? obstacle->message
            : doubt != NULL  ? doubt->message
                             : ample);
    return true;
}

json_t *txs_dataset_design(const txs_study *study, json_t *request, txs_control control,
                           GError **error)
{
    size_t questions = MAX(study->num_interventions, 1);
    txs_control part = txs_control_part(control, 1 / (double)(questions + 2));
    g_auto(txs_view) view = {0};
    if (!txs_courses_check(study, error) ||
        !txs_view_open(&view, study, "DesignRequest", request, part, error) ||
        !txs_view_check_size(&view, MAX_PANEL_VALUES, error) ||
        !txs_control_reserve(control, txs_design_bytes(txs_view_shape(&view)), error)) {
        return NULL;
    }
    g_auto(review) work = {.view = &view,
                           .group = txs_group_read(request, study, error),
                           .reply = txs_view_reply(&view),
                           .findings = txs_diagnostics_new(),
                           .selectable = g_ptr_array_new()};
    for (size_t d = 0; d < questions && *error == NULL; d++) {
        review_question(&work, d, part, error);
    }
    if (*error != NULL) {
        return NULL;
    }
    if (study->num_interventions == 0) {
        txs_diagnose(work.findings, TXS_WARNING, TXS_NOWHERE, "no_interventions",
                     "The dataset has no intervention. Import it with one to ask about effects.");
    }
    bool undecided = txs_group_is_undecided(request, study);
    if (undecided) {
        txs_diagnostic *finding = txs_diagnose(
            work.findings, TXS_WARNING, TXS_FIELD("group"), "group_undecided",
            "The column %s seems to say which subjects live together, and those are not "
            "independent. Say whether it does before the analysis.",
            study->suspected_group);
        txs_recommend_groups(finding, study, "group");
    }
    json_object_set_new(work.reply, "findings", txs_json_diagnostics(work.findings));
    json_object_set_new(work.reply, "jobs", print_jobs(&work, undecided));
    return add_network(&work, part, error) ? json_incref(work.reply) : NULL;
}
