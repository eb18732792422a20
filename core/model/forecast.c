#include "core/model/forecast.h"

#include <math.h>
#include <string.h>

enum {
    PATHS_PER_BATCH = 32
};

typedef struct {
    const txs_forecaster *forecaster;
    const txs_path *paths;
    size_t num_paths;
    txs_control control;
    double *values;
} forecasting;

long txs_path_first_step(const txs_path *path)
{
    return path->series->steps[path->origin] + 1 + (long)path->gap;
}

static void override(double *values, const double *given, size_t count)
{
    for (size_t i = 0; given != NULL && i < count; i++) {
        values[i] = isnan(given[i]) ? values[i] : given[i];
    }
}

static GPtrArray *start_paths(const txs_panel *panel, txs_lags lags, const txs_path *paths,
                              size_t count)
{
    GPtrArray *histories = g_ptr_array_new_full((guint)count, (GDestroyNotify)txs_history_free);
    g_autoptr(txs_history) recorded = txs_history_new(panel, lags);
    for (size_t i = 0; i < count; i++) {
        txs_history_seek(recorded, paths[i].series, txs_path_first_step(&paths[i]));
        g_ptr_array_add(histories, txs_history_new(panel, lags));
        txs_history_copy(histories->pdata[i], recorded);
    }
    return histories;
}

static void expose(txs_history *history, const txs_path *path, size_t lag)
{
    size_t inputs = history->panel->num_interventions;
    override(history->covariates, path->covariates, history->panel->num_covariates);
    txs_history_expose(history, txs_series_exposure(history->panel, path->series, history->step));
    if (path->exposure != NULL) {
        override(history->exposure, path->exposure + lag * inputs, inputs);
    }
}

static bool forecast_from(const txs_forecaster *forecaster, const txs_path *paths,
                          txs_history **histories, size_t count, txs_control control,
                          double *values, GError **error)
{
    size_t taxa = forecaster->panel->num_taxa;
    double floor = forecaster->clip ? forecaster->panel->floor : -INFINITY;
    g_autofree double *predictions = g_new(double, (count * taxa));
    const txs_model *model = forecaster->model;
    for (size_t lag = 0; lag < forecaster->horizon; lag++) {
        for (size_t i = 0; i < count; i++) {
            expose(histories[i], &paths[i], lag);
        }
        if (!txs_control_check(control, error) ||
            !model->learner->predict(model, histories, count, predictions, error)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            double *out = values + (i * forecaster->horizon + lag) * taxa;
            const double *predicted = predictions + i * taxa;
            for (size_t j = 0; j < taxa; j++) {
                out[j] = predicted[j] < floor ? floor : predicted[j];
            }
            if (lag + 1 < forecaster->horizon) {
                txs_history_push(histories[i], out);
            }
        }
    }
    return true;
}

static bool forecast_batch(void *data, size_t batch, GError **error)
{
    forecasting *work = data;
    const txs_forecaster *forecaster = work->forecaster;
    size_t first = batch * PATHS_PER_BATCH;
    size_t count = MIN(PATHS_PER_BATCH, work->num_paths - first);
    g_autoptr(GPtrArray) histories =
        start_paths(forecaster->panel, forecaster->lags, work->paths + first, count);
    return forecast_from(
        forecaster, work->paths + first, (txs_history **)histories->pdata, count, work->control,
        work->values + first * forecaster->horizon * forecaster->panel->num_taxa, error);
}

bool txs_forecast(const txs_forecaster *forecaster, const txs_path *paths, size_t num_paths,
                  txs_control control, double *values, GError **error)
{
    forecasting work = {forecaster, paths, num_paths, control, values};
    size_t batches = (num_paths + PATHS_PER_BATCH - 1) / PATHS_PER_BATCH;
    return txs_parallel_for(control, batches, forecast_batch, &work, error);
}
