/* The learner `boosted_linear`: an elastic net by boosting, on the features and on the products of
 * two that the screen picks. */
#include "core/base/numeric.h"
#include "core/model/boosted/descent.h"
#include "core/model/boosted/pairs.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

extern const txs_learner txs_learner_boosted_linear;

static const char record_kind[] = "boosted_linear";

typedef struct {
    txs_model base;
    txs_features features;
    txs_sources sources;
    size_t width;
    double *centres; /* [feature], like the next three, over the training rows */
    double *spreads;
    double *lowest;
    double *highest;
    size_t num_pairs;
    uint32_t *pairs;      /* [pair][2] */
    double *coefficients; /* [intercept, the taxon's own features, pairs][taxon] */
} linear_model;

static void model_free(txs_model *base)
{
    linear_model *model = (linear_model *)base;
    txs_features_clear(&model->features);
    txs_sources_clear(&model->sources);
    g_free(model->centres);
    g_free(model->spreads);
    g_free(model->lowest);
    g_free(model->highest);
    g_free(model->pairs);
    g_free(model->coefficients);
    g_free(model);
}

static linear_model *model_new(void)
{
    linear_model *model = g_new0(linear_model, 1);
    model->base.learner = &txs_learner_boosted_linear;
    return model;
}

static size_t num_coefficients(const linear_model *model)
{
    return (1 + txs_sources_width(&model->sources, model->width) + model->num_pairs) *
           model->features.taxa;
}

static double held_near_training(const linear_model *model, const double *row, size_t feature,
                                 double slack)
{
    double margin = slack * (model->highest[feature] - model->lowest[feature]);
    return CLAMP(row[feature], model->lowest[feature] - margin, model->highest[feature] + margin);
}

/* Standardised, or the penalties would wipe out the products of features with a small spread. */
static double factor(const linear_model *model, const double *row, size_t feature)
{
    return (held_near_training(model, row, feature, 0) - model->centres[feature]) /
           model->spreads[feature];
}

/* Appends the products. A forecast feeds on itself, and a square would soon run away, so factors
 * stay within the training range, and abundances within one range of it. */
static double *with_products(const linear_model *model, const double *rows, size_t count)
{
    size_t width = model->width + model->num_pairs;
    size_t lags = model->features.lags.abundance * model->features.taxa;
    double *expanded = g_new(double, (count * width));
    for (size_t i = 0; i < count; i++) {
        const double *row = rows + i * model->width;
        double *out = expanded + i * width;
        for (size_t f = 0; f < model->width; f++) {
            *out++ = f < lags ? held_near_training(model, row, f, 1) : row[f];
        }
        for (size_t k = 0; k < model->num_pairs; k++) {
            *out++ = factor(model, row, model->pairs[2 * k]) *
                     factor(model, row, model->pairs[2 * k + 1]);
        }
    }
    return expanded;
}

static void measure_features(linear_model *model, const txs_rows *rows)
{
    model->width = rows->width;
    model->centres = txs_rows_centres(rows);
    model->spreads = g_new(double, rows->width);
    model->lowest = g_new(double, rows->width);
    model->highest = g_new(double, rows->width);
    for (size_t f = 0; f < rows->width; f++) {
        const double *column = rows->features + f;
        model->spreads[f] =
            gsl_stats_sd_with_fixed_mean(column, rows->width, rows->count, model->centres[f]);
        gsl_stats_minmax(&model->lowest[f], &model->highest[f], column, rows->width, rows->count);
    }
}

static bool fit(const txs_training *training, txs_control control, txs_model **out, GError **error)
{
    const txs_model_options *options = training->options;
    linear_model *model = model_new();
    *out = &model->base;
    model->num_pairs = (size_t)txs_model_setting(options, "interactions");
    model->pairs = g_new(uint32_t, 2 * model->num_pairs);
    g_auto(txs_rows) rows = {0};
    txs_features_learn(&model->features, training, false, &rows);
    if (!txs_sources_screen(&model->sources, &rows, options->lags.abundance,
                            (size_t)txs_model_setting(options, "sources"), control, error) ||
        !txs_screen_pairs(&rows, txs_control_part(control, 0), model->pairs, &model->num_pairs,
                          error)) {
        return false;
    }
    measure_features(model, &rows);
    double *expanded = with_products(model, rows.features, rows.count);
    g_free(rows.features);
    rows.features = expanded;
    rows.width += model->num_pairs;
    txs_descent settings = {
        .rounds = (size_t)txs_model_setting(options, "rounds"),
        .eta = txs_model_setting(options, "eta"),
        .alpha = txs_model_setting(options, "alpha"),
        .lambda = txs_model_setting(options, "lambda"),
    };
    model->coefficients = txs_descend(&rows, &model->sources, settings, control, error);
    return model->coefficients != NULL;
}

