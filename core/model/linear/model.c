/* The forecasts of the `linear` learner, in real time: the population's curves, plus the subject's
 * level and wander, moved towards the median by a blend of signals. Nothing is fed back in, and a
 * forecast stays within the values of its taxon in training and in the subject's own past. */
#include "core/base/numeric.h"
#include "core/base/record.h"
#include "core/design/guards.h"
#include "core/model/linear/blend.h"

#include <math.h>
#include <string.h>

enum {
    MODEL_VERSION = 3
};
static const char record_kind[] = "linear model";

extern const txs_learner txs_learner_linear;

typedef struct {
    txs_model base;
    txs_terms terms;
    txs_population population;
    double *weights; /* [signal] */
} linear_model;

static linear_model *model_new(void)
{
    linear_model *model = g_new0(linear_model, 1);
    model->base.learner = &txs_learner_linear;
    return model;
}

static void model_free(txs_model *base)
{
    linear_model *model = (linear_model *)base;
    txs_terms_clear(&model->terms);
    txs_population_clear(&model->population);
    g_free(model->weights);
    g_free(model);
}

static txs_cost estimate(const txs_model_options *options G_GNUC_UNUSED, txs_shape shape)
{
    const double blend_operations = 7e8;
    const double blend_bytes = 8e6;
    double rows = (double)shape.rows;
    double terms = txs_shape_terms(shape);
    double columns = 2 * (double)shape.taxa;
    double values = terms * (rows / (double)MAX(shape.subjects, 1) + 6 * terms) +
                    columns * (3 * terms + (double)shape.subjects);
    return (txs_cost){blend_bytes + sizeof(double) * values,
                      blend_operations + 200 * rows * columns +
                          200 * terms * (rows + terms * terms)};
}

static bool fit(const txs_training *training, txs_control control, txs_model **fitted,
                GError **error)
{
    if (!txs_design_check_width(training->design, error)) {
        return false;
    }
    linear_model *model = model_new();
    *fitted = &model->base;
    model->weights = txs_zeros(TXS_NUM_SIGNALS);
    g_autoptr(GBytes) terms = txs_terms_encode(&training->design->terms);
    txs_control half = txs_control_part(control, 0.5);
    return txs_terms_decode(&model->terms, terms, error) &&
           txs_population_init(&model->population, training, 1, half, error) &&
           txs_blend_learn(training, half, model->weights, error);
}

typedef struct {
    const linear_model *model;
    double *lowest;
    double *highest;
    double *values;
} forecasting;

static void write_time(void *data, size_t time, const double *expected, const double *signals)
{
    const forecasting *work = data;
    size_t taxa = work->model->population.num_taxa;
    double *out = memcpy(work->values + time * taxa, expected, taxa * sizeof(double));
    for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
        txs_add_scaled(out, work->model->weights[s], signals + s * taxa, taxa);
    }
    for (size_t j = 0; j < taxa; j++) {
        out[j] = CLAMP(out[j], work->lowest[j], work->highest[j]);
    }
}

static void forecast(const txs_model *base, const txs_panel *panel,
                     const txs_forecast_request *request, double *values)
{
    const linear_model *model = (const linear_model *)base;
    size_t taxa = panel->num_taxa;
    g_autofree double *lowest = g_memdup2(model->population.lowest, taxa * sizeof(double));
    g_autofree double *highest = g_memdup2(model->population.highest, taxa * sizeof(double));
    for (size_t v = 0; v <= request->path.origin; v++) {
        const double *own = request->path.series->abundance + v * taxa;
        for (size_t j = 0; j < taxa; j++) {
            lowest[j] = MIN(lowest[j], own[j]);
            highest[j] = MAX(highest[j], own[j]);
        }
    }
    forecasting work = {model, lowest, highest, NULL};
    work.values = values;
    txs_signals_find(&model->population, &model->terms, panel, request, write_time, &work);
}

static bool shows(const txs_model *base, const txs_forecast_request *request, double time)
{
    const txs_terms *terms = &((const linear_model *)base)->terms;
    g_autofree double *row = txs_zeros(terms->width);
    bool seen = true;
    for (size_t d = 0; d < terms->num_interventions; d++) {
        seen &= txs_terms_add_response(terms, d, request->courses, request->path.series->covariates,
                                       time, 0, row);
    }
    return seen;
}

static GBytes *encode(const txs_model *base, GError **error G_GNUC_UNUSED)
{
    const linear_model *model = (const linear_model *)base;
    const txs_population *population = &model->population;
    size_t taxa = population->num_taxa;
    g_autoptr(GBytes) terms = txs_terms_encode(&model->terms);
    GVariantDict *record = txs_record_new(record_kind, MODEL_VERSION);
    txs_record_put_bytes(record, "terms", terms);
    txs_record_put_size(record, "num_taxa", taxa);
    txs_record_put_number(record, "wander", population->noise.wander);
    txs_record_put_number(record, "memory", population->noise.memory);
    txs_record_put_numbers(record, "coefficients", population->coefficients,
                           model->terms.width * 2 * taxa);
    txs_record_put_numbers(record, "within", population->within, 2 * taxa);
    txs_record_put_numbers(record, "between", population->between, 2 * taxa);
    txs_record_put_numbers(record, "lowest", population->lowest, taxa);
    txs_record_put_numbers(record, "highest", population->highest, taxa);
    txs_record_put_numbers(record, "weights", model->weights, TXS_NUM_SIGNALS);
    return txs_record_finish(record);
}

static txs_model *decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, record_kind, MODEL_VERSION, error)) {
        return NULL;
    }
    linear_model *model = model_new();
    g_autoptr(txs_model) owner = &model->base;
    g_autoptr(GBytes) terms = txs_reader_bytes(&reader, "terms");
    if (!txs_reader_check(&reader, error) || !txs_terms_decode(&model->terms, terms, error)) {
        return NULL;
    }
    size_t taxa = txs_reader_size(&reader, "num_taxa");
    model->population = (txs_population){
        taxa,
        1,
        {txs_reader_number(&reader, "wander"), txs_reader_number(&reader, "memory"), 0},
        txs_reader_numbers(&reader, "coefficients", model->terms.width * 2 * taxa),
        txs_reader_numbers(&reader, "within", 2 * taxa),
        txs_reader_numbers(&reader, "between", 2 * taxa),
        txs_reader_numbers(&reader, "lowest", taxa),
        txs_reader_numbers(&reader, "highest", taxa)};
    model->weights = txs_reader_numbers(&reader, "weights", TXS_NUM_SIGNALS);
    return txs_reader_check(&reader, error) ? g_steal_pointer(&owner) : NULL;
}

const txs_learner txs_learner_linear = {
    .name = "linear",
    .title = "response curves",
    .estimate = estimate,
    .fit = fit,
    .forecast = forecast,
    .shows = shows,
    .encode = encode,
    .decode = decode,
    .free = model_free,
};
