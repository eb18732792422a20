#include "core/assess/baselines.h"

#include <string.h>

const char *const txs_baseline_names[] = {"last_value", "subject_mean", "lotka_volterra"};

typedef struct {
    txs_model base;
    bool averages;
} naive_model;

/* Feeding the mean back in leaves it as it is, so both forecasts stay flat. */
static bool predict(const txs_model *base, txs_history *const *histories, size_t count,
                    double *predictions, GError **error G_GNUC_UNUSED)
{
    bool averages = ((const naive_model *)base)->averages;
    for (size_t i = 0; i < count; i++) {
        size_t taxa = histories[i]->taxa.count;
        memcpy(predictions + i * taxa, averages ? histories[i]->baseline : histories[i]->abundance,
               taxa * sizeof(double));
    }
    return true;
}

static void model_free(txs_model *model)
{
    g_free(model);
}

static const txs_learner naive = {.name = "naive", .predict = predict, .free = model_free};

txs_model *txs_baseline_fit(txs_baseline baseline, const txs_design *design, GError **error)
{
    if (baseline == TXS_BASELINE_LOTKA_VOLTERRA) {
        return txs_lotka_volterra_fit(design, error);
    }
    naive_model *model = g_new(naive_model, 1);
    *model = (naive_model){{&naive}, baseline == TXS_BASELINE_SUBJECT_MEAN};
    return &model->base;
}
