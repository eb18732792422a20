#include "core/model/boosted/features.h"

#include "core/design/terms.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

size_t txs_features_width(const txs_features *features)
{
    return features->lags.abundance * features->taxa +
           features->lags.intervention * features->interventions * (1 + features->covariates) +
           features->covariates + features->drift.count;
}

/* The row is zeroed. */
static void write_row(const txs_features *features, const txs_history *history, double *row)
{
    row = mempcpy(row, history->abundance,
                  features->lags.abundance * features->taxa * sizeof(double));
    row = txs_lag_terms_write(history->panel, history->exposure, features->lags.intervention,
                              history->covariates, row);
    row = mempcpy(row, history->covariates, features->covariates * sizeof(double));
    txs_knots_add(&features->drift, (double)history->step, 1, row);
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

void txs_features_learn(txs_features *features, const txs_training *training, bool personal,
                        txs_rows *rows)
{
    const txs_panel *panel = training->panel;
    size_t taxa = panel->num_taxa;
    *features = (txs_features){taxa,
                               panel->num_interventions,
                               panel->num_covariates,
                               training->options->lags,
                               txs_knots_copy(training->drift),
                               g_new0(double, taxa)};
    size_t count = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        count += txs_trains_on(training, i) ? panel->series[i].num_visits - 1 : 0;
    }
    *rows = (txs_rows){.count = count, .width = txs_features_width(features), .taxa = taxa};
    rows->features = g_new0(double, count * rows->width);
    rows->targets = g_new(double, (count * taxa));
    g_autofree double *baselines = g_new0(double, (count * taxa));
    g_autoptr(txs_history) history = txs_history_new(panel, features->lags);
    size_t row = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        for (size_t visit = 1; txs_trains_on(training, i) && visit < series->num_visits;
             visit++, row++) {
            txs_history_seek(history, series, series->steps[visit]);
            write_row(features, history, rows->features + row * rows->width);
            memcpy(baselines + row * taxa, history->baseline, taxa * sizeof(double));
            memcpy(rows->targets + row * taxa, series->abundance + visit * taxa,
                   taxa * sizeof(double));
        }
    }
    if (personal) {
        regress_on_baselines(features, baselines, rows);
    }
}

double *txs_features_read(const txs_features *features, txs_history *const *histories, size_t count,
                          double *offsets)
{
    size_t taxa = features->taxa;
    size_t width = txs_features_width(features);
    double *rows = g_new0(double, (count * width));
    for (size_t i = 0; i < count; i++) {
        g_assert(histories[i]->taxa.count == taxa);
        write_row(features, histories[i], rows + i * width);
        for (size_t j = 0; j < taxa; j++) {
            offsets[i * taxa + j] = features->personal_slopes[j] * histories[i]->baseline[j];
        }
    }
    return rows;
}

void txs_features_clear(txs_features *features)
{
    txs_knots_clear(&features->drift);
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
    txs_record_put_size(record, "num_knots", features->drift.count);
    txs_record_put_numbers(record, "knots", features->drift.at, features->drift.count);
    txs_record_put_numbers(record, "personal_slopes", features->personal_slopes, features->taxa);
}

void txs_features_get(txs_features *features, txs_reader *reader)
{
    features->taxa = txs_reader_size(reader, "taxa");
    features->interventions = txs_reader_size(reader, "interventions");
    features->covariates = txs_reader_size(reader, "covariates");
    features->lags.abundance = txs_reader_size(reader, "abundance_lags");
    features->lags.intervention = txs_reader_size(reader, "intervention_lags");
    features->drift.count = txs_reader_size(reader, "num_knots");
    features->drift.at = txs_reader_numbers(reader, "knots", features->drift.count);
    features->personal_slopes = txs_reader_numbers(reader, "personal_slopes", features->taxa);
}

txs_cost txs_features_estimate(txs_lags lags, txs_shape shape, double *width)
{
    const size_t most_knots = 30;
    txs_features features = {shape.taxa, shape.interventions, shape.covariates, lags,
                             .drift.count = most_knots};
    *width = (double)txs_features_width(&features);
    double values = (double)shape.rows * (*width + 2 * (double)shape.taxa);
    return (txs_cost){.bytes = sizeof(double) * values, .operations = 100 * values};
}
