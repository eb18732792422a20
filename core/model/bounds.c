/* A bound is forecast + stretch[lag] * spread[taxon] * tail[level], clipped at the floor.
 *
 * Spreads are mean absolute errors. Tails are quantiles of the errors in those units, by the level
 * of the forecast, since a taxon that seems absent can only surprise upwards. The stretch then
 * makes the bounds hold 90% of the held-out values at each lag. */
#include "core/model/bounds.h"

#include "core/base/numeric.h"
#include "core/base/record.h"
#include "core/model/forecast.h"

#include <math.h>
#include <string.h>

enum {
    BOUNDS_VERSION = 1,
    NUM_FOLDS = 4,
    NUM_LEVELS = 8,
    SCORED_LAGS = 5,
    MAX_ORIGINS = 8,
    AMPLE_ERRORS = 1000000,
    FEWEST_ERRORS = 40, /* for a lag or a level to get a value of its own */
    SPREAD_PRIOR = 5,   /* errors' worth of pull towards the spread of all taxa */
};
static const double coverage = 0.9;

struct txs_bounds {
    size_t num_taxa;
    double floor;
    double *spreads;   /* [taxon] */
    double *edges;     /* [level]: the top of each, in spreads above the floor */
    double *tails;     /* [level][lower, upper] */
    double *stretches; /* [lag] */
};

/* Held-out forecasts that met a sample. */
typedef struct {
    const txs_panel *panel;
    GArray *lags;      /* size_t */
    GPtrArray *truths; /* borrowed rows of the panel */
    GArray *forecasts; /* double, [entry][taxon] */
    txs_held_out_errors sums;
    double num_scored;
} evidence;

