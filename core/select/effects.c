#include "core/select/effects.h"

#include "core/base/numeric.h"

#include <string.h>

enum {
    PATHS_AT_ONCE = 24, /* a multiple of the scenarios */
    MOST_SCENARIOS = 4,
};
static const double scenario_signs[MOST_SCENARIOS] = {1, -1, -1, 1};

static void refuse_few_units(const txs_experiment *experiment, GError **error)
{
    const txs_question *question = &experiment->question;
    const char *units = question->group != NULL ? "groups" : "subjects";
    if (question->moderator != NULL) {
        txs_add_fault(error, TXS_FIELD("moderator"), "too_few_exposed",
                      "A host factor needs at least %d exposed %s on either side of it, and %s has "
                      "%zu on one side.",
                      TXS_FEWEST_EXPOSED_UNITS, units, question->moderator->name,
                      experiment->splits->num_informative);
    } else {
        txs_add_fault(error, TXS_FIELD("treated"), "too_few_exposed",
                      "A selection needs at least %d exposed %s, and this study has %zu. Forecasts "
                      "and counterfactuals still work.",
                      TXS_FEWEST_EXPOSED_UNITS, units, experiment->splits->num_informative);
    }
}

txs_experiment *txs_effects_plan(const txs_question *question, txs_control control,
                                 GPtrArray *notices, GError **error)
{
    g_autoptr(txs_experiment) experiment = txs_experiment_new(question, control, notices, error);
    if (experiment == NULL) {
        return NULL;
    }
    if (memchr(experiment->contrast, true, question->study->num_interventions) == NULL) {
        txs_add_fault(error, TXS_FIELD("treated"), "scenarios_agree",
                      "The treated and control scenarios are the same, so there is nothing to "
                      "compare.");
    } else if (experiment->splits->num_informative < TXS_FEWEST_EXPOSED_UNITS) {
        refuse_few_units(experiment, error);
    }
    return *error == NULL ? g_steal_pointer(&experiment) : NULL;
}

TXS_VECTORISED static void add_difference(double *restrict sum, double sign, const double *left,
                                          const double *right, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        sum[k] += sign * (left[k] - right[k]);
    }
}

/* Every subject at its origin, which is the same for all halves. */
typedef struct {
    const txs_experiment *experiment;
    txs_path *paths;
    GPtrArray *histories;
} starts;

/* Forecasts are not clipped here: the floor would shrink falls and not rises, and so tilt the
 * mirror statistics of rare taxa. */
static bool measure_effects(const void *data, const txs_model *model, const bool *subset,
                            txs_control control, double *effects, GError **error)
{
    const starts *from = data;
    const txs_question *question = &from->experiment->question;
    const txs_panel *panel = from->experiment->prepared->panel;
    size_t size = question->horizon * panel->num_taxa;
    txs_forecaster forecaster = {model, panel, question->model->lags, question->horizon, false};
    txs_path paths[PATHS_AT_ONCE];
    g_autofree double *values = g_new(double, (PATHS_AT_ONCE * size));
    g_autoptr(GPtrArray) histories =
        g_ptr_array_new_with_free_func((GDestroyNotify)txs_history_free);
    for (size_t path = 0; path < PATHS_AT_ONCE; path++) {
        g_ptr_array_add(histories, txs_history_new(panel, forecaster.lags));
    }
    size_t num_paths = 0;
    double subjects = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        subjects += subset[i];
    }
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t s = 0; subset[i] && s < question->num_scenarios; s++, num_paths++) {
            paths[num_paths] = txs_experiment_path(from->experiment, from->paths[i], s);
            txs_history_copy(histories->pdata[num_paths], from->histories->pdata[i]);
        }
        if (num_paths == 0 || (num_paths < PATHS_AT_ONCE && i + 1 < panel->num_series)) {
            continue;
        }
        if (!txs_forecast_from(&forecaster, paths, (txs_history **)histories->pdata, num_paths,
                               control, values, error)) {
            return false;
        }
        for (size_t path = 0; path < num_paths; path += 2) {
            add_difference(effects, scenario_signs[path % question->num_scenarios] / subjects,
                           values + path * size, values + (path + 1) * size, size);
        }
        num_paths = 0;
    }
    return true;
}

static size_t effect_count(const txs_experiment *experiment)
{
    return experiment->question.horizon * experiment->prepared->panel->num_taxa;
}

GBytes *txs_effects_run_batch(const txs_experiment *experiment, size_t batch, txs_control control,
                              GError **error)
{
    const txs_panel *panel = experiment->prepared->panel;
    g_autofree txs_path *paths = g_new(txs_path, panel->num_series);
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        paths[i] = (txs_path){.series = series, .origin = txs_series_default_origin(panel, series)};
    }
    g_autoptr(GPtrArray) histories =
        txs_paths_start(panel, experiment->question.model->lags, paths, panel->num_series);
    starts from = {experiment, paths, histories};
    return txs_experiment_run_batch(experiment, batch, measure_effects, &from,
                                    effect_count(experiment), control, error);
}

static size_t first_agreeing_lag(const txs_experiment *experiment)
{
    size_t inputs = experiment->prepared->panel->num_interventions;
    size_t size = experiment->question.horizon * inputs;
    size_t k = size;
    while (k > 0 && experiment->exposures[k - 1] == experiment->exposures[size + k - 1]) {
        k--;
    }
    return (k + inputs - 1) / inputs;
}

txs_halves *txs_effects_join(const txs_experiment *experiment, GBytes *const *batches, bool shift,
                             GError **error)
{
    double *effects = txs_experiment_join(experiment, batches, effect_count(experiment), error);
    if (effects == NULL) {
        return NULL;
    }
    txs_halves *halves = txs_experiment_halves(experiment, effects, shift);
    halves->agree_from = first_agreeing_lag(experiment);
    return halves;
}

typedef struct {
    const txs_experiment *experiment;
    txs_control control;
    GPtrArray *batches;
} batch_loop;

static bool run_batch(void *data, size_t batch, GError **error)
{
    batch_loop *loop = data;
    loop->batches->pdata[batch] =
        txs_effects_run_batch(loop->experiment, batch, loop->control, error);
    return loop->batches->pdata[batch] != NULL;
}

txs_halves *txs_effects_run(const txs_experiment *experiment, bool shift, txs_control control,
                            GError **error)
{
    g_autoptr(GPtrArray) batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(batches, (int)txs_experiment_num_batches(experiment));
    batch_loop loop = {experiment, txs_control_part(control, 0), batches};
    if (!txs_parallel_for(control, batches->len, run_batch, &loop, error)) {
        return NULL;
    }
    return txs_effects_join(experiment, (GBytes **)batches->pdata, shift, error);
}
