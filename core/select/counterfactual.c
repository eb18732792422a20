#include "core/select/counterfactual.h"

#include "core/base/numeric.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    PATHS_AT_ONCE = 64
};

static size_t scenario_size(const txs_counterfactual *counterfactual)
{
    return counterfactual->experiment->question.horizon * counterfactual->panel->num_taxa;
}

static size_t subject_size(const txs_counterfactual *counterfactual)
{
    return counterfactual->experiment->question.num_scenarios * scenario_size(counterfactual);
}

/* Writes [subject][scenario][lag][taxon] for `count` subjects from `first` on. */
static bool forecast_subjects(const txs_counterfactual *counterfactual, const txs_model *model,
                              size_t first, size_t count, txs_control control, double *values,
                              GError **error)
{
    const txs_experiment *experiment = counterfactual->experiment;
    const txs_question *question = &experiment->question;
    size_t num_paths = count * question->num_scenarios;
    g_autofree txs_path *paths = g_new(txs_path, num_paths);
    for (size_t k = 0; k < num_paths; k++) {
        paths[k] = txs_experiment_path(experiment,
                                       counterfactual->paths[first + k / question->num_scenarios],
                                       k % question->num_scenarios);
    }
    txs_forecaster forecaster = {model, counterfactual->panel, question->model->lags,
                                 question->horizon, true};
    return txs_forecast(&forecaster, paths, num_paths, control, values, error);
}

static bool measure_means(const void *data, const txs_model *model,
                          const bool *subset G_GNUC_UNUSED, txs_control control, double *means,
                          GError **error)
{
    const txs_counterfactual *counterfactual = data;
    size_t subjects = counterfactual->panel->num_series;
    size_t size = subject_size(counterfactual);
    size_t at_once = MAX(PATHS_AT_ONCE / counterfactual->experiment->question.num_scenarios, 1);
    g_autofree double *values = g_new(double, (MIN(at_once, subjects) * size));
    for (size_t first = 0; first < subjects; first += at_once) {
        size_t count = MIN(at_once, subjects - first);
        if (!forecast_subjects(counterfactual, model, first, count, control, values, error)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < size; k++) {
                means[k] += values[i * size + k] / (double)subjects;
            }
        }
    }
    return true;
}

size_t txs_counterfactual_num_tasks(const txs_counterfactual *counterfactual)
{
    return 1 + txs_experiment_num_batches(counterfactual->experiment);
}

GBytes *txs_counterfactual_run_task(const txs_counterfactual *counterfactual, size_t index,
                                    txs_control control, GError **error)
{
    const txs_experiment *experiment = counterfactual->experiment;
    size_t size = subject_size(counterfactual);
    if (index > 0) {
        return txs_experiment_run_batch(experiment, index - 1, measure_means, counterfactual, size,
                                        control, error);
    }
    g_autoptr(txs_model) model = txs_train_on_all(txs_experiment_training(experiment),
                                                  txs_control_part(control, 0.7), error);
    size_t subjects = counterfactual->panel->num_series;
    g_autofree double *values = g_new(double, (subjects * size));
    if (model == NULL || !forecast_subjects(counterfactual, model, 0, subjects,
                                            txs_control_part(control, 0.3), values, error)) {
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&values), subjects * size * sizeof(double));
}

txs_trajectories *txs_trajectories_join(const txs_counterfactual *counterfactual,
                                        GBytes *const *task_outputs, GError **error)
{
    const txs_splits *splits = counterfactual->experiment->splits;
    size_t size = subject_size(counterfactual);
    size_t bytes = counterfactual->panel->num_series * size * sizeof(double);
    if (g_bytes_get_size(task_outputs[0]) != bytes) {
        txs_fail(error, TXS_ERROR_CORRUPT, "A task's output has the wrong size.");
        return NULL;
    }
    double *halves = txs_experiment_join(counterfactual->experiment, task_outputs + 1, size, error);
    if (halves == NULL) {
        return NULL;
    }
    txs_trajectories *trajectories = g_new(txs_trajectories, 1);
    *trajectories = (txs_trajectories){
        *counterfactual, g_memdup2(g_bytes_get_data(task_outputs[0], NULL), bytes), halves,
        splits->count > 0 ? gsl_cdf_tdist_Pinv(0.95, splits->degrees_of_freedom) : NAN};
    return trajectories;
}

void txs_trajectories_free(txs_trajectories *trajectories)
{
    g_free(trajectories->values);
    g_free(trajectories->halves);
    g_free(trajectories);
}

/* `row` is a subject of `values`, or a half of `halves`; `cell` is lag * taxa + taxon. */
static double compared(const txs_trajectories *trajectories, const double *table, size_t row,
                       size_t scenario, size_t against, size_t cell)
{
    size_t size = scenario_size(&trajectories->counterfactual);
    const double *values = table + row * subject_size(&trajectories->counterfactual) + cell;
    return values[scenario * size] - (against != TXS_NO_SCENARIO ? values[against * size] : 0);
}

txs_summary txs_trajectories_summarise(const txs_trajectories *trajectories, size_t scenario,
                                       size_t against, size_t lag, size_t taxon)
{
    const txs_panel *panel = trajectories->counterfactual.panel;
    const txs_splits *splits = trajectories->counterfactual.experiment->splits;
    size_t cell = lag * panel->num_taxa + taxon;
    size_t count = panel->num_series;
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = compared(trajectories, trajectories->values, i, scenario, against, cell);
    }
    double squares = 0;
    for (size_t half = 0; half < 2 * splits->count; half += 2) {
        squares +=
            pow(compared(trajectories, trajectories->halves, half, scenario, against, cell) -
                    compared(trajectories, trajectories->halves, half + 1, scenario, against, cell),
                2) /
            (double)splits->count;
    }
    /* The mean is uncertain through the model, and through the subjects that it is taken over. */
    double sampling = count > 1 ? gsl_stats_sd(values, 1, count) / sqrt((double)count) : 0;
    double model = txs_split_standard_error(splits->first_share, squares) *
                   txs_drift_inflation(trajectories->counterfactual.experiment->drift, lag);
    double margin = trajectories->quantile * hypot(model, sampling);
    txs_summary summary = {.mean = txs_mean(values, count)};
    summary.median = txs_quantile(values, count, 0.5);
    summary.q25 = txs_quantile(values, count, 0.25);
    summary.q75 = txs_quantile(values, count, 0.75);
    summary.lower = summary.mean - margin;
    summary.upper = summary.mean + margin;
    if (against == TXS_NO_SCENARIO && summary.lower < panel->floor) {
        summary.lower = panel->floor;
    }
    return summary;
}

txs_halves *txs_trajectories_halves(const txs_trajectories *trajectories, size_t scenario,
                                    size_t against)
{
    const txs_experiment *experiment = trajectories->counterfactual.experiment;
    size_t size = scenario_size(&trajectories->counterfactual);
    size_t total = 2 * experiment->splits->count * size;
    double *effects = g_new(double, total);
    for (size_t k = 0; k < total; k++) {
        effects[k] =
            compared(trajectories, trajectories->halves, k / size, scenario, against, k % size);
    }
    return txs_experiment_halves(experiment, effects, true);
}