static void evidence_clear(evidence *found)
{
    g_array_unref(found->lags);
    g_ptr_array_unref(found->truths);
    g_array_unref(found->forecasts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(evidence, evidence_clear)

static void score(evidence *found, const txs_path *path, const double *forecast,
                  const double *truth)
{
    size_t taxa = found->panel->num_taxa;
    const double *seen = path->series->abundance;
    for (size_t j = 0; j < taxa; j++) {
        double sum = 0;
        for (size_t v = 0; v <= path->origin; v++) {
            sum += seen[v * taxa + j];
        }
        found->sums.model += fabs(truth[j] - forecast[j]);
        found->sums.last_value += fabs(truth[j] - seen[path->origin * taxa + j]);
        found->sums.subject_mean += fabs(truth[j] - sum / (double)(path->origin + 1));
    }
    found->num_scored += (double)taxa;
}

/* Forecasts a series from its default origin and from others spread evenly from `earliest` on. */
static bool hold_out(evidence *found, const txs_forecaster *forecaster, const txs_series *series,
                     size_t earliest, txs_control control, GError **error)
{
    const txs_panel *panel = found->panel;
    size_t taxa = panel->num_taxa;
    size_t span = series->num_visits - 1 - earliest;
    size_t affordable = AMPLE_ERRORS / (panel->num_series * TXS_BOUNDS_HORIZON * taxa);
    size_t count = MIN(CLAMP(affordable, 1, MAX_ORIGINS), span);
    txs_path paths[MAX_ORIGINS + 1] = {
        {.series = series, .origin = MAX(txs_series_default_origin(panel, series), earliest)}};
    size_t num_paths = 1;
    for (size_t i = 0; i < count && count > 1; i++) {
        size_t origin = earliest + (2 * i + 1) * span / (2 * count);
        if (origin != paths[0].origin) {
            paths[num_paths++] = (txs_path){.series = series, .origin = origin};
        }
    }
    g_autofree double *values = g_new(double, (num_paths * TXS_BOUNDS_HORIZON * taxa));
    if (!txs_forecast(forecaster, paths, num_paths, control, values, error)) {
        return false;
    }
    for (size_t i = 0; i < num_paths; i++) {
        for (size_t v = paths[i].origin + 1; v < series->num_visits; v++) {
            size_t lag = (size_t)(series->steps[v] - series->steps[paths[i].origin] - 1);
            if (lag >= TXS_BOUNDS_HORIZON) {
                break;
            }
            const double *forecast = values + (i * TXS_BOUNDS_HORIZON + lag) * taxa;
            g_array_append_val(found->lags, lag);
            g_ptr_array_add(found->truths, series->abundance + v * taxa);
            g_array_append_vals(found->forecasts, forecast, (guint)taxa);
            if (i == 0 && lag < SCORED_LAGS) {
                score(found, &paths[i], forecast, series->abundance + v * taxa);
            }
        }
    }
    return true;
}

static bool hold_out_units(evidence *found, txs_training training, const txs_design *design,
                           txs_control control, GError **error)
{
    const txs_panel *panel = found->panel;
    /* A single cage can only be split. */
    bool by_unit = txs_design_count_units(design, NULL) > 1;
    size_t folds =
        MIN(NUM_FOLDS, by_unit ? txs_design_count_units(design, NULL) : design->num_members);
    g_autofree size_t *fold_of = g_new0(size_t, panel->num_series);
    for (size_t u = 0, dealt = 0; u < design->units.count; u++) {
        for (size_t m = design->first_members[u]; m < design->first_members[u + 1]; m++) {
            fold_of[design->members[m] - panel->series] = dealt % folds;
            dealt += !by_unit || m + 1 == design->first_members[u + 1];
        }
    }
    g_autofree bool *members = g_new0(bool, panel->num_series);
    training.members = members;
    for (size_t fold = 0; fold < folds; fold++) {
        for (size_t i = 0; i < panel->num_series; i++) {
            members[i] = fold_of[i] != fold;
        }
        g_autoptr(txs_model) model =
            txs_train(&training, txs_control_part(control, 1.0 / (double)folds), error);
        txs_forecaster forecaster = {model, panel, training.options->lags, TXS_BOUNDS_HORIZON,
                                     true};
        for (size_t i = 0; i < panel->num_series && *error == NULL; i++) {
            if (!members[i] && panel->series[i].num_visits > 1) {
                hold_out(found, &forecaster, &panel->series[i], 0, txs_control_part(control, 0),
                         error);
            }
        }
        if (*error != NULL) {
            return false;
        }
    }
    return true;
}

static bool hold_out_times(evidence *found, txs_training training, const txs_series *series,
                           txs_control control, GError **error)
{
    if (series->num_visits < 3) {
        return true;
    }
    txs_series early = *series;
    early.num_visits = 2 * series->num_visits / 3;
    txs_panel shortened = *found->panel;
    shortened.num_series = 1;
    shortened.series = &early;
    training.panel = &shortened;
    g_autoptr(txs_model) model = txs_train(&training, control, error);
    txs_forecaster forecaster = {model, found->panel, training.options->lags, TXS_BOUNDS_HORIZON,
                                 true};
    return model != NULL && hold_out(found, &forecaster, series, early.num_visits - 1,
                                     txs_control_part(control, 0), error);
}

/* Entry k of the evidence, counting every taxon of every forecast. */
static double error_at(const evidence *found, size_t k)
{
    size_t taxa = found->panel->num_taxa;
    const double *truth = found->truths->pdata[k / taxa];
    return truth[k % taxa] - g_array_index(found->forecasts, double, k);
}

static double height(const txs_bounds *bounds, size_t taxon, double forecast)
{
    return isfinite(bounds->floor) ? (forecast - bounds->floor) / bounds->spreads[taxon] : 0;
}

static size_t level_of(const txs_bounds *bounds, size_t taxon, double forecast)
{
    double above = height(bounds, taxon, forecast);
    size_t level = 0;
    while (level + 1 < NUM_LEVELS && above > bounds->edges[level]) {
        level++;
    }
    return level;
}

static void learn_spreads(txs_bounds *bounds, const evidence *found)
{
    size_t taxa = bounds->num_taxa;
    double entries = found->lags->len;
    for (size_t k = 0; k < found->forecasts->len; k++) {
        bounds->spreads[k % taxa] += fabs(error_at(found, k));
    }
    g_autofree double *sorted = g_memdup2(bounds->spreads, taxa * sizeof(double));
    double typical = txs_quantile(sorted, taxa, 0.5) / entries;
    for (size_t j = 0; j < taxa; j++) {
        /* The pull stops at twice a taxon's own spread: scales without a log span many orders. */
        double own = bounds->spreads[j] / entries;
        double prior = own > 0 ? CLAMP(typical, own / 2, 2 * own) : typical;
        double spread = (bounds->spreads[j] + SPREAD_PRIOR * prior) / (entries + SPREAD_PRIOR);
        bounds->spreads[j] = MAX(spread, 1e-12);
    }
}

static void learn_tails(txs_bounds *bounds, const evidence *found, double *scratch)
{
    size_t taxa = bounds->num_taxa;
    size_t total = found->forecasts->len;
    const double *forecasts = (const double *)found->forecasts->data;
    for (size_t k = 0; k < total; k++) {
        scratch[k] = height(bounds, k % taxa, forecasts[k]);
    }
    for (size_t level = 0; level < NUM_LEVELS; level++) {
        bounds->edges[level] = txs_quantile(scratch, total, (double)(level + 1) / NUM_LEVELS);
    }
    g_autofree uint8_t *levels = g_new(uint8_t, total);
    size_t tallies[NUM_LEVELS] = {0};
    for (size_t k = 0; k < total; k++) {
        levels[k] = (uint8_t)level_of(bounds, k % taxa, forecasts[k]);
        tallies[levels[k]]++;
    }
    for (size_t level = 0; level < NUM_LEVELS; level++) {
        size_t count = 0;
        for (size_t k = 0; k < total; k++) {
            if (levels[k] == level || tallies[level] < FEWEST_ERRORS) {
                scratch[count++] = error_at(found, k) / bounds->spreads[k % taxa];
            }
        }
        const double least = 0.1;
        double lower = txs_quantile(scratch, count, (1 - coverage) / 2);
        double upper = txs_quantile(scratch, count, (1 + coverage) / 2);
        bounds->tails[2 * level] = MIN(lower, -least);
        bounds->tails[2 * level + 1] = MAX(upper, least);
    }
}

static void learn_stretches(txs_bounds *bounds, const evidence *found, double *scratch)
{
    size_t taxa = bounds->num_taxa;
    const double *forecasts = (const double *)found->forecasts->data;
    double previous = 1;
    for (size_t lag = 0; lag < TXS_BOUNDS_HORIZON; lag++) {
        size_t count = 0;
        for (size_t entry = 0; entry < found->lags->len; entry++) {
            for (size_t j = 0; g_array_index(found->lags, size_t, entry) == lag && j < taxa; j++) {
                double miss = error_at(found, entry * taxa + j);
                size_t level = level_of(bounds, j, forecasts[entry * taxa + j]);
                scratch[count++] =
                    miss / (bounds->spreads[j] * bounds->tails[2 * level + (miss > 0)]);
            }
        }
        double stretch = txs_quantile(scratch, count, coverage);
        bounds->stretches[lag] = previous = count >= FEWEST_ERRORS ? stretch : previous;
    }
}

txs_bounds *txs_bounds_learn(const txs_design *design, const txs_model_options *options,
                             uint64_t seed, txs_control control, txs_held_out_errors *errors,
                             GError **error)
{
    const txs_panel *panel = design->panel;
    g_auto(evidence) found = {.panel = panel,
                              .lags = g_array_new(FALSE, FALSE, sizeof(size_t)),
                              .truths = g_ptr_array_new(),
                              .forecasts = g_array_new(FALSE, FALSE, sizeof(double))};
    txs_training training = {panel, options, &design->drift_steps, seed, NULL};
    if (!(design->num_members > 1
              ? hold_out_units(&found, training, design, control, error)
              : hold_out_times(&found, training, design->members[0], control, error))) {
        return NULL;
    }
    double scored = found.num_scored > 0 ? found.num_scored : NAN;
    *errors = (txs_held_out_errors){found.sums.model / scored, found.sums.last_value / scored,
                                    found.sums.subject_mean / scored};

    txs_bounds *bounds = g_new(txs_bounds, 1);
    *bounds = (txs_bounds){.num_taxa = panel->num_taxa,
                           .floor = panel->floor,
                           .spreads = g_new0(double, panel->num_taxa),
                           .edges = g_new0(double, NUM_LEVELS),
                           .tails = g_new0(double, (2 * (size_t)NUM_LEVELS)),
                           .stretches = g_new0(double, TXS_BOUNDS_HORIZON)};
    if (found.forecasts->len > 0) {
        g_autofree double *scratch = g_new(double, found.forecasts->len);
        learn_spreads(bounds, &found);
        learn_tails(bounds, &found, scratch);
        learn_stretches(bounds, &found, scratch);
    }
    return bounds;
}

void txs_bounds_free(txs_bounds *bounds)
{
    g_free(bounds->spreads);
    g_free(bounds->edges);
    g_free(bounds->tails);
    g_free(bounds->stretches);
    g_free(bounds);
}

void txs_bounds_apply(const txs_bounds *bounds, size_t lag, const double *forecast, double *lower,
                      double *upper)
{
    double stretch = bounds->stretches[MIN(lag, TXS_BOUNDS_HORIZON - 1)];
    for (size_t j = 0; j < bounds->num_taxa; j++) {
        if (bounds->spreads[j] == 0) {
            lower[j] = upper[j] = NAN;
            continue;
        }
        const double *tails = bounds->tails + 2 * level_of(bounds, j, forecast[j]);
        lower[j] = MAX(forecast[j] + stretch * bounds->spreads[j] * tails[0], bounds->floor);
        upper[j] = forecast[j] + stretch * bounds->spreads[j] * tails[1];
    }
}

GBytes *txs_bounds_encode(const txs_bounds *bounds)
{
    GVariantDict *record = txs_record_new("bounds", BOUNDS_VERSION);
    txs_record_put_size(record, "num_taxa", bounds->num_taxa);
    txs_record_put_number(record, "floor", bounds->floor);
    txs_record_put_numbers(record, "spreads", bounds->spreads, bounds->num_taxa);
    txs_record_put_numbers(record, "edges", bounds->edges, NUM_LEVELS);
    txs_record_put_numbers(record, "tails", bounds->tails, 2 * (size_t)NUM_LEVELS);
    txs_record_put_numbers(record, "stretches", bounds->stretches, TXS_BOUNDS_HORIZON);
    return txs_record_finish(record);
}

txs_bounds *txs_bounds_decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "bounds", BOUNDS_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_bounds) bounds = g_new0(txs_bounds, 1);
    bounds->num_taxa = txs_reader_size(&reader, "num_taxa");
    bounds->floor = txs_reader_number(&reader, "floor");
    bounds->spreads = txs_reader_numbers(&reader, "spreads", bounds->num_taxa);
    bounds->edges = txs_reader_numbers(&reader, "edges", NUM_LEVELS);
    bounds->tails = txs_reader_numbers(&reader, "tails", 2 * (size_t)NUM_LEVELS);
    bounds->stretches = txs_reader_numbers(&reader, "stretches", TXS_BOUNDS_HORIZON);
    return txs_reader_check(&reader, error) ? g_steal_pointer(&bounds) : NULL;
}
