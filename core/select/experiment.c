#include "core/select/experiment.h"

#include "core/base/notices.h"
#include "core/base/random.h"
#include "core/select/shift.h"
#include "core/select/vetting.h"

#include <math.h>
#include <string.h>

void txs_scenario_clear(txs_scenario *scenario)
{
    g_clear_pointer(&scenario->exposure, g_free);
    g_clear_pointer(&scenario->covariates, g_free);
}

static void fill_exposures(txs_experiment *experiment)
{
    const txs_question *question = &experiment->question;
    const txs_panel *panel = experiment->prepared->panel;
    size_t inputs = panel->num_interventions;
    size_t size = question->horizon * inputs;
    experiment->exposures = g_new0(double, (question->num_scenarios * size + 1));
    experiment->contrast = g_new0(bool, inputs + 1);
    for (size_t s = 0; s < question->num_scenarios; s++) {
        for (size_t k = 0; k < size; k++) {
            double value = question->scenarios[s].exposure[k];
            value = isnan(value) ? panel->inputs[k % inputs].rest : value;
            experiment->exposures[s * size + k] = value;
            experiment->contrast[k % inputs] |= value != experiment->exposures[k];
        }
    }
}

static void encode_covariates(txs_experiment *experiment, GError **error)
{
    const txs_question *question = &experiment->question;
    const txs_recipe *recipe = experiment->prepared->recipe;
    size_t columns = recipe->num_columns;
    experiment->covariates = g_new(double, question->num_scenarios *columns + 1);
    for (size_t k = 0; k < question->num_scenarios * columns; k++) {
        experiment->covariates[k] = NAN;
    }
    for (size_t s = 0; s < question->num_scenarios; s++) {
        const double *given = question->scenarios[s].covariates;
        for (size_t e = 0; given != NULL && e < recipe->num_encodings; e++) {
            size_t c = question->prepare->covariates[e];
            char **levels = question->study->covariates[c].levels;
            if (isnan(given[c])) {
                continue;
            }
            const char *level = levels != NULL ? levels[(size_t)given[c]] : NULL;
            if (!txs_encoding_write(&recipe->encodings[e], given[c], level,
                                    experiment->covariates + s * columns)) {
                txs_add_fault(error, TXS_FIELD("prepare.subjects"), "level_not_trained",
                              "No training subject has %s = %s.", recipe->encodings[e].name, level);
            }
        }
    }
}

void txs_report_extrapolation(const txs_recipe *recipe, const double *exposures, size_t num_steps,
                              GPtrArray *notices)
{
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        const txs_input *input = &recipe->inputs[d];
        for (size_t step = 0; step < num_steps; step++) {
            double value = exposures[step * recipe->num_interventions + d];
            if (value < input->min || value > input->max) {
                txs_notices_add(notices, "extrapolated",
                                "%s = %g lies outside the range seen in training, %g to %g. The "
                                "result there rests on the model's form, not on data.",
                                recipe->interventions[d], value, input->min, input->max);
                break;
            }
        }
    }
}

txs_experiment *txs_experiment_new(const txs_question *question, txs_control control,
                                   GPtrArray *notices, GError **error)
{
    g_autoptr(txs_experiment) experiment = g_new(txs_experiment, 1);
    *experiment = (txs_experiment){
        .question = *question,
        .prepared = txs_prepare_panel(question->study, question->prepare, control, notices, error)};
    if (experiment->prepared == NULL) {
        return NULL;
    }
    const txs_recipe *recipe = experiment->prepared->recipe;
    fill_exposures(experiment);
    encode_covariates(experiment, error);
    txs_experiment_vet(experiment, notices, error);
    if (*error != NULL) {
        return NULL;
    }
    txs_report_extrapolation(recipe, experiment->exposures,
                             question->num_scenarios * question->horizon, notices);
    bool compares = memchr(experiment->contrast, true, recipe->num_interventions) != NULL;
    txs_split_request request = {.study = question->study,
                                 .prepared = experiment->prepared,
                                 .contrast = compares ? experiment->contrast : NULL,
                                 .group = question->group,
                                 .sides = experiment->sides,
                                 .wanted = question->splits,
                                 .seed = question->seed};
    experiment->splits = txs_splits_new(&request);
    return g_steal_pointer(&experiment);
}

void txs_experiment_free(txs_experiment *experiment)
{
    g_clear_pointer(&experiment->prepared, txs_prepared_free);
    g_clear_pointer(&experiment->splits, txs_splits_free);
    g_free(experiment->contrast);
    g_free(experiment->exposures);
    g_free(experiment->covariates);
    g_free(experiment->sides);
    g_free(experiment);
}

txs_training txs_experiment_training(const txs_experiment *experiment)
{
    return (txs_training){.panel = experiment->prepared->panel,
                          .options = experiment->question.model,
                          .time = &experiment->prepared->time,
                          .purpose = TXS_PURPOSE_EFFECT,
                          .seed = experiment->question.seed};
}

