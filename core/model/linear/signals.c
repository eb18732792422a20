#include "core/model/linear/signals.h"

#include "core/base/numeric.h"
#include "core/model/rescaling.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VISITS = 30 /* up to the origin, that a level is taken from */
};

/* The subject's visits up to the origin. All arrays are [column]. */
typedef struct {
    const txs_population *population;
    const txs_terms *terms;
    const txs_forecast_request *request;
    double floor;
    double *mean;     /* of the values */
    double *response; /* the population's response at those visits, on average */
    double *curve;    /* and its whole curve */
    double *level;    /* the mean less the curve, as far as that is believed */
    double *wander;   /* at the origin */
    double *median;   /* [taxon], of the values */
} history;

/* Adds the terms of a time, and what they cannot express of its response. */
static void add_time(const history *past, double time, double weight, double *row, double *response)
{
    const txs_terms *terms = past->terms;
    const txs_courses *courses = past->request->courses;
    const double *host = past->request->path.series->covariates;
    g_autofree double *own = txs_zeros(terms->width);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        txs_terms_add_response(terms, d, courses, host, time, 1, own);
    }
    own[terms->first_level] = 1;
    txs_add_scaled(own + terms->first_level + 1, 1, host, terms->num_covariates);
    txs_terms_add_drift(terms, host, time, own);
    txs_add_scaled(row, weight, own, terms->width);
    txs_curves_add_rescaling(terms, past->population->coefficients, 2 * past->population->num_taxa,
                             courses, host, time, weight, response);
}

/* Completes the response, and writes the whole curve. A time has few terms that are not zero. */
static void evaluate(const history *past, const double *row, double *response, double *curve)
{
    size_t columns = 2 * past->population->num_taxa;
    for (size_t a = 0; a < past->terms->width; a++) {
        if (a == past->terms->first_level) {
            memcpy(curve, response, columns * sizeof(double));
        }
        if (row[a] != 0) {
            txs_add_scaled(a < past->terms->first_level ? response : curve, row[a],
                           past->population->coefficients + a * columns, columns);
        }
    }
}

/* The precision of the mean of visits at these times, in units of the noise. */
static double precision_of_mean(txs_noise noise, const double *times, size_t count)
{
    double ones[MOST_VISITS];
    for (size_t v = 0; v < count; v++) {
        ones[v] = 1;
    }
    noise.level = 0;
    txs_noise_whiten(noise, times, count, ones, 1);
    return txs_dot(ones, ones, count);
}

TXS_VECTORISED static void add_visit(const double *values, size_t taxa, double floor, double weight,
                                     double *restrict sums)
{
    for (size_t j = 0; j < taxa; j++) {
        sums[j] += weight * values[j];
        sums[taxa + j] += values[j] > floor ? weight : 0;
    }
}

/* Sorts each column of [visit][taxon] by insertion, all at once and without a branch. */
TXS_VECTORISED static void sort_visits(double *rows, size_t count, size_t taxa)
{
    for (size_t added = 1; added < count; added++) {
        for (size_t v = added; v > 0; v--) {
            double *restrict lower = rows + (v - 1) * taxa;
            double *restrict upper = rows + v * taxa;
            for (size_t j = 0; j < taxa; j++) {
                double least = MIN(lower[j], upper[j]);
                upper[j] = MAX(lower[j], upper[j]);
                lower[j] = least;
            }
        }
    }
}

static void read_history(history *past, const txs_panel *panel)
{
    const txs_population *population = past->population;
    const txs_path *path = &past->request->path;
    size_t taxa = population->num_taxa;
    size_t width = past->terms->width;
    size_t count = MIN(path->origin + 1, MOST_VISITS);
    const double *times = path->series->times + path->origin + 1 - count;
    const double *visits = path->series->abundance + (path->origin + 1 - count) * panel->num_taxa;
    double of_level[MOST_VISITS];
    double of_wander[MOST_VISITS];
    txs_noise_weigh(population->noise, times, count, of_level, of_wander);

    g_autofree double *rows = txs_zeros(2 * width);
    g_autofree double *scratch = txs_zeros(2 * taxa);
    for (size_t v = 0; v < count; v++) {
        add_time(past, times[v], of_level[v], rows, past->response);
        add_time(past, times[v], -of_wander[v], rows + width, scratch);
    }
    evaluate(past, rows, past->response, past->curve);
    evaluate(past, rows + width, scratch, past->wander);
    g_autofree double *values = g_new(double, (count * taxa));
    for (size_t v = 0; v < count; v++) {
        double *own = values + v * taxa;
        for (size_t j = 0; j < taxa; j++) {
            own[j] = visits[v * panel->num_taxa + j * population->every];
        }
        add_visit(own, taxa, panel->floor, of_level[v], past->mean);
        add_visit(own, taxa, panel->floor, of_wander[v], past->wander);
    }
    sort_visits(values, count, taxa);
    txs_add_scaled(past->median, 0.5, values + (count - 1) / 2 * taxa, taxa);
    txs_add_scaled(past->median, 0.5, values + count / 2 * taxa, taxa);
    double precision = precision_of_mean(population->noise, times, count);
    for (size_t j = 0; j < 2 * taxa; j++) {
        double believed = 1 - 1 / (1 + population->between[j] * precision);
        past->level[j] = believed * (past->mean[j] - past->curve[j]);
    }
}

