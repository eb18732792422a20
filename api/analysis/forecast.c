/* The forecast job. Its only tasks are those of an inline fit; the forecasts are its merge. */
#include "api/analysis/fit.h"
#include "api/analysis/origins.h"
#include "api/analysis/scenario.h"
#include "core/design/review.h"

#include <math.h>

enum {
    DEFAULT_HORIZON = 5
};

typedef struct {
    const json_t *spec;
    txs_lags lags;
    txs_study *study;
    txs_job *fit; /* if it is inline */
    GBytes *state;
} forecast_plan;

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
    size_t horizon = txs_json_get_size(spec, "horizon");
    g_autofree char **names = txs_intervention_names(setup.study);
    g_autoptr(GArray) prescriptions = g_array_new(FALSE, FALSE, sizeof(txs_prescription));
    txs_prescriptions_read(spec, scenario, names, setup.prepare.step, "interventions",
                           prescriptions, error);
    double steps = (double)(txs_origins_check(spec, study, error) * horizon);

    double taxa = (double)txs_setup_shape(&setup).taxa;
    size_t listed = json_array_size(json_object_get(spec, "taxa"));
    cost->bytes += sizeof(double) * taxa * (steps + (double)study->num_samples);
    return *error == NULL &&
           txs_result_size_check(3 * steps * (listed > 0 ? (double)listed : taxa),
                                 "List fewer subjects or taxa, or shorten the horizon.", cost,
                                 error);
}

