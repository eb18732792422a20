#include "core/study/drift.h"

#include "core/base/numeric.h"

#include <math.h>

enum {
    DRIFT_LAGS = 4
};

/* Writes each row's departure from the subject's mean so far, [row][taxon], and that of the visit
 * before it. */
static void write_departures(const txs_series *series, size_t taxa, double *now, double *before)
{
    g_autofree double *mean = g_new0(double, taxa);
    for (size_t v = 1; v < series->num_visits; v++) {
        const double *previous = series->abundance + (v - 1) * taxa;
        for (size_t j = 0; j < taxa; j++) {
            mean[j] += (previous[j] - mean[j]) / (double)v;
            now[(v - 1) * taxa + j] = previous[taxa + j] - mean[j];
            before[(v - 1) * taxa + j] = previous[j] - mean[j];
        }
    }
}

static double pooled_persistence(const txs_panel *panel)
{
    double products = 0;
    double squares = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        size_t count = (panel->series[i].num_visits - 1) * panel->num_taxa;
        g_autofree double *now = g_new0(double, count);
        g_autofree double *before = g_new0(double, count);
        write_departures(&panel->series[i], panel->num_taxa, now, before);
        for (size_t k = 0; k < count; k++) {
            products += now[k] * before[k];
            squares += before[k] * before[k];
        }
    }
    return squares > 0 ? products / squares : 0;
}

/* Writes a series' rows for the drift test: an intercept, the recent and the mean past
 * interventions, and the time terms; all those again times each covariate column of the basis; and
 * then each taxon's innovation. */
static void write_drift_rows(const txs_prepared *prepared, const txs_series *series,
                             double persistence, size_t size, double *rows)
{
    const txs_panel *panel = prepared->panel;
    size_t inputs = panel->num_interventions;
    size_t taxa = panel->num_taxa;
    g_autofree double *now = g_new0(double, (series->num_visits * taxa));
    g_autofree double *before = g_new0(double, (series->num_visits * taxa));
    g_autofree double *past = g_new0(double, inputs);
    write_departures(series, taxa, now, before);
    for (size_t v = 1; v < series->num_visits; v++) {
        double *row = rows + (v - 1) * (size + taxa);
        double *cell = row;
        *cell++ = 1;
        for (size_t d = 0; d < inputs; d++) {
            double rest = panel->inputs[d].rest;
            for (long q = 0; q < DRIFT_LAGS; q++) {
                *cell++ = txs_series_exposure(panel, series, series->steps[v] - q)[d] - rest;
            }
            past[d] += txs_series_exposure(panel, series, series->steps[v - 1])[d] - rest;
            *cell++ = past[d] / (double)v;
        }
        txs_time_basis_evaluate(&prepared->time, series->steps[v], cell);
        size_t plain = size / (1 + prepared->time.num_columns);
        for (size_t k = plain; k < size; k++) {
            row[k] =
                row[k % plain] * series->covariates[prepared->time.first_column + k / plain - 1];
        }
        for (size_t j = 0; j < taxa; j++) {
            row[size + j] = now[(v - 1) * taxa + j] - persistence * before[(v - 1) * taxa + j];
        }
    }
}

double txs_measure_drift(const txs_prepared *prepared)
{
    const txs_panel *panel = prepared->panel;
    size_t taxa = panel->num_taxa;
    size_t untimed = 1 + (DRIFT_LAGS + 1) * panel->num_interventions;
    size_t plain = untimed + prepared->time.num_knots;
    size_t size = plain * (1 + prepared->time.num_columns);
    size_t width = size + taxa;
    double persistence = pooled_persistence(panel);
    g_autofree double *products = g_new0(double, (size * width));
    g_autofree double *residuals = g_new0(double, taxa);
    for (size_t i = 0; i < panel->num_series; i++) {
        size_t count = panel->series[i].num_visits - 1;
        g_autofree double *rows = g_new0(double, ((count + 1) * width));
        write_drift_rows(prepared, &panel->series[i], persistence, size, rows);
        txs_multiply(size, width, count, TXS_TRANSPOSED(rows, width), TXS_PLAIN(rows, width), 1,
                     products, width);
        for (size_t k = 0; k < count * taxa; k++) {
            residuals[k % taxa] += pow(rows[k / taxa * width + size + k % taxa], 2);
        }
    }

    g_autofree double *originals = g_memdup2(products, size * width * sizeof(double));
    g_autofree double *explained = g_new0(double, taxa);
    double time_freedom = 0;
    double freedom = (double)txs_panel_num_rows(panel);
    /* The terms under test are swept last. */
    for (size_t turn = 0; turn < 2 * size; turn++) {
        size_t pivot = turn % size;
        bool tested = pivot % plain >= untimed && (pivot >= plain || size == plain);
        if (tested != (turn >= size) ||
            !txs_sweep(products, size, width, pivot, originals[pivot * width + pivot])) {
            continue;
        }
        freedom--;
        time_freedom += tested;
        for (size_t j = 0; j < taxa; j++) {
            double gain =
                pow(products[pivot * width + size + j], 2) / products[pivot * width + pivot];
            residuals[j] -= gain;
            explained[j] += tested ? gain : 0;
        }
    }
    double sum = 0;
    double count = 0;
    for (size_t j = 0; j < taxa && time_freedom > 0 && freedom > 0; j++) {
        if (residuals[j] > 0) {
            sum += explained[j] / time_freedom / (residuals[j] / freedom);
            count++;
        }
    }
    return count > 0 ? sum / count : INFINITY;
}
