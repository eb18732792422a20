#include "core/assess/baselines.h"

#include <string.h>

const char *const txs_baseline_names[] = {"last_value", "subject_mean", "lotka_volterra"};

typedef struct {
    txs_model base;
    bool averages;
} naive_model;

static void forecast(const txs_model *base, const txs_panel *panel,
                     const txs_forecast_request *request, double *values)
{
    size_t taxa = panel->num_taxa;
    g_autofree double *means = g_new(double, taxa);
    txs_mean_values(&request->path, taxa, means);
    const double *held =
        ((const naive_model *)base)->averages ? means : txs_last_values(&request->path, taxa);
    for (size_t t = 0; t < request->num_times; t++) {
        memcpy(values + t * taxa, held, taxa * sizeof(double));
    }
}

static void model_free(txs_model *model)
{
    g_free(model);
}

static const txs_learner naive = {.name = "naive", .forecast = forecast, .free = model_free};

txs_model *txs_baseline_fit(txs_baseline baseline, const txs_design *design, GError **error)
{
    if (baseline == TXS_BASELINE_LOTKA_VOLTERRA) {
        return txs_lotka_volterra_fit(design, error);
    }
    naive_model *model = g_new(naive_model, 1);
    *model = (naive_model){{&naive}, baseline == TXS_BASELINE_SUBJECT_MEAN};
    return &model->base;
}
