/* The forecast job. Its only tasks are those of an inline fit; the forecasts are its merge. */
#include "api/analysis/fit.h"
#include "api/analysis/origins.h"
#include "api/analysis/scenario.h"
#include "core/base/numeric.h"
#include "core/design/guards.h"
#include "core/model/subject_forecast.h"

#include <math.h>

enum {
    DEFAULT_HORIZON = 5
};

typedef struct {
    const json_t *spec;
    json_t *fit_spec;
    txs_setup setup; /* of the fit */
    txs_study *study;
    txs_job *fit; /* if it is inline */
    GBytes *state;
} forecast_plan;

static txs_scenario read_scenario(const json_t *spec, const txs_setup *setup, GError **error)
{
    txs_scenario scenario = {.prescriptions = g_array_new(FALSE, FALSE, sizeof(txs_prescription))};
    g_autofree char **names = txs_intervention_names(setup->study);
    txs_prescriptions_read(spec, json_object_get(spec, "interventions"), names, setup->prepare.step,
                           "interventions", scenario.prescriptions, error);
    return scenario;
}

static GArray *read_times(const json_t *spec, const txs_setup *setup, GError **error)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(double));
    txs_times_read(spec, setup->prepare.step, times);
    txs_sort((double *)times->data, times->len);
    if (g_array_index(times, double, 0) <= 0) {
        txs_add_fault(error, TXS_FIELD("times"), "out_of_range",
                      "A forecast's times count from its origin, so they must be above 0.");
    }
    if (txs_learner_needs_grid(setup->model.learner) &&
        txs_nearest_step(g_array_index(times, double, times->len - 1), setup->prepare.step) >
            TXS_MOST_FORECAST_STEPS) {
        txs_add_fault(error, TXS_FIELD("times"), "out_of_range",
                      "A boosted learner reaches %d steps of %g. Ask for earlier times.",
                      TXS_MOST_FORECAST_STEPS, setup->prepare.step);
    }
    return times;
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_autoptr(json_t) fit_spec = txs_fit_reference_check(spec, host, cost, error);
    g_auto(txs_setup) setup = {0};
    if (fit_spec == NULL || !txs_setup_read(&setup, fit_spec, host, error)) {
        return false;
    }
    if (json_object_get(spec, "dataset") == NULL) {
        json_object_set(spec, "dataset", json_object_get(fit_spec, "dataset"));
    }
    g_autoptr(txs_study) study =
        host->open_study(host->context, txs_json_get_text(spec, "dataset"), error);
    if (study == NULL) {
        return false;
    }
    const json_t *scenario = json_object_get(spec, "interventions");
    g_autoptr(json_t) scenarios = json_pack("[O]", scenario);
    txs_horizon_fill_in(spec, scenarios, DEFAULT_HORIZON, true);
    g_array_unref(read_scenario(spec, &setup, error).prescriptions);
    g_autoptr(GArray) times = read_times(spec, &setup, error);
    double steps = (double)(txs_origins_check(spec, study, error) * times->len);

    double taxa = (double)txs_setup_shape(&setup).taxa;
    size_t listed = json_array_size(json_object_get(spec, "taxa"));
    cost->bytes += sizeof(double) * taxa * (steps + (double)study->num_samples);
    return *error == NULL &&
           txs_long_lists_check(3 * steps * (listed > 0 ? (double)listed : taxa),
                                "List fewer subjects, taxa or times.", cost, error);
}

static void free_plan(void *data)
{
    forecast_plan *plan = data;
    g_clear_pointer(&plan->study, txs_study_unref);
    g_clear_pointer(&plan->fit, txs_job_free);
    txs_setup_clear(&plan->setup);
    json_decref(plan->fit_spec);
    g_bytes_unref(plan->state);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    forecast_plan *plan = g_new0(forecast_plan, 1);
    plan->spec = spec;
    plan->fit_spec = txs_fit_reference_open(spec, host, &plan->state, error);
    if (plan->fit_spec != NULL && txs_setup_read(&plan->setup, plan->fit_spec, host, error)) {
        plan->study = host->open_study(host->context, txs_json_get_text(spec, "dataset"), error);
    }
    if (plan->study != NULL && plan->state == NULL) {
        plan->fit = txs_job_plan(plan->fit_spec, host, control, error);
    }
    if (*error != NULL) {
        free_plan(plan);
        return NULL;
    }
    *num_tasks = plan->fit != NULL ? txs_job_num_tasks(plan->fit) : 0;
    return plan;
}

static GBytes *run_task(const void *data, size_t index, txs_control control, GError **error)
{
    const forecast_plan *plan = data;
    return txs_job_run_task(plan->fit, index, control, error);
}