/* From 0 to 1: how far the interventions have moved the whole community since the visits shown. */
static double upheaval(const history *past, const double *response)
{
    size_t taxa = past->population->num_taxa;
    g_autofree double *change = g_memdup2(response, taxa * sizeof(double));
    txs_add_scaled(change, -1, past->response, taxa);
    double moved = txs_dot(change, change, taxa);
    return moved / (moved + txs_sum(past->population->within, taxa));
}

/* 1 well below a chance of `middle`, and 0 well above. */
static double falls_short(double chance, double middle)
{
    const double ramp = 0.2;
    double share = 0.5 + (middle - chance) / ramp;
    return CLAMP(share, 0, 1);
}

TXS_VECTORISED static void write_signals(const history *past, const double *response,
                                         const double *curve, double kept, double *restrict out)
{
    const txs_population *population = past->population;
    size_t taxa = population->num_taxa;
    double erased = upheaval(past, response);
    double zero = isfinite(past->floor) ? past->floor : INFINITY;
    /* The compiler cannot see that the signals' rows do not overlap. */
#pragma GCC ivdep
    for (size_t j = 0; j < taxa; j++) {
        double change = curve[j] - past->curve[j];
        double moved = response[j] - past->response[j];
        double clear = moved * moved / (moved * moved + population->within[j]);
        double own = past->level[j] + kept * past->wander[j];
        double spread = sqrt(population->within[j] * (1 + population->between[j]));
        double absent_so_far = 1 - past->mean[taxa + j];
        double height = MAX(curve[j] + (1 - erased) * own - zero, 0);
        double chance = curve[taxa + j] +
                        (1 - erased) * (past->level[taxa + j] + kept * past->wander[taxa + j]);
        chance = CLAMP(chance, 0, 1);
        const double signals[1 + TXS_NUM_SIGNALS] = {
            curve[j] + own,
            /* How far to trust the curve, ... */
            (1 - clear) * change,
            clear * change,
            erased * change,
            absent_so_far * change,
            /* ... and the subject's own past. */
            past->level[j],
            past->mean[j] - past->curve[j],
            kept * (past->mean[j] - past->curve[j] - past->level[j]),
            kept * past->wander[j],
            erased * own,
            past->median[j] - past->mean[j],
            /* Skew: a taxon that is absent more often than not has a median of zero. */
            spread,
            spread * (1 - chance),
            spread * absent_so_far,
            height * (1 - CLAMP(curve[taxa + j], 0, 1)),
            height * (1 - chance),
            height * (1 - chance) * (1 - 2 * chance),
            height * falls_short(chance, 0.5),
            height * falls_short(chance, 0.3),
        };
#pragma GCC unroll 19
        for (size_t s = 0; s < G_N_ELEMENTS(signals); s++) {
            out[s * taxa + j] = signals[s];
        }
    }
}

void txs_signals_find(const txs_population *population, const txs_terms *terms,
                      const txs_panel *panel, const txs_forecast_request *request,
                      txs_signal_sink sink, void *data)
{
    size_t taxa = population->num_taxa;
    size_t columns = 2 * taxa;
    g_autofree double *store = txs_zeros(6 * columns);
    history past = {population,
                    terms,
                    request,
                    panel->floor,
                    store,
                    store + columns,
                    store + 2 * columns,
                    store + 3 * columns,
                    store + 4 * columns,
                    store + 5 * columns};
    read_history(&past, panel);
    double origin = request->path.series->times[request->path.origin];
    g_autofree double *found = g_new(double, ((1 + TXS_NUM_SIGNALS) * taxa));
    for (size_t t = 0; t < request->num_times; t++) {
        g_autofree double *row = txs_zeros(terms->width);
        g_autofree double *response = txs_zeros(2 * columns);
        add_time(&past, request->times[t], 1, row, response);
        evaluate(&past, row, response, response + columns);
        write_signals(&past, response, response + columns,
                      exp(-fabs(request->times[t] - origin) / population->noise.memory), found);
        sink(data, t, found, found + taxa);
    }
}
