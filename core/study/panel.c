#include "core/study/panel.h"

#include <string.h>

void txs_series_clear(txs_series *series)
{
    g_free(series->steps);
    g_free(series->times);
    g_free(series->abundance);
    g_free(series->exposure);
    g_free(series->earlier_exposure);
    g_free(series->covariates);
}

void txs_panel_free(txs_panel *panel)
{
    for (size_t i = 0; i < panel->num_series; i++) {
        txs_series_clear(&panel->series[i]);
    }
    g_free(panel->series);
    g_free(panel->inputs);
    g_free(panel);
}

const double *txs_series_exposure(const txs_panel *panel, const txs_series *series, long step)
{
    if (step < series->steps[0] && series->earlier_exposure != NULL) {
        size_t back = (size_t)MIN(series->steps[0] - step, TXS_EARLIER_STEPS);
        return series->earlier_exposure + (back - 1) * panel->num_interventions;
    }
    long row = CLAMP(step - series->steps[0], 0, (long)series->num_exposure_steps - 1);
    return series->exposure + (size_t)row * panel->num_interventions;
}

void txs_time_basis_add(const txs_time_basis *basis, long step, double weight, double *terms)
{
    size_t after = 0;
    for (size_t end = basis->num_knots; after < end;) {
        size_t middle = (after + end) / 2;
        if (basis->knots[middle] < (double)step) {
            after = middle + 1;
        } else {
            end = middle;
        }
    }
    if (after == 0 || after == basis->num_knots) {
        terms[MIN(after, basis->num_knots - 1)] += weight;
        return;
    }
    double before = basis->knots[after - 1];
    double share = ((double)step - before) / (basis->knots[after] - before);
    terms[after] += weight * share;
    terms[after - 1] += weight * (1 - share);
}

void txs_time_basis_evaluate(const txs_time_basis *basis, long step, double *terms)
{
    if (basis->num_knots > 0) {
        memset(terms, 0, basis->num_knots * sizeof *terms);
        txs_time_basis_add(basis, step, 1, terms);
    }
}

size_t txs_panel_num_rows(const txs_panel *panel)
{
    size_t rows = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        rows += panel->series[i].num_visits - 1;
    }
    return rows;
}
