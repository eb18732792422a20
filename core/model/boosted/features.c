#include "core/model/boosted/features.h"

#include "core/base/numeric.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* On the sum of squares; just enough to settle terms that the design cannot tell apart. */
static const double input_penalty = 0.25;
static const double time_penalty = 0.01;

static size_t lag_width(const txs_features *features)
{
    return features->lags.abundance * features->taxa;
}

static size_t exposure_width(const txs_features *features)
{
    return features->lags.intervention * features->interventions * (1 + features->covariates);
}

/* The time terms now, and their means over the subject's past. Without knots, an intercept. */
static size_t time_width(const txs_features *features)
{
    return MAX(2 * features->time.num_knots, 1);
}

/* The exposures, the covariates, the mean past exposures and the time terms. */
static size_t design_width(const txs_features *features)
{
    return 2 * exposure_width(features) + features->covariates + time_width(features);
}

size_t txs_features_width(const txs_features *features)
{
    return lag_width(features) + exposure_width(features) + features->covariates +
           (features->design_slopes == NULL ? features->time.num_knots : 0);
}

static double *write_exposures(const txs_features *features, const double *exposure,
                               const double *covariates, double *out)
{
    size_t count = features->lags.intervention * features->interventions;
    for (size_t c = 0; c <= features->covariates; c++) {
        for (size_t i = 0; i < count; i++) {
            *out++ = exposure[i] / features->scales[i % features->interventions] *
                     (c > 0 ? covariates[c - 1] : 1);
        }
    }
    return out;
}

static double *write_inputs(const txs_features *features, const txs_history *history, double *out)
{
    out = write_exposures(features, history->exposure, history->covariates, out);
    return mempcpy(out, history->covariates, features->covariates * sizeof(double));
}

/* For effects, also writes the design's terms, and leaves the regression to the caller. */
static void write_row(const txs_features *features, const txs_history *history, double *row,
                      double *design)
{
    memcpy(row, history->abundance, lag_width(features) * sizeof(double));
    double *time_terms = write_inputs(features, history, row + lag_width(features));
    if (features->design_slopes != NULL) {
        for (size_t p = 0; p < features->lags.abundance; p++) {
            for (size_t j = 0; j < features->taxa; j++) {
                row[p * features->taxa + j] -= history->baseline[j];
            }
        }
        design = write_inputs(features, history, design);
        time_terms = write_exposures(features, history->past_exposure, history->covariates, design);
        time_terms[0] = 1;
        txs_history_past_time(history, &features->time, time_terms + features->time.num_knots);
    }
    if (features->time.num_knots > 0) {
        txs_time_basis_evaluate(&features->time, history->step, time_terms);
    }
}

/* Takes from `columns` columns of `values` what the design predicts of them. */
static void remove_design(const txs_features *features, const double *design, size_t count,
                          size_t first_slope, size_t columns, double *values, size_t stride)
{
    size_t terms = design_width(features);
    g_autofree double *negated = g_new(double, (count * terms));
    for (size_t i = 0; i < count * terms; i++) {
        negated[i] = -design[i];
    }
    txs_multiply(
        count, columns, terms, TXS_PLAIN(negated, terms),
        TXS_PLAIN(features->design_slopes + first_slope, lag_width(features) + features->taxa), 1,
        values, stride);
}

static bool regress_on_design(txs_features *features, const double *design, txs_rows *rows,
                              GError **error)
{
    size_t terms = design_width(features);
    size_t lags = lag_width(features);
    size_t outputs = lags + features->taxa;
    txs_operand transposed = TXS_TRANSPOSED(design, terms);
    g_autofree double *inverse = g_new(double, (terms * terms));
    txs_multiply(terms, terms, rows->count, transposed, TXS_PLAIN(design, terms), 0, inverse,
                 terms);
    for (size_t k = 0; k < terms; k++) {
        inverse[k * terms + k] += k < terms - time_width(features) ? input_penalty : time_penalty;
    }
    if (!txs_invert_positive(inverse, terms)) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "The interventions or covariates are too large to compute with.");
    }
    g_autofree double *products = g_new(double, (terms * outputs));
    txs_multiply(terms, lags, rows->count, transposed, TXS_PLAIN(rows->features, rows->width), 0,
                 products, outputs);
    txs_multiply(terms, rows->taxa, rows->count, transposed, TXS_PLAIN(rows->targets, rows->taxa),
                 0, products + lags, outputs);
    txs_multiply(terms, outputs, terms, TXS_PLAIN(inverse, terms), TXS_PLAIN(products, outputs), 0,
                 features->design_slopes, outputs);
    remove_design(features, design, rows->count, 0, lags, rows->features, rows->width);
    remove_design(features, design, rows->count, lags, rows->taxa, rows->targets, rows->taxa);
    return true;
}

