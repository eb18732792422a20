/* The counterfactual job. It fits response curves with the fit's settings, as `select` does,
 * because a model tuned for forecasts would turn a difference between the arms into an effect. */
#include "core/select/counterfactual.h"
#include "api/analysis/fit.h"
#include "api/analysis/methods.h"
#include "api/analysis/origins.h"
#include "api/analysis/scenario.h"
#include "api/analysis/select_result.h"

#include <string.h>

enum {
    DEFAULT_HORIZON = 8,
    DEFAULT_SPLITS = 5,
    VALUES_PER_ROW = 17,
};
#define NO_SCENARIO SIZE_MAX

typedef struct {
    const json_t *spec;
    json_t *fit_spec;
    txs_setup setup;
    txs_question question;
    GPtrArray *notices;
    txs_analysis *analysis;
    txs_panel *subjects;
    double *origins;
    GArray *taxa;
} counterfactual_plan;

static void plan_free(counterfactual_plan *plan)
{
    g_clear_pointer(&plan->notices, g_ptr_array_unref);
    g_clear_pointer(&plan->analysis, txs_analysis_free);
    g_clear_pointer(&plan->subjects, txs_panel_free);
    g_clear_pointer(&plan->taxa, g_array_unref);
    g_free(plan->origins);
    txs_question_clear(&plan->question);
    txs_setup_clear(&plan->setup);
    json_decref(plan->fit_spec);
    g_free(plan);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(counterfactual_plan, plan_free)

static const char *scenario_name(const json_t *spec, size_t index)
{
    return txs_json_get_text(json_array_get(json_object_get(spec, "scenarios"), index), "name");
}

static size_t find_scenario(const counterfactual_plan *plan, const char *name)
{
    for (size_t s = 0; s < json_array_size(json_object_get(plan->spec, "scenarios")); s++) {
        if (strcmp(scenario_name(plan->spec, s), name) == 0) {
            return s;
        }
    }
    return NO_SCENARIO;
}

static double *read_overrides(const txs_setup *setup, json_t *given, const char *path,
                              GError **error)
{
    double *values = txs_own_covariates(setup->study);
    for (void *i = json_object_iter(given); i != NULL; i = json_object_iter_next(given, i)) {
        const char *name = json_object_iter_key(i);
        g_autofree char *field = g_strconcat(path, ".covariates.", name, NULL);
        gssize index = txs_covariate_read(name, setup->study, field, error);
        bool modelled = false;
        for (size_t c = 0; c < setup->prepare.num_covariates; c++) {
            modelled |= (gssize)setup->prepare.covariates[c] == index;
        }
        if (modelled) {
            values[index] = txs_covariate_value_read(
                json_object_iter_value(i), &setup->study->covariates[index], field, error);
        } else if (index >= 0) {
            txs_add_fault(
                error, TXS_FIELD(field), "covariate_not_modelled",
                "The fit does not use %s. Add it to the covariates that may change the response.",
                name);
        }
    }
    return values;
}

static void read_scenario(counterfactual_plan *plan, size_t s, GError **error)
{
    const json_t *item = json_array_get(json_object_get(plan->spec, "scenarios"), s);
    g_autofree char **names = txs_intervention_names(plan->setup.study);
    g_autofree char *path = g_strdup_printf("scenarios[%zu]", s);
    g_autofree char *field = g_strconcat(path, ".interventions", NULL);
    txs_scenario *scenario = txs_question_add_scenario(&plan->question);
    txs_prescriptions_read(plan->spec, json_object_get(item, "interventions"), names,
                           plan->setup.prepare.step, field, scenario->prescriptions, error);
    scenario->covariates =
        read_overrides(&plan->setup, json_object_get(item, "covariates"), path, error);
    if (find_scenario(plan, scenario_name(plan->spec, s)) != s) {
        txs_add_fault(error, TXS_FIELD(path), "repeated", "Two scenarios are named \"%s\".",
                      scenario_name(plan->spec, s));
    }
    const char *against = txs_json_get_text(item, "against");
    scenario->against = against != NULL ? find_scenario(plan, against) : 0;
    if (scenario->against == NO_SCENARIO) {
        txs_add_fault(error, TXS_FIELD(path), "unknown_scenario",
                      "%s is against \"%s\", but no scenario has that name.", path, against);
    }
}

/* Takes over `fit_spec`, which may be NULL after a failure. */
static counterfactual_plan *read_plan(const json_t *spec, json_t *fit_spec, const txs_host *host,
                                      GError **error)
{
    g_autoptr(counterfactual_plan) plan = g_new0(counterfactual_plan, 1);
    plan->spec = spec;
    plan->fit_spec = fit_spec;
    if (fit_spec == NULL || !txs_setup_read(&plan->setup, fit_spec, host, error)) {
        return NULL;
    }
    size_t count = json_array_size(json_object_get(spec, "scenarios"));
    plan->question = txs_question_new();
    plan->question.group = txs_group_read(spec, plan->setup.study, error);
    plan->question.randomised = txs_randomised_read(spec, plan->setup.study);
    txs_times_read(spec, plan->setup.prepare.step, plan->question.times);
    plan->setup.prepare.planned = txs_json_get_texts(spec, "taxa");
    for (size_t s = 0; s < count; s++) {
        read_scenario(plan, s, error);
    }
    txs_origins_check(spec, plan->setup.study, error);
    return *error == NULL ? g_steal_pointer(&plan) : NULL;
}

static void fill_in(json_t *spec, const counterfactual_plan *plan)
{
    const txs_study *study = plan->setup.study;
    if (json_is_null(json_object_get(spec, "splits"))) {
        json_object_set_new(spec, "splits", json_integer(DEFAULT_SPLITS));
    }
    json_object_set_new(spec, "randomised", json_boolean(plan->question.randomised));
    if (json_object_get(spec, "group") == NULL) {
        /* A column that may be a cage only widens the bounds, so it is safe to assume. */
        const char *group = study->group != NULL ? study->group : study->suspected_group;
        bool known = group != NULL && txs_study_find_covariate(study, group) >= 0;
        json_object_set_new(spec, "group", known ? json_string(group) : json_null());
    }
    for (size_t s = 0; s < plan->question.scenarios->len; s++) {
        json_object_set_new(
            json_array_get(json_object_get(spec, "scenarios"), s), "against",
            json_string(scenario_name(spec, txs_question_scenario(&plan->question, s)->against)));
    }
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    const json_t *scenarios = json_object_get(spec, "scenarios");
    g_autoptr(json_t) courses = json_array();
    for (size_t s = 0; s < json_array_size(scenarios); s++) {
        json_array_append(courses, json_object_get(json_array_get(scenarios, s), "interventions"));
    }
    txs_horizon_fill_in(spec, courses, DEFAULT_HORIZON, false);
    g_autoptr(counterfactual_plan) plan =
        read_plan(spec, txs_fit_reference_check(spec, host, cost, error), host, error);
    if (plan == NULL) {
        return false;
    }
    fill_in(spec, plan);
    txs_shape shape = txs_setup_shape(&plan->setup);
    const double operations_per_value = 500;
    double count = (double)json_array_size(scenarios);
    double steps = count * (double)txs_times_estimate(&plan->question, &plan->setup);
    double cells = steps * (double)shape.taxa;
    double subjects = (double)txs_origins_check(spec, plan->setup.study, error);
    *cost = txs_analysis_cost(
        &plan->setup, shape, cells,
        plan->setup.model.learner->adds_to_curves ? txs_json_get_size(spec, "splits") : 0);
    cost->bytes += sizeof(double) * (double)shape.taxa *
                   ((count + 3) * subjects + (double)plan->setup.study->num_samples);
    cost->operations += operations_per_value * cells * subjects;
    size_t taxa = json_array_size(json_object_get(spec, "taxa"));
    cost->bytes +=
        txs_names_bytes(plan->setup.study, (double)(taxa > 0 ? taxa : shape.taxa), 2 * steps);
    return txs_long_lists_check(2 * VALUES_PER_ROW * (taxa > 0 ? steps * (double)taxa : cells),
                                "List fewer taxa, scenarios or times.", cost, error);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    g_autoptr(GBytes) state = NULL;
    g_autoptr(counterfactual_plan) plan =
        read_plan(spec, txs_fit_reference_open(spec, host, &state, error), host, error);
    if (plan == NULL) {
        return NULL;
    }
    plan->notices = txs_diagnostics_new();
    txs_analysis_options options = {plan->setup.study,
                                    &plan->setup.prepare,
                                    &plan->question,
                                    &plan->setup.model,
                                    txs_json_get_size(spec, "splits"),
                                    false,
                                    txs_json_get_size(spec, "seed"),
                                    NULL};
    plan->analysis = txs_analysis_new(options, TXS_BLOCKER, txs_control_part(control, 0.8),
                                      plan->notices, error);
    if (plan->analysis == NULL) {
        return NULL;
    }
    const txs_recipe *recipe = plan->analysis->design->recipe;
    plan->taxa = txs_reported_taxa(spec, recipe, error);
    plan->subjects = plan->taxa == NULL ? NULL
                                        : txs_origins_panel(spec, plan->setup.study, recipe, false,
                                                            txs_control_part(control, 0.2),
                                                            &plan->origins, plan->notices, error);
    *num_tasks = txs_analysis_num_tasks(plan->analysis);
    return plan->subjects != NULL ? g_steal_pointer(&plan) : NULL;
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const counterfactual_plan *plan = data;
    return txs_analysis_run_task(plan->analysis, index, control, error);
}

/* The levels, or the differences: a row for each scenario that has them, taxon and time. */
typedef struct {
    txs_summary *summaries; /* [time][scenario][taxon] */
    size_t num_scenarios;
    GArray *scenarios; /* the indices of those with rows */
    json_t *heads;     /* for each of those, the members that name it */
    json_t *taxa;      /* likewise */
    GArray *times;
} summary_rows;

static void rows_free(void *source)
{
    summary_rows *rows = source;
    g_free(rows->summaries);
    g_array_unref(rows->scenarios);
    json_decref(rows->heads);
    json_decref(rows->taxa);
    g_array_unref(rows->times);
    g_free(rows);
}

static const char *const fold_names[] = {"log2_fold_change", "log2_lower", "log2_upper",
                                         "log2_median",      "log2_q25",   "log2_q75"};

static void set_folds(json_t *row, const txs_summary *summary)
{
    const double values[] = {summary->mean,   summary->lower, summary->upper,
                             summary->median, summary->q25,   summary->q75};
    for (size_t k = 0; k < G_N_ELEMENTS(fold_names); k++) {
        txs_json_set_number(row, fold_names[k],
                            summary->to_log2 * (values[k] - summary->reference));
    }
}

static json_t *row_json(const void *source, size_t index)
{
    const summary_rows *rows = source;
    size_t taxa = json_array_size(rows->taxa);
    size_t lag = index % rows->times->len;
    size_t taxon = index / rows->times->len % taxa;
    size_t place = index / rows->times->len / taxa;
    size_t scenario = g_array_index(rows->scenarios, size_t, place);
    const txs_summary *summary =
        &rows->summaries[(lag * rows->num_scenarios + scenario) * taxa + taxon];
    json_t *row = json_copy(json_array_get(rows->heads, place));
    json_object_update(row, json_array_get(rows->taxa, taxon));
    json_object_set_new(row, "lag", txs_json_size(lag));
    txs_json_set_number(row, "mean", summary->mean);
    txs_json_set_number(row, "median", summary->median);
    txs_json_set_number(row, "q25", summary->q25);
    txs_json_set_number(row, "q75", summary->q75);
    txs_json_set_number(row, "lower", summary->lower);
    txs_json_set_number(row, "upper", summary->upper);
    txs_json_set_number(row, "reference", summary->reference);
    txs_json_set_number(row, "time", g_array_index(rows->times, double, lag));
    json_object_set_new(row, "extrapolated", json_boolean(summary->extrapolated));
    if (json_object_get(row, "against") != NULL) {
        set_folds(row, summary);
    }
    return row;
}

/* Takes the summaries. */
static txs_long_list list_of(const counterfactual_plan *plan, txs_summary **summaries,
                             bool differences)
{
    const txs_design *design = plan->analysis->design;
    summary_rows *rows = g_new(summary_rows, 1);
    *rows = (summary_rows){g_steal_pointer(summaries),
                           design->num_scenarios,
                           g_array_new(FALSE, FALSE, sizeof(size_t)),
                           json_array(),
                           json_array(),
                           g_array_new(FALSE, FALSE, sizeof(double))};
    for (size_t s = 0; s < design->num_scenarios; s++) {
        size_t against = differences ? txs_design_against(design, s) : NO_SCENARIO;
        if (against != s) {
            g_array_append_val(rows->scenarios, s);
            json_array_append_new(rows->heads,
                                  json_pack("{s:s, s:s*}", "scenario", scenario_name(plan->spec, s),
                                            "against", scenario_name(plan->spec, against)));
        }
    }
    for (size_t place = 0; place < plan->taxa->len; place++) {
        size_t j = g_array_index(plan->taxa, size_t, place);
        json_array_append_new(rows->taxa, json_pack("{s:s, s:s}", "taxon", design->recipe->taxa[j],
                                                    "label", design->recipe->labels[j]));
    }
    for (size_t lag = 0; lag < design->num_reported; lag++) {
        g_array_append_val(rows->times, design->times.at[design->reported[lag]]);
    }
    return (txs_long_list){differences ? "differences" : "trajectories",
                           design->num_reported * plan->taxa->len * rows->scenarios->len,
                           row_json,
                           rows,
                           rows_free,
                           NULL};
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    const counterfactual_plan *plan = data;
    const txs_design *design = plan->analysis->design;
    /* A job that waited through an upgrade has no such field. */
    const json_t *asked = json_object_get(plan->spec, "confidence");
    double confidence = asked != NULL ? json_number_value(asked) : TXS_DEFAULT_CONFIDENCE;
    txs_counterfactual request = {plan->analysis, task_outputs, plan->subjects,
                                  plan->origins,  plan->taxa,   confidence};
    g_auto(txs_trajectories) found = {0};
    if (!txs_trajectories_init(&found, &request, control, plan->notices, error)) {
        return false;
    }
    json_t *result = output->result =
        txs_result_new(plan->setup.study, design->recipe, plan->notices);
    json_object_update_new(result,
                           json_pack("{s:o, s:s, s:o, s:[], s:[], s:{}}", "claim",
                                     txs_claim_json(&found.claim), "reference",
                                     txs_reference_names[found.claim.reference], "times",
                                     txs_times_json(design), "scenarios", "subjects", "shift"));
    g_autofree char *methods =
        txs_counterfactual_methods(plan->analysis, plan->subjects->num_series, confidence);
    txs_json_set_number(result, "confidence", confidence);
    txs_json_set_number(result, "start", found.start);
    json_object_set_new(result, "methods", json_string(methods));
    for (size_t i = 0; i < plan->subjects->num_series; i++) {
        json_array_append_new(
            json_object_get(result, "subjects"),
            json_string(plan->setup.study->subjects[plan->subjects->series[i].subject]));
    }
    for (size_t s = 0; s < design->num_scenarios; s++) {
        const char *name = scenario_name(plan->spec, s);
        json_array_append_new(
            json_object_get(result, "scenarios"),
            json_pack("{s:s, s:o}", "name", name, "interventions", txs_scenario_json(design, s)));
        if (txs_design_against(design, s) != s) {
            json_object_set_new(
                json_object_get(result, "shift"), name,
                txs_json_numbers(found.shifts + s * design->num_reported, design->num_reported));
        }
    }
    txs_output_set_list(output, list_of(plan, &found.levels, false));
    txs_output_set_list(output, list_of(plan, &found.differences, true));
    return true;
}

static void free_plan(void *plan)
{
    plan_free(plan);
}

static void write_row(const txs_output *output G_GNUC_UNUSED, json_t *item, txs_writer *writer)
{
    json_t *row = json_pack("{s:n, s:n}", "scenario", "against");
    json_object_update(row, item);
    if (json_object_get(row, "reference") == NULL) {
        json_object_set_new(row, "reference", json_null());
    }
    for (size_t k = 0; k < G_N_ELEMENTS(fold_names); k++) {
        if (json_object_get(row, fold_names[k]) == NULL) {
            json_object_set_new(row, fold_names[k], json_null());
        }
    }
    txs_write_row(writer, row);
}

/* The trajectories, then the differences; `against` tells them apart. */
static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    txs_output_write_items(output, "trajectories", write_row, writer);
    txs_output_write_items(output, "differences", write_row, writer);
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    return !facts->learnable ? txs_unsupported(facts->obstacle)
                             : txs_supported(facts->selectable != NULL
                                                 ? "Scenarios can be compared."
                                                 : "Scenarios can be compared, but too few "
                                                   "subjects were exposed to trust bounds.");
}

const txs_job_type txs_job_counterfactual = {
    .name = "counterfactual",
    .schema = "CounterfactualSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .long_lists = {"trajectories", "differences"},
    .support = support,
};