static void free_plan(void *data)
{
    forecast_plan *plan = data;
    g_clear_pointer(&plan->study, txs_study_unref);
    g_clear_pointer(&plan->fit, txs_job_free);
    g_bytes_unref(plan->state);
    g_free(plan);
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    forecast_plan *plan = g_new0(forecast_plan, 1);
    plan->spec = spec;
    g_autoptr(json_t) fit_spec = txs_fit_reference_open(spec, host, &plan->state, error);
    if (fit_spec != NULL) {
        plan->lags = txs_model_options_read(json_object_get(fit_spec, "model")).lags;
        plan->study = host->open_study(host->context, txs_json_get_text(spec, "dataset"), error);
    }
    if (plan->study != NULL && plan->state == NULL) {
        plan->fit = txs_job_plan(fit_spec, host, control, error);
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

/* The scenario with rest values filled in, or NULL for the recorded interventions. */
static double *read_scenario(const json_t *spec, const txs_recipe *recipe, GPtrArray *notices,
                             GError **error)
{
    const json_t *scenario = json_object_get(spec, "interventions");
    if (json_is_null(scenario)) {
        return NULL;
    }
    size_t horizon = txs_json_get_size(spec, "horizon");
    size_t inputs = recipe->num_interventions;
    g_autoptr(GArray) prescriptions = g_array_new(FALSE, FALSE, sizeof(txs_prescription));
    txs_prescriptions_read(spec, scenario, recipe->interventions, recipe->step, "interventions",
                           prescriptions, error);
    double *exposure = g_new(double, horizon *inputs + 1);
    for (size_t d = 0; d < inputs; d++) {
        const txs_input *input = &recipe->inputs[d];
        g_autoptr(GArray) courses = txs_course_list_new();
        for (size_t k = 0; k < prescriptions->len; k++) {
            const txs_prescription *own = &g_array_index(prescriptions, txs_prescription, k);
            txs_course course = {0, own->from, own->to, isnan(own->dose) ? input->max : own->dose};
            g_array_append_vals(courses, &course, own->intervention == d);
            if (own->intervention == d && (course.dose < input->min || course.dose > input->max)) {
                txs_notices_add(notices, "extrapolated", TXS_OUTSIDE_RANGE,
                                recipe->interventions[d], course.dose, input->min, input->max);
            }
        }
        for (size_t lag = 0; lag < horizon; lag++) {
            exposure[lag * inputs + d] =
                txs_dose_between(courses, txs_step_time((long)lag, recipe->step),
                                 txs_step_time((long)lag + 1, recipe->step), input->rest);
        }
    }
    return exposure;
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

static json_t *series_json(const forecast_plan *plan, const txs_fitted *fitted,
                           const txs_path *path, const double *values, const GArray *taxa)
{
    size_t width = fitted->recipe->num_taxa;
    g_autofree double *lower = g_new(double, width);
    g_autofree double *upper = g_new(double, width);
    json_t *series =
        json_pack("{s:s, s:f, s:[], s:[], s:[], s:[]}", "subject",
                  plan->study->subjects[path->series->subject], "origin",
                  path->series->times[path->origin], "times", "mean", "lower", "upper");
    for (size_t lag = 0; lag < txs_json_get_size(plan->spec, "horizon"); lag++) {
        double time = (double)(txs_path_first_step(path) + (long)lag) * fitted->recipe->step;
        txs_bounds_apply(fitted->bounds, path->gap + lag, values + lag * width, lower, upper);
        json_array_append_new(json_object_get(series, "times"), txs_json_number(time));
        json_array_append_new(json_object_get(series, "mean"),
                              picked_numbers(values + lag * width, taxa));
        json_array_append_new(json_object_get(series, "lower"), picked_numbers(lower, taxa));
        json_array_append_new(json_object_get(series, "upper"), picked_numbers(upper, taxa));
    }
    return series;
}

static json_t *forecast(const forecast_plan *plan, const txs_fitted *fitted, txs_control control,
                        GError **error)
{
    const txs_recipe *recipe = fitted->recipe;
    g_autoptr(GPtrArray) notices = txs_notices_new();
    g_autofree double *exposure = read_scenario(plan->spec, recipe, notices, error);
    g_autoptr(GArray) taxa = txs_reported_taxa(plan->spec, recipe, error);
    g_auto(txs_origins) origins = {0};
    if (taxa == NULL || !txs_origins_init(&origins, plan->spec, plan->study, recipe,
                                          txs_control_part(control, 0.3), notices, error)) {
        return NULL;
    }
    size_t count = origins.panel->num_series;
    size_t horizon = txs_json_get_size(plan->spec, "horizon");
    for (size_t i = 0; i < count; i++) {
        origins.paths[i].exposure = exposure;
    }
    txs_forecaster forecaster = {fitted->model, origins.panel, plan->lags, horizon, true};
    g_autofree double *values = g_new(double, (count * horizon * recipe->num_taxa));
    if (!txs_forecast(&forecaster, origins.paths, count, txs_control_part(control, 0.7), values,
                      error)) {
        return NULL;
    }
    txs_report_naive_loss(fitted->errors, notices);
    if (horizon > TXS_BOUNDS_HORIZON) {
        txs_notices_add(notices, "bounds_held",
                        "Errors were measured up to %d steps ahead. Later steps get the same "
                        "bounds, which may be too narrow.",
                        TXS_BOUNDS_HORIZON);
    }
    json_t *result = txs_result_new(plan->study, recipe, notices);
    json_t *series = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(series, series_json(plan, fitted, &origins.paths[i],
                                                  values + i * horizon * recipe->num_taxa, taxa));
    }
    json_object_set_new(result, "taxa", picked_texts(recipe->taxa, taxa));
    json_object_set_new(result, "labels", picked_texts(recipe->labels, taxa));
    json_object_set_new(result, "series", series);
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
    g_auto(txs_fitted) fitted = {0};
    if ((plan->fit != NULL &&
         !txs_job_merge(plan->fit, task_outputs, txs_control_part(control, 0), &fit, error)) ||
        !txs_fitted_decode(&fitted, plan->fit != NULL ? fit.state : plan->state, error)) {
        return false;
    }
    output->result = forecast(plan, &fitted, control, error);
    if (output->result == NULL) {
        return false;
    }
    inherit_notices(json_object_get(output->result, "notices"),
                    json_object_get(fit.result, "notices"));
    return true;
}

static void table(const json_t *result, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    const char *const columns[] = {"subject", "time",  "taxon", "label",
                                   "mean",    "lower", "upper", NULL};
    const json_t *taxa = json_object_get(result, "taxa");
    const json_t *labels = json_object_get(result, "labels");
    const json_t *all = json_object_get(result, "series");
    txs_write_text_cells(writer, columns);
    txs_write_row_end(writer);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *series = json_array_get(all, i);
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
};