/* The scenario's courses, in a new list per intervention; NULL for the recorded ones. */
static GPtrArray *scenario_courses(const forecast_plan *plan, const txs_recipe *recipe,
                                   GPtrArray *notices, GError **error)
{
    if (json_is_null(json_object_get(plan->spec, "interventions"))) {
        return NULL;
    }
    const txs_study *trained = plan->setup.study;
    txs_scenario scenario = read_scenario(plan->spec, &plan->setup, error);
    g_autofree bool *used = txs_training_samples(trained, &plan->setup.prepare);
    g_auto(txs_units) units = txs_units_of(trained, txs_study_group(trained), used);
    txs_dosing *dosings = txs_dosings_new(trained, &units, used);
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        const txs_input *input = &recipe->inputs[d];
        GArray *list =
            txs_scenario_courses(&scenario, d, &dosings[d], input->rest, recipe->step, 0);
        g_ptr_array_add(lists, list);
        txs_range doses = {INFINITY, -INFINITY};
        for (size_t c = 0; c < list->len; c++) {
            double dose = g_array_index(list, txs_course, c).dose;
            doses = (txs_range){fmin(doses.least, dose), fmax(doses.most, dose)};
        }
        if (doses.least < input->min || doses.most > input->max) {
            txs_warn(notices, "extrapolated", TXS_OUTSIDE_RANGE, recipe->interventions[d],
                     doses.most > input->max ? doses.most : doses.least, input->min, input->max);
        }
    }
    txs_dosings_free(dosings, trained->num_interventions);
    g_array_unref(scenario.prescriptions);
    return lists;
}

static json_t *picked_numbers(const double *values, const GArray *taxa)
{
    json_t *row = json_array();
    for (size_t i = 0; i < taxa->len; i++) {
        json_array_append_new(row, txs_json_number(values[g_array_index(taxa, size_t, i)]));
    }
    return row;
}

static json_t *picked_texts(char *const *texts, const GArray *taxa)
{
    json_t *row = json_array();
    for (size_t i = 0; i < taxa->len; i++) {
        json_array_append_new(row, json_string(texts[g_array_index(taxa, size_t, i)]));
    }
    return row;
}

/* All that the series are written from. */
typedef struct {
    txs_study *study;
    txs_fitted fitted;
    txs_panel *panel;
    GArray *taxa;
    GArray *times;
    GArray *found;
} forecasts;

