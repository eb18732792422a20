#include "core/model/forecast_request.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

/* A visit may have been moved off its nearest step, to keep it on its side of a switch. */
static size_t lag_at(const txs_path *path, double time, double step)
{
    double place = txs_nearest_step(time, step);
    for (size_t v = path->origin + 1; v < path->series->num_visits; v++) {
        place = path->series->times[v] == time ? (double)path->series->steps[v] : place;
    }
    return (size_t)fmax(place - (double)txs_path_first_step(path), 0);
}

bool txs_forecast_at_times(const txs_forecast_request *request, const txs_model *model,
                           const txs_panel *panel, txs_lags lags, txs_control control,
                           double *values, GError **error)
{
    if (!txs_learner_needs_grid(model->learner)) {
        model->learner->forecast(model, panel, request, values);
        return txs_control_check(control, error);
    }
    size_t taxa = panel->num_taxa;
    txs_forecaster forecaster = {model, panel, lags, 0, true};
    for (size_t t = 0; t < request->num_times; t++) {
        forecaster.horizon =
            MAX(forecaster.horizon, lag_at(&request->path, request->times[t], panel->step) + 1);
    }
    g_autofree double *steps = txs_zeros(forecaster.horizon * taxa);
    if (!txs_forecast(&forecaster, &request->path, 1, txs_control_part(control, 0), steps, error)) {
        return false;
    }
    for (size_t t = 0; t < request->num_times; t++) {
        memcpy(values + t * taxa,
               steps + lag_at(&request->path, request->times[t], panel->step) * taxa,
               taxa * sizeof(double));
    }
    return true;
}

size_t txs_baseline_visit(const txs_panel *panel, const txs_series *series,
                          const txs_courses *courses)
{
    const double *times = series->times;
    for (size_t v = 1; v < series->num_visits; v++) {
        for (size_t d = 0; d < panel->num_interventions; d++) {
            bool has_off = panel->inputs[d].min == 0 || !panel->inputs[d].continuous;
            if (has_off &&
                (txs_courses_begun(courses[d], times[v]) > txs_courses_begun(courses[d], *times) ||
                 txs_courses_dose(courses[d], times[v]) != txs_courses_dose(courses[d], *times))) {
                return v - 1;
            }
        }
    }
    return (series->num_visits - 1) / 2;
}

size_t txs_lag_of(double ahead, double step)
{
    const double most = 1e15;
    return (size_t)CLAMP(txs_nearest_step(ahead, step) - 1, 0, most);
}

size_t txs_lag_between(const txs_series *series, size_t origin, size_t visit, double step)
{
    return series->steps != NULL ? (size_t)(series->steps[visit] - series->steps[origin] - 1)
                                 : txs_lag_of(series->times[visit] - series->times[origin], step);
}

const double *txs_last_values(const txs_path *path, size_t taxa)
{
    return path->series->abundance + path->origin * taxa;
}

void txs_mean_values(const txs_path *path, size_t taxa, double *means)
{
    memset(means, 0, taxa * sizeof(double));
    for (size_t v = 0; v <= path->origin; v++) {
        txs_add_scaled(means, 1 / (double)(path->origin + 1), path->series->abundance + v * taxa,
                       taxa);
    }
}
