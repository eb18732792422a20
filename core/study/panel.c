#include "core/study/panel.h"

void txs_series_clear(txs_series *series)
{
    g_free(series->steps);
    g_free(series->times);
    g_free(series->samples);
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

size_t txs_panel_num_rows(const txs_panel *panel)
{
    size_t rows = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        rows += panel->series[i].num_visits - 1;
    }
    return rows;
}

size_t txs_series_default_origin(const txs_panel *panel, const txs_series *series)
{
    size_t visit = 0;
    for (long step = series->steps[0] + 1; step <= series->steps[series->num_visits - 1]; step++) {
        const double *exposure = txs_series_exposure(panel, series, step);
        for (size_t d = 0; d < panel->num_interventions; d++) {
            bool has_off = panel->inputs[d].min == 0 || !panel->inputs[d].continuous;
            if (has_off && exposure[d] != series->exposure[d]) {
                return visit;
            }
        }
        visit += series->steps[visit + 1] == step;
    }
    return (series->num_visits - 1) / 2;
}