static void forecasts_free(void *data)
{
    forecasts *made = data;
    g_clear_pointer(&made->found, g_array_unref);
    g_clear_pointer(&made->times, g_array_unref);
    g_clear_pointer(&made->taxa, g_array_unref);
    g_clear_pointer(&made->panel, txs_panel_free);
    txs_fitted_clear(&made->fitted);
    txs_study_unref(made->study);
    g_free(made);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(forecasts, forecasts_free)

static json_t *series_json(const void *source, size_t index)
{
    const forecasts *made = source;
    const txs_subject_forecast *forecast = &g_array_index(made->found, txs_subject_forecast, index);
    const GArray *taxa = made->taxa;
    size_t width = made->panel->num_taxa;
    g_autofree double *lower = g_new(double, width);
    g_autofree double *upper = g_new(double, width);
    json_t *series =
        json_pack("{s:s, s:f, s:o, s:[], s:[], s:[], s:o*}", "subject",
                  made->study->subjects[forecast->series->subject], "origin",
                  forecast->series->times[forecast->series->num_visits - 1], "times",
                  txs_json_numbers(forecast->times, made->times->len), "mean", "lower", "upper",
                  "extrapolated", forecast->extrapolated != NULL ? json_array() : NULL);
    for (size_t t = 0; t < made->times->len; t++) {
        const double *values = forecast->values + t * width;
        txs_bounds_apply(made->fitted.bounds, forecast->lags[t], values, lower, upper);
        json_array_append_new(json_object_get(series, "mean"), picked_numbers(values, taxa));
        json_array_append_new(json_object_get(series, "lower"), picked_numbers(lower, taxa));
        json_array_append_new(json_object_get(series, "upper"), picked_numbers(upper, taxa));
        if (forecast->extrapolated != NULL) {
            json_array_append_new(json_object_get(series, "extrapolated"),
                                  json_boolean(forecast->extrapolated[t]));
        }
    }
    return series;
}

static void report_reach(const GArray *found, size_t num_times, const txs_fitted *fitted,
                         GPtrArray *notices)
{
    size_t reach = txs_bounds_reach(fitted->bounds);
    bool held = false;
    bool extrapolated = false;
    for (size_t k = 0; k < found->len * num_times; k++) {
        const txs_subject_forecast *own =
            &g_array_index(found, txs_subject_forecast, k / num_times);
        held |= reach > 0 && own->lags[k % num_times] >= reach;
        extrapolated |= own->extrapolated != NULL && own->extrapolated[k % num_times];
    }
    if (held) {
        txs_warn(notices, "bounds_held",
                 "Errors were measured up to %zu steps of %g ahead. Later times get the "
                 "same bounds, which may be too narrow.",
                 reach, fitted->recipe->step);
    }
    if (extrapolated) {
        txs_warn(notices, "beyond_follow_up",
                 "At the times marked as extrapolated, no subject was sampled after such a "
                 "course. The forecast there rests on the nearest times and doses.");
    }
}

/* Returns the result without its series. */
static json_t *forecast(const forecast_plan *plan, forecasts *made, txs_control control,
                        GError **error)
{
    const txs_fitted *fitted = &made->fitted;
    const txs_recipe *recipe = fitted->recipe;
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(GPtrArray) scenario = scenario_courses(plan, recipe, notices, error);
    made->times = read_times(plan->spec, &plan->setup, error);
    made->taxa = txs_reported_taxa(plan->spec, recipe, error);
    g_autofree double *origins = NULL;
    made->panel = made->taxa == NULL
                      ? NULL
                      : txs_origins_panel(plan->spec, plan->study, recipe,
                                          txs_learner_needs_grid(fitted->model->learner),
                                          txs_control_part(control, 0.3), &origins, notices, error);
    txs_study_forecast asked = {fitted->model,   plan->setup.model.lags,
                                recipe,          plan->study,
                                made->panel,     origins,
                                scenario,        (const double *)made->times->data,
                                made->times->len};
    made->found =
        made->panel != NULL
            ? txs_forecast_subjects(&asked, txs_control_part(control, 0.7), notices, error)
            : NULL;
    if (made->found == NULL) {
        return NULL;
    }
    txs_report_naive_loss(fitted->errors, notices);
    report_reach(made->found, made->times->len, fitted, notices);
    json_t *result = txs_result_new(plan->study, recipe, notices);
    json_object_set_new(result, "taxa", picked_texts(recipe->taxa, made->taxa));
    json_object_set_new(result, "labels", picked_texts(recipe->labels, made->taxa));
    return result;
}

/* An inline fit has no result of its own to carry its notices. */
static void inherit_notices(json_t *notices, const json_t *inherited)
{
    size_t own = json_array_size(notices);
    for (size_t i = 0; i < json_array_size(inherited); i++) {
        size_t same = 0;
        while (same < own &&
               !json_equal(json_array_get(notices, same), json_array_get(inherited, i))) {
            same++;
        }
        if (same == own) {
            json_array_append(notices, json_array_get(inherited, i));
        }
    }
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error)
{
    forecast_plan *plan = data;
    g_auto(txs_output) fit = {0};
    g_autoptr(forecasts) made = g_new0(forecasts, 1);
    made->study = txs_study_ref(plan->study);
    if ((plan->fit != NULL &&
         !txs_job_merge(plan->fit, task_outputs, txs_control_part(control, 0), &fit, error)) ||
        !txs_fitted_decode(&made->fitted, plan->fit != NULL ? fit.state : plan->state, error)) {
        return false;
    }
    output->result = forecast(plan, made, control, error);
    if (output->result == NULL) {
        return false;
    }
    inherit_notices(json_object_get(output->result, "notices"),
                    json_object_get(fit.result, "notices"));
    size_t count = made->found->len;
    txs_output_set_list(output, (txs_long_list){"series", count, series_json,
                                                g_steal_pointer(&made), forecasts_free, NULL});
    return true;
}

static void write_series(const txs_output *output, json_t *series, txs_writer *writer)
{
    const json_t *taxa = json_object_get(output->result, "taxa");
    const json_t *labels = json_object_get(output->result, "labels");
    const json_t *subject = json_object_get(series, "subject");
    const json_t *times = json_object_get(series, "times");
    const json_t *parts[] = {json_object_get(series, "mean"), json_object_get(series, "lower"),
                             json_object_get(series, "upper")};
    for (size_t lag = 0; lag < json_array_size(times) && txs_writer_ok(writer); lag++) {
        for (size_t j = 0; j < json_array_size(taxa); j++) {
            txs_write_cell(writer, subject);
            txs_write_cell(writer, json_array_get(times, lag));
            txs_write_cell(writer, json_array_get(taxa, j));
            txs_write_cell(writer, json_array_get(labels, j));
            for (size_t p = 0; p < G_N_ELEMENTS(parts); p++) {
                txs_write_cell(writer, json_array_get(json_array_get(parts[p], lag), j));
            }
            txs_write_row_end(writer);
        }
    }
}

static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    const char *const columns[] = {"subject", "time",  "taxon", "label",
                                   "mean",    "lower", "upper", NULL};
    txs_write_text_cells(writer, columns);
    txs_write_row_end(writer);
    txs_output_write_items(output, "series", write_series, writer);
}

static txs_support support(const txs_design_facts *facts, GError **error G_GNUC_UNUSED)
{
    return facts->rows == 0
               ? txs_unsupported(TXS_TAKES_REPEATED_SAMPLES)
               : txs_supported(facts->num_units < 2
                                   ? "Forecasts are possible, but no second subject can check them."
                                   : "Forecasts are possible, with bounds from held-out subjects.");
}

const txs_job_type txs_job_forecast = {
    .name = "forecast",
    .schema = "ForecastSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .long_lists = {"series"},
    .support = support,
};
