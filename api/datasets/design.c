/* The design check: it prints the design of the study's own question about each intervention, which
 * is the one that a selection would obey. */
#include "api/analysis/scenario.h"
#include "api/datasets/datasets.h"
#include "api/datasets/view.h"
#include "core/design/sampling.h"
#include "core/select/analysis.h"

#include <math.h>

enum {
    MAX_PANEL_VALUES = 250000000,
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

static json_t *print_jobs(const review *work, bool undecided, txs_control control, GError **error)
{
    g_autofree char *names =
        txs_list_examples((const char *const *)work->selectable->pdata, work->selectable->len);
    txs_design_facts facts = {work->view->study,
                              &work->view->options,
                              work->group,
                              undecided,
                              work->rows,
                              work->num_units,
                              work->most_visits,
                              work->learnable,
                              work->selectable->len > 0 ? names : NULL,
                              work->obstacle != NULL ? work->obstacle
                                                     : "This takes an intervention.",
                              control};
    return txs_jobs_supported(&facts, error);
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
    json_object_set_new(work.reply, "jobs", print_jobs(&work, undecided, part, error));
    return *error == NULL ? json_incref(work.reply) : NULL;
}