txs_path txs_experiment_path(const txs_experiment *experiment, txs_path start, size_t scenario)
{
    const txs_panel *panel = experiment->prepared->panel;
    start.exposure =
        experiment->exposures + scenario * experiment->question.horizon * panel->num_interventions;
    start.covariates = experiment->covariates + scenario * panel->num_covariates;
    return start;
}

txs_halves *txs_experiment_halves(const txs_experiment *experiment, double *effects, bool shift)
{
    txs_halves *halves = g_new(txs_halves, 1);
    *halves = (txs_halves){.num_splits = experiment->splits->count,
                           .horizon = experiment->question.horizon,
                           .num_taxa = experiment->prepared->panel->num_taxa,
                           .effects = effects,
                           .slopes = shift ? txs_shift_slopes(experiment->prepared) : NULL,
                           .first_share = experiment->splits->first_share,
                           .degrees_of_freedom = experiment->splits->degrees_of_freedom,
                           .drift = experiment->drift,
                           .agree_from = experiment->question.horizon};
    return halves;
}

static size_t batch_size(const txs_experiment *experiment)
{
    return experiment->question.model->learner->shares_work ? TXS_MOST_SHARED_FITS / 2 : 1;
}

size_t txs_experiment_num_batches(const txs_experiment *experiment)
{
    return (experiment->splits->count + batch_size(experiment) - 1) / batch_size(experiment);
}

static size_t halves_in_batch(const txs_experiment *experiment, size_t batch)
{
    size_t size = batch_size(experiment);
    return 2 * MIN(size, experiment->splits->count - batch * size);
}

typedef struct {
    const txs_training *training;
    GPtrArray *models;
    txs_half_measure measure;
    const void *data;
    size_t size;
    txs_control control;
    double *values;
} measuring;

static bool measure_half(void *data, size_t half, GError **error)
{
    measuring *work = data;
    g_autoptr(txs_model) model = g_steal_pointer(&work->models->pdata[half]);
    const bool *subset = work->training->subsets + half * work->training->panel->num_series;
    return work->measure(work->data, model, subset, work->control, work->values + half * work->size,
                         error);
}

GBytes *txs_experiment_run_batch(const txs_experiment *experiment, size_t batch,
                                 txs_half_measure measure, const void *data, size_t size,
                                 txs_control control, GError **error)
{
    txs_training training = txs_experiment_training(experiment);
    training.seed = txs_random_derive(training.seed, "batch", batch);
    training.num_subsets = halves_in_batch(experiment, batch);
    training.subsets = experiment->splits->halves +
                       2 * batch * batch_size(experiment) * training.panel->num_series;
    g_autoptr(GPtrArray) models = txs_train(&training, txs_control_part(control, 0.7), error);
    if (models == NULL) {
        return NULL;
    }
    size_t total = training.num_subsets * size;
    g_autofree double *values = g_new0(double, total);
    measuring work = {&training, models, measure, data, size, txs_control_part(control, 0), values};
    if (!txs_parallel_for(txs_control_part(control, 0.3), training.num_subsets, measure_half, &work,
                          error)) {
        return NULL;
    }
    for (size_t k = 0; k < total; k++) {
        if (!isfinite(values[k])) {
            txs_add_fault(error, TXS_FIELD("horizon"), "diverged",
                          "The forecasts grow without bound. Try a shorter horizon, a transform "
                          "with a logarithm, or scenarios nearer to what was observed.");
            return NULL;
        }
    }
    return g_bytes_new_take(g_steal_pointer(&values), total * sizeof(double));
}

double *txs_experiment_join(const txs_experiment *experiment, GBytes *const *batches, size_t size,
                            GError **error)
{
    g_autofree double *values = g_new(double, 2 * experiment->splits->count * size + 1);
    double *next = values;
    for (size_t batch = 0; batch < txs_experiment_num_batches(experiment); batch++) {
        size_t count = halves_in_batch(experiment, batch) * size;
        if (g_bytes_get_size(batches[batch]) != count * sizeof(double)) {
            txs_fail(error, TXS_ERROR_CORRUPT, "A task's output has the wrong size.");
            return NULL;
        }
        memcpy(next, g_bytes_get_data(batches[batch], NULL), count * sizeof(double));
        next += count;
    }
    return g_steal_pointer(&values);
}

char *txs_contrast_words(const txs_experiment *experiment)
{
    const txs_recipe *recipe = experiment->prepared->recipe;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        if (experiment->contrast[d]) {
            g_ptr_array_add(names, recipe->interventions[d]);
        }
    }
    return names->len > 0 ? txs_list_examples((const char *const *)names->pdata, names->len)
                          : g_strdup("the intervention");
}
