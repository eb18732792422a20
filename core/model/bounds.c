/* A bound is forecast + stretch[band] * spread[taxon] * tail[level], clipped at the floor.
 *
 * Spreads are mean absolute errors. Tails are quantiles of the errors in those units, by the level
 * of the forecast, since a taxon that seems absent can only surprise upwards. The stretch then
 * makes the bounds hold 90% of the held-out values in each band of the time ahead, which doubles
 * from one to the next. */
#include "core/model/bounds.h"

#include "core/base/numeric.h"
#include "core/base/record.h"
#include "core/model/cross_validation.h"

#include <math.h>
#include <string.h>

enum {
    BOUNDS_VERSION = 2,
    NUM_BANDS = 16,
    NUM_LEVELS = 8,
    SCORED_LAGS = 5,
    RECURSIVE_LAGS = 12, /* that a learner from lags is cross-validated for */
    AMPLE_ERRORS = 400000,
    MOST_POINTS = 50000, /* that the tails and stretches are learned from */
    FEWEST_ERRORS = 40,  /* for a band or a level to get a value of its own */
    SPREAD_PRIOR = 5,    /* errors' worth of pull towards the spread of all taxa */
};
static const double coverage = 0.9;

struct txs_bounds {
    size_t num_taxa;
    double floor;
    double *spreads;   /* [taxon] */
    double *edges;     /* [level]: the top of each, in spreads above the floor */
    double *tails;     /* [level][lower, upper] */
    double *stretches; /* [band] */
    size_t reach;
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

/* One value of those. */
typedef struct {
    double miss; /* in spreads */
    double height;
    size_t level;
    size_t band;
} point;

static void evidence_clear(evidence *found)
{
    g_array_unref(found->lags);
    g_ptr_array_unref(found->truths);
    g_array_unref(found->forecasts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(evidence, evidence_clear)

static void add_trial(evidence *found, const txs_trial_forecast *trial, const double *forecasts)
{
    size_t taxa = found->panel->num_taxa;
    const txs_path *path = &trial->request.path;
    const double *last = txs_last_values(path, taxa);
    g_autofree double *means = g_new(double, taxa);
    txs_mean_values(path, taxa, means);
    for (size_t t = 0; t < trial->request.num_times; t++) {
        double *truth = path->series->abundance + trial->visits[t] * taxa;
        g_array_append_val(found->lags, trial->lags[t]);
        g_ptr_array_add(found->truths, truth);
        for (size_t j = 0; trial->from_baseline && trial->lags[t] < SCORED_LAGS && j < taxa; j++) {
            found->sums.model += fabs(truth[j] - forecasts[t * taxa + j]);
            found->sums.last_value += fabs(truth[j] - last[j]);
            found->sums.subject_mean += fabs(truth[j] - means[j]);
            found->num_scored++;
        }
    }
}

static bool validate_fold(void *data, const txs_training *training, const GArray *trials,
                          txs_control control, GError **error)
{
    evidence *found = data;
    g_autoptr(txs_model) model = txs_train(training, control, error);
    for (size_t k = 0; k < trials->len && *error == NULL; k++) {
        const txs_trial_forecast *trial = &g_array_index(trials, txs_trial_forecast, k);
        size_t first = found->forecasts->len;
        g_array_set_size(found->forecasts,
                         (guint)(first + trial->request.num_times * found->panel->num_taxa));
        double *forecasts = &g_array_index(found->forecasts, double, first);
        if (txs_forecast_at_times(&trial->request, model, found->panel, training->options->lags,
                                  control, forecasts, error)) {
            add_trial(found, trial, forecasts);
        }
    }
    return *error == NULL;
}

static size_t band_of(size_t lag)
{
    return lag == 0 ? 0 : MIN(g_bit_storage(lag), NUM_BANDS - 1);
}

static double height(const txs_bounds *bounds, size_t taxon, double forecast)
{
    return isfinite(bounds->floor) ? (forecast - bounds->floor) / bounds->spreads[taxon] : 0;
}

static size_t level_of(const txs_bounds *bounds, double above)
{
    size_t level = 0;
    for (size_t edge = 0; edge + 1 < NUM_LEVELS; edge++) {
        level += above > bounds->edges[edge];
    }
    return level;
}

static void learn_spreads(txs_bounds *bounds, const evidence *found)
{
    size_t taxa = bounds->num_taxa;
    double entries = found->lags->len;
    for (size_t entry = 0; entry < found->lags->len; entry++) {
        const double *truth = found->truths->pdata[entry];
        const double *forecast = &g_array_index(found->forecasts, double, entry *taxa);
        for (size_t j = 0; j < taxa; j++) {
            bounds->spreads[j] += fabs(truth[j] - forecast[j]);
        }
        bounds->reach = MAX(bounds->reach, g_array_index(found->lags, size_t, entry) + 1);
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

static GArray *pick_points(const txs_bounds *bounds, const evidence *found)
{
    size_t taxa = bounds->num_taxa;
    size_t stride = found->forecasts->len / MOST_POINTS + 1;
    GArray *points = g_array_new(FALSE, FALSE, sizeof(point));
    g_autofree point *row = g_new(point, taxa);
    for (size_t entry = 0; entry < found->lags->len; entry++) {
        const double *truth = found->truths->pdata[entry];
        const double *forecast = &g_array_index(found->forecasts, double, entry *taxa);
        size_t band = band_of(g_array_index(found->lags, size_t, entry));
        guint count = 0;
        for (size_t j = entry % stride; j < taxa; j += stride) {
            row[count++] = (point){(truth[j] - forecast[j]) / bounds->spreads[j],
                                   height(bounds, j, forecast[j]), 0, band};
        }
        g_array_append_vals(points, row, count);
    }
    return points;
}

static void learn_tails(txs_bounds *bounds, point *points, size_t total, double *scratch)
{
    for (size_t k = 0; k < total; k++) {
        scratch[k] = points[k].height;
    }
    for (size_t level = 0; level < NUM_LEVELS; level++) {
        bounds->edges[level] = txs_quantile(scratch, total, (double)(level + 1) / NUM_LEVELS);
    }
    size_t tallies[NUM_LEVELS] = {0};
    for (size_t k = 0; k < total; k++) {
        points[k].level = level_of(bounds, points[k].height);
        tallies[points[k].level]++;
    }
    for (size_t level = 0; level < NUM_LEVELS; level++) {
        size_t count = 0;
        for (size_t k = 0; k < total; k++) {
            scratch[count] = points[k].miss;
            count += points[k].level == level || tallies[level] < FEWEST_ERRORS;
        }
        const double least = 0.1;
        double lower = txs_quantile(scratch, count, (1 - coverage) / 2);
        double upper = txs_quantile(scratch, count, (1 + coverage) / 2);
        bounds->tails[2 * level] = MIN(lower, -least);
        bounds->tails[2 * level + 1] = MAX(upper, least);
    }
}

static void learn_stretches(txs_bounds *bounds, const point *points, size_t total, double *scratch)
{
    double previous = 1;
    for (size_t band = 0; band < NUM_BANDS; band++) {
        size_t count = 0;
        size_t searched = band <= band_of(bounds->reach - 1) ? total : 0;
        for (const point *own = points; own < points + searched; own++) {
            if (own->band == band) {
                scratch[count++] = own->miss / bounds->tails[2 * own->level + (own->miss > 0)];
            }
        }
        double stretch = txs_quantile(scratch, count, coverage);
        bounds->stretches[band] = previous = count >= FEWEST_ERRORS ? stretch : previous;
    }
}

txs_bounds *txs_bounds_learn(const txs_training *training, txs_control control,
                             txs_held_out_errors *errors, GError **error)
{
    const txs_panel *panel = training->panel;
    g_auto(evidence) found = {.panel = panel,
                              .lags = g_array_new(FALSE, FALSE, sizeof(size_t)),
                              .truths = g_ptr_array_new(),
                              .forecasts = g_array_new(FALSE, FALSE, sizeof(double))};
    size_t reach = txs_learner_needs_grid(training->options->learner) ? RECURSIVE_LAGS : SIZE_MAX;
    if (!txs_cross_validate(training, AMPLE_ERRORS / panel->num_taxa, reach, validate_fold, &found,
                            control, error)) {
        return NULL;
    }
    double scored = found.num_scored > 0 ? found.num_scored : NAN;
    *errors = (txs_held_out_errors){found.sums.model / scored, found.sums.last_value / scored,
                                    found.sums.subject_mean / scored};

    txs_bounds *bounds = g_new(txs_bounds, 1);
    *bounds = (txs_bounds){.num_taxa = panel->num_taxa,
                           .floor = panel->floor,
                           .spreads = txs_zeros(panel->num_taxa),
                           .edges = txs_zeros(NUM_LEVELS),
                           .tails = txs_zeros(2 * (size_t)NUM_LEVELS),
                           .stretches = txs_zeros(NUM_BANDS)};
    if (found.forecasts->len > 0) {
        learn_spreads(bounds, &found);
        g_autoptr(GArray) points = pick_points(bounds, &found);
        g_autofree double *scratch = txs_zeros(points->len);
        learn_tails(bounds, (point *)points->data, points->len, scratch);
        learn_stretches(bounds, (point *)points->data, points->len, scratch);
    }
    return bounds;
}

size_t txs_bounds_reach(const txs_bounds *bounds)
{
    return bounds->reach;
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
    double stretch = bounds->stretches[band_of(lag)];
    for (size_t j = 0; j < bounds->num_taxa; j++) {
        if (bounds->spreads[j] == 0) {
            lower[j] = upper[j] = NAN;
            continue;
        }
        const double *tails = bounds->tails + 2 * level_of(bounds, height(bounds, j, forecast[j]));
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
    txs_record_put_numbers(record, "stretches", bounds->stretches, NUM_BANDS);
    txs_record_put_size(record, "reach", bounds->reach);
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
    bounds->stretches = txs_reader_numbers(&reader, "stretches", NUM_BANDS);
    bounds->reach = txs_reader_size(&reader, "reach");
    return txs_reader_check(&reader, error) ? g_steal_pointer(&bounds) : NULL;
}