/* Takes from each target its regression on the subject's past mean of that taxon. */
static void regress_on_baselines(txs_features *features, const double *baselines, txs_rows *rows)
{
    size_t taxa = rows->taxa;
    for (size_t j = 0; j < taxa && rows->count > 1; j++) {
        double variance = gsl_stats_variance(baselines + j, taxa, rows->count);
        double covariance =
            gsl_stats_covariance(baselines + j, taxa, rows->targets + j, taxa, rows->count);
        double slope = variance > 0 ? CLAMP(covariance / variance, 0, 1) : 0;
        features->personal_slopes[j] = slope;
        for (size_t k = j; k < rows->count * taxa; k += taxa) {
            rows->targets[k] -= slope * baselines[k];
        }
    }
}

static void describe(txs_features *features, const txs_training *training)
{
    const txs_panel *panel = training->panel;
    size_t knots = training->time->num_knots;
    *features = (txs_features){
        .taxa = panel->num_taxa,
        .interventions = panel->num_interventions,
        .covariates = panel->num_covariates,
        .lags = training->options->lags,
        .scales = g_new(double, panel->num_interventions),
        .personal_slopes = g_new0(double, panel->num_taxa),
        .time = {knots, g_memdup2(training->time->knots, knots * sizeof(double))},
    };
    for (size_t d = 0; d < panel->num_interventions; d++) {
        features->scales[d] = panel->inputs[d].scale;
    }
    if (training->purpose == TXS_PURPOSE_EFFECT) {
        size_t slopes = design_width(features) * (lag_width(features) + features->taxa);
        features->design_slopes = g_new(double, slopes);
        for (size_t j = 0; j < features->taxa; j++) {
            features->personal_slopes[j] = 1;
        }
    }
}

bool txs_features_learn(txs_features *features, const txs_training *training, size_t subset,
                        bool personal, txs_rows *rows, GError **error)
{
    const txs_panel *panel = training->panel;
    const bool *members = training->subsets + subset * panel->num_series;
    describe(features, training);
    bool for_effects = features->design_slopes != NULL;
    size_t taxa = features->taxa;
    size_t count = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        count += members[i] ? panel->series[i].num_visits - 1 : 0;
    }
    *rows = (txs_rows){.count = count, .width = txs_features_width(features), .taxa = taxa};
    rows->features = g_new(double, count * rows->width);
    rows->targets = g_new(double, (count * taxa));
    g_autofree double *design = g_new(double, (count * design_width(features)));
    g_autofree double *baselines = g_new0(double, (count * taxa));

    g_autoptr(txs_history) history = txs_history_new(panel, features->lags);
    size_t row = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        for (size_t visit = 1; members[i] && visit < series->num_visits; visit++, row++) {
            txs_history_seek(history, series, series->steps[visit]);
            write_row(features, history, rows->features + row * rows->width,
                      design + row * design_width(features));
            for (size_t j = 0; j < taxa; j++) {
                baselines[row * taxa + j] = history->baseline[j];
                rows->targets[row * taxa + j] = series->abundance[visit * taxa + j] -
                                                features->personal_slopes[j] * history->baseline[j];
            }
        }
    }
    if (personal && !for_effects) {
        regress_on_baselines(features, baselines, rows);
    }
    return !for_effects || regress_on_design(features, design, rows, error);
}

