#include "core/model/history.h"

#include "core/base/numeric.h"

#include <string.h>

static const double recent_share = 0.3;

/* All arrays share one allocation, which starts at `abundance`. */
static size_t value_count(const txs_history *history)
{
    return (history->lags.abundance + 2) * history->taxa.count +
           (history->lags.intervention + 1) * history->panel->num_interventions +
           history->panel->num_covariates;
}

txs_history *txs_history_new_for_taxa(const txs_panel *panel, txs_lags lags, txs_taxon_range taxa)
{
    txs_history *history = g_new(txs_history, 1);
    *history = (txs_history){.panel = panel, .lags = lags, .taxa = taxa};
    size_t exposures = lags.intervention * panel->num_interventions;
    history->abundance = g_new0(double, value_count(history));
    history->baseline = history->abundance + lags.abundance * taxa.count;
    history->recent = history->baseline + taxa.count;
    history->exposure = history->recent + taxa.count;
    history->past_exposure = history->exposure + exposures;
    history->covariates = history->past_exposure + panel->num_interventions;
    return history;
}

txs_history *txs_history_new(const txs_panel *panel, txs_lags lags)
{
    return txs_history_new_for_taxa(panel, lags, (txs_taxon_range){0, panel->num_taxa});
}

void txs_history_free(txs_history *history)
{
    g_free(history->abundance);
    g_free(history);
}

void txs_history_copy(txs_history *history, const txs_history *source)
{
    history->series = source->series;
    history->step = source->step;
    history->num_past = source->num_past;
    history->visits_seen = source->visits_seen;
    memcpy(history->abundance, source->abundance, value_count(source) * sizeof(double));
}

/* out = from + share * (to - from); `out` may be `from`. */
TXS_VECTORISED static void blend(double *out, const double *from, const double *to, double share,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        out[i] = from[i] + share * (to[i] - from[i]);
    }
}

static void remember(txs_history *history, const double *abundance)
{
    double share = 1.0 / (double)++history->num_past;
    blend(history->baseline, history->baseline, abundance, share, history->taxa.count);
    blend(history->recent, history->recent, abundance, MAX(share, recent_share),
          history->taxa.count);
    blend(history->past_exposure, history->past_exposure, history->exposure, share,
          history->panel->num_interventions);
}

static const double *visit_abundance(const txs_history *history, size_t visit)
{
    return history->series->abundance + visit * history->panel->num_taxa + history->taxa.first;
}

static void load_exposure(txs_history *history, long step)
{
    size_t width = history->panel->num_interventions;
    for (size_t q = 0; q < history->lags.intervention && width > 0; q++) {
        memcpy(history->exposure + q * width,
               txs_series_exposure(history->panel, history->series, step - (long)q),
               width * sizeof(double));
    }
}

static void load_abundance(txs_history *history)
{
    const long *steps = history->series->steps;
    size_t last = history->visits_seen - 1;
    size_t visit = last;
    for (size_t p = 0; p < history->lags.abundance; p++) {
        long step = history->step - 1 - (long)p;
        while (visit > 0 && steps[visit] > step) {
            visit--;
        }
        double *lag = history->abundance + p * history->taxa.count;
        if (visit < last && steps[visit] < step &&
            history->panel->interpolation == TXS_INTERPOLATE_LINEAR) {
            double share =
                (double)(step - steps[visit]) / (double)(steps[visit + 1] - steps[visit]);
            blend(lag, visit_abundance(history, visit), visit_abundance(history, visit + 1), share,
                  history->taxa.count);
        } else {
            memcpy(lag, visit_abundance(history, visit), history->taxa.count * sizeof(double));
        }
    }
}

void txs_history_seek(txs_history *history, const txs_series *series, long step)
{
    g_assert(step > series->steps[0]);
    bool holds_forecasts = history->num_past != history->visits_seen;
    if (series != history->series || step < history->step || holds_forecasts) {
        memset(history->abundance, 0, value_count(history) * sizeof(double));
        history->series = series;
        history->num_past = 0;
        history->visits_seen = 0;
    }
    while (history->visits_seen < series->num_visits &&
           series->steps[history->visits_seen] < step) {
        load_exposure(history, series->steps[history->visits_seen]);
        remember(history, visit_abundance(history, history->visits_seen++));
    }
    history->step = step;
    load_exposure(history, step);
    load_abundance(history);
    for (size_t c = 0; c < history->panel->num_covariates; c++) {
        history->covariates[c] = series->covariates[c];
    }
}

void txs_history_expose(txs_history *history, const double *exposure)
{
    for (size_t d = 0; d < history->panel->num_interventions; d++) {
        history->exposure[d] = exposure[d];
    }
}

void txs_history_push(txs_history *history, const double *abundance)
{
    size_t taxa = history->taxa.count;
    size_t width = history->panel->num_interventions;
    remember(history, abundance);
    memmove(history->abundance + taxa, history->abundance,
            (history->lags.abundance - 1) * taxa * sizeof(double));
    memcpy(history->abundance, abundance, taxa * sizeof(double));
    memmove(history->exposure + width, history->exposure,
            (history->lags.intervention - 1) * width * sizeof(double));
    history->step++;
}