static bool predict(const txs_model *base, txs_history *const *histories, size_t count,
                    double *predictions, GError **error G_GNUC_UNUSED)
{
    const linear_model *model = (const linear_model *)base;
    size_t taxa = model->features.taxa;
    size_t width = model->width + model->num_pairs;
    g_autofree double *rows = txs_features_read(&model->features, histories, count, predictions);
    g_autofree double *expanded = with_products(model, rows, count);
    const txs_sources *sources = &model->sources;
    size_t private = sources->of_taxon != NULL ? sources->lags * sources->count : 0;
    size_t first_shared = txs_sources_column(sources, 0, private);
    const double *slopes = model->coefficients + taxa;
    txs_multiply(count, taxa, width - first_shared, TXS_PLAIN(expanded + first_shared, width),
                 TXS_PLAIN(slopes + private * taxa, taxa), 1, predictions, taxa);
    for (size_t i = 0; i < count; i++) {
        txs_add_scaled(predictions + i * taxa, 1, model->coefficients, taxa);
        txs_sources_add_lags(sources, expanded + i * width, slopes, predictions + i * taxa);
    }
    return true;
}

static GBytes *encode(const txs_model *base, GError **error G_GNUC_UNUSED)
{
    const linear_model *model = (const linear_model *)base;
    GVariantDict *record = txs_record_new(record_kind, 2);
    txs_features_put(&model->features, record);
    txs_sources_put(&model->sources, record);
    txs_record_put_numbers(record, "centres", model->centres, model->width);
    txs_record_put_numbers(record, "spreads", model->spreads, model->width);
    txs_record_put_numbers(record, "lowest", model->lowest, model->width);
    txs_record_put_numbers(record, "highest", model->highest, model->width);
    txs_record_put_size(record, "num_pairs", model->num_pairs);
    txs_record_put_indices(record, "pairs", model->pairs, 2 * model->num_pairs);
    txs_record_put_numbers(record, "coefficients", model->coefficients, num_coefficients(model));
    return txs_record_finish(record);
}

static txs_model *decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, record_kind, 2, error)) {
        return NULL;
    }
    linear_model *model = model_new();
    g_autoptr(txs_model) owner = &model->base;
    txs_features_get(&model->features, &reader);
    txs_sources_get(&model->sources, &model->features, &reader);
    model->width = txs_features_width(&model->features);
    model->centres = txs_reader_numbers(&reader, "centres", model->width);
    model->spreads = txs_reader_numbers(&reader, "spreads", model->width);
    model->lowest = txs_reader_numbers(&reader, "lowest", model->width);
    model->highest = txs_reader_numbers(&reader, "highest", model->width);
    model->num_pairs = txs_reader_size(&reader, "num_pairs");
    model->pairs = txs_reader_indices(&reader, "pairs", 2 * model->num_pairs);
    model->coefficients = txs_reader_numbers(&reader, "coefficients", num_coefficients(model));
    for (size_t k = 0; !reader.damaged && k < 2 * model->num_pairs; k++) {
        reader.damaged = model->pairs[k] >= model->width;
    }
    return txs_reader_check(&reader, error) ? g_steal_pointer(&owner) : NULL;
}

static txs_cost estimate(const txs_model_options *options, txs_shape shape)
{
    /* A multiplication and an addition in single precision, with the blocks' overhead. */
    const double operations_per_entry = 1.4;
    double width = 0;
    txs_cost cost = txs_features_estimate(options->lags, shape, &width);
    double own = txs_sources_estimate(options, shape, width, &cost);
    double pairs = txs_model_setting(options, "interactions");
    double terms = own + pairs;
    double rows = (double)shape.rows;
    double taxa = 16 * ceil((double)shape.taxa / 16);
    double rounds = txs_model_setting(options, "rounds");
    double grams = own < width ? (double)shape.taxa : 1;
    cost.bytes += 4 * terms * terms + 16 * rows * (width + pairs) + 3 * 8 * terms * taxa;
    cost.operations += 3 * rows * width * width +
                       terms * terms * (2 * rows * grams + operations_per_entry * rounds * taxa);
    return cost;
}

const txs_learner txs_learner_boosted_linear = {
    .name = "boosted_linear",
    .title = "boosted linear models",
    .adds_to_curves = true,
    .estimate = estimate,
    .fit = fit,
    .predict = predict,
    .encode = encode,
    .decode = decode,
    .free = model_free,
};