double *txs_features_read(const txs_features *features, txs_history *const *histories, size_t count,
                          double *offsets)
{
    size_t taxa = features->taxa;
    size_t width = txs_features_width(features);
    size_t terms = design_width(features);
    double *rows = g_new(double, (count * width));
    g_autofree double *design = g_new(double, (count * terms));
    for (size_t i = 0; i < count; i++) {
        g_assert(histories[i]->taxa.count == taxa);
        write_row(features, histories[i], rows + i * width, design + i * terms);
        for (size_t j = 0; j < taxa; j++) {
            offsets[i * taxa + j] = features->personal_slopes[j] * histories[i]->baseline[j];
        }
    }
    if (features->design_slopes != NULL) {
        size_t lags = lag_width(features);
        remove_design(features, design, count, 0, lags, rows, width);
        txs_multiply(count, taxa, terms, TXS_PLAIN(design, terms),
                     TXS_PLAIN(features->design_slopes + lags, lags + taxa), 1, offsets, taxa);
    }
    return rows;
}

void txs_features_clear(txs_features *features)
{
    g_free(features->scales);
    g_free(features->time.knots);
    g_free(features->design_slopes);
    g_free(features->personal_slopes);
}

void txs_rows_clear(txs_rows *rows)
{
    g_clear_pointer(&rows->features, g_free);
    g_clear_pointer(&rows->targets, g_free);
}

void txs_features_put(const txs_features *features, GVariantDict *record)
{
    txs_record_put_size(record, "taxa", features->taxa);
    txs_record_put_size(record, "interventions", features->interventions);
    txs_record_put_size(record, "covariates", features->covariates);
    txs_record_put_size(record, "abundance_lags", features->lags.abundance);
    txs_record_put_size(record, "intervention_lags", features->lags.intervention);
    txs_record_put_numbers(record, "scales", features->scales, features->interventions);
    txs_record_put_size(record, "num_knots", features->time.num_knots);
    txs_record_put_numbers(record, "knots", features->time.knots, features->time.num_knots);
    if (features->design_slopes != NULL) {
        txs_record_put_numbers(record, "design_slopes", features->design_slopes,
                               design_width(features) * (lag_width(features) + features->taxa));
    }
    txs_record_put_numbers(record, "personal_slopes", features->personal_slopes, features->taxa);
}

void txs_features_get(txs_features *features, txs_reader *reader)
{
    features->taxa = txs_reader_size(reader, "taxa");
    features->interventions = txs_reader_size(reader, "interventions");
    features->covariates = txs_reader_size(reader, "covariates");
    features->lags.abundance = txs_reader_size(reader, "abundance_lags");
    features->lags.intervention = txs_reader_size(reader, "intervention_lags");
    features->scales = txs_reader_numbers(reader, "scales", features->interventions);
    features->time.num_knots = txs_reader_size(reader, "num_knots");
    features->time.knots = txs_reader_numbers(reader, "knots", features->time.num_knots);
    if (txs_reader_has(reader, "design_slopes")) {
        features->design_slopes =
            txs_reader_numbers(reader, "design_slopes",
                               design_width(features) * (lag_width(features) + features->taxa));
    }
    features->personal_slopes = txs_reader_numbers(reader, "personal_slopes", features->taxa);
}

txs_cost txs_features_estimate(txs_lags lags, txs_shape shape, double *width)
{
    const size_t most_knots = 30;
    txs_features features = {shape.taxa, shape.interventions, shape.covariates, lags,
                             .time.num_knots = most_knots};
    *width = (double)txs_features_width(&features);
    double terms = (double)design_width(&features);
    double columns = *width + (double)shape.taxa + terms;
    return (txs_cost){
        .bytes = 8 * ((double)shape.rows + 2 * terms) * (columns + terms),
        .operations = (double)shape.rows * columns * (100 + 4 * terms),
    };
}

typedef struct {
    txs_subset_fit fit;
    const txs_training *training;
    txs_control control;
    txs_model **models;
} subset_loop;

static bool fit_subset(void *data, size_t subset, GError **error)
{
    subset_loop *loop = data;
    return loop->fit(loop->training, subset, loop->control, &loop->models[subset], error);
}

bool txs_fit_each_subset(txs_subset_fit fit, const txs_training *training, txs_control control,
                         txs_model **models, GError **error)
{
    size_t count = training->num_subsets;
    subset_loop loop = {fit, training, txs_control_part(control, 1 / (double)count), models};
    return txs_parallel_for(txs_control_part(control, 0), count, fit_subset, &loop, error);
}
