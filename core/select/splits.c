/* Each split halves every stratum: the exposed and the unexposed units, on either side of a
 * moderator. Splits are chosen to be as nearly orthogonal as a short search finds, since two
 * splits that resemble each other measure the same noise twice. */
#include "core/select/splits.h"

#include "core/base/numeric.h"
#include "core/base/random.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <string.h>

typedef enum {
    EXPOSED, /* with a moderator: on the side that has fewer */
    EXPOSED_LARGER,
    EXPOSED_OTHER, /* on neither side */
    UNEXPOSED,
    UNEXPOSED_LARGER,
    UNEXPOSED_OTHER,
    NUM_STRATA,
} stratum;

enum {
    SWAPS_TRIED = 800,
    SPLITS_REMEMBERED = 50, /* that a new one should be orthogonal to */
};

typedef struct {
    const txs_split_request *request;
    size_t count;
    gssize *of_series; /* -1 for a series that cannot train */
    stratum *strata;
    double *sides;
    double *weights; /* how far each unit moves the effect */
    size_t sizes[NUM_STRATA];
    size_t firsts[NUM_STRATA]; /* how many of each go to the first half */
} unit_list;

static void unit_list_clear(unit_list *units)
{
    g_free(units->of_series);
    g_free(units->strata);
    g_free(units->sides);
    g_free(units->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(unit_list, unit_list_clear)

static void find_units(unit_list *units)
{
    const txs_split_request *request = units->request;
    const txs_panel *panel = request->prepared->panel;
    g_autofree double *groups = g_new(double, panel->num_series);
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        units->of_series[i] = -1;
        if (series->num_visits < 2) {
            continue;
        }
        double group = request->group != NULL ? request->group->values[series->subject] : NAN;
        size_t unit = isnan(group) ? units->count : 0;
        while (unit < units->count && groups[unit] != group) {
            unit++;
        }
        if (unit == units->count) {
            groups[units->count++] = group;
            units->strata[unit] = UNEXPOSED;
        }
        units->of_series[i] = (gssize)unit;
        units->sides[unit] += request->sides != NULL ? request->sides[i] : 0;
        if (txs_series_is_exposed(panel, series, request->contrast)) {
            units->strata[unit] = EXPOSED;
        }
    }
}

static void divide_by_moderator(unit_list *units)
{
    long lead = 0; /* of the exposed units on the positive side */
    for (size_t u = 0; u < units->count; u++) {
        /* A cage that holds both sides informs the contrast by itself, and may go to either. */
        if (units->request->group != NULL && units->sides[u] == 0) {
            units->sides[u] = lead > 0 ? -1 : 1;
        }
        lead += units->strata[u] == EXPOSED ? (units->sides[u] > 0) - (units->sides[u] < 0) : 0;
    }
    double squares[NUM_STRATA] = {0};
    for (size_t u = 0; u < units->count; u++) {
        bool larger = (units->sides[u] > 0) == (lead > 0);
        units->strata[u] += units->sides[u] == 0 ? EXPOSED_OTHER
                            : larger             ? EXPOSED_LARGER
                                                 : EXPOSED;
        squares[units->strata[u]] += units->sides[u] * units->sides[u];
    }
    bool controlled = units->request->prepared->time.num_columns > 0;
    for (size_t u = 0; u < units->count; u++) {
        if (units->sides[u] != 0 && (controlled || units->strata[u] < UNEXPOSED)) {
            units->weights[u] = fabs(units->sides[u]) / squares[units->strata[u]];
        }
    }
}

/* The contrast's change at a visit since the visit before. */
static double change_at(const txs_split_request *request, const txs_series *series, size_t visit)
{
    const txs_panel *panel = request->prepared->panel;
    const double *now = txs_series_exposure(panel, series, series->steps[visit]);
    const double *before = txs_series_exposure(panel, series, series->steps[visit - 1]);
    double change = 0;
    for (size_t d = 0; d < panel->num_interventions; d++) {
        if (request->contrast == NULL || request->contrast[d]) {
            change += (now[d] - before[d]) / panel->inputs[d].scale;
        }
    }
    return change;
}

/* An effect is learned from changes that differ from everybody else's at that time. So four
 * controls, or two late starters, weigh as much as all the others together. */
static void weigh_by_leverage(unit_list *units)
{
    const txs_split_request *request = units->request;
    const txs_panel *panel = request->prepared->panel;
    const txs_time_basis *time = &request->prepared->time;
    g_autofree double *terms = g_new(double, time->num_knots);
    g_autofree double *changes = g_new0(double, time->num_knots);
    g_autofree double *visits = g_new0(double, time->num_knots);
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t v = 1; v < panel->series[i].num_visits; v++) {
            double change = change_at(request, &panel->series[i], v);
            txs_time_basis_evaluate(time, panel->series[i].steps[v], terms);
            for (size_t k = 0; k < time->num_knots; k++) {
                changes[k] += terms[k] * change;
                visits[k] += terms[k];
            }
        }
    }
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t v = 1; v < panel->series[i].num_visits; v++) {
            double own = change_at(request, &panel->series[i], v);
            txs_time_basis_evaluate(time, panel->series[i].steps[v], terms);
            for (size_t k = 0; k < time->num_knots; k++) {
                own -= terms[k] > 0 ? terms[k] * changes[k] / visits[k] : 0;
            }
            units->weights[units->of_series[i]] += own * own;
        }
    }
    for (size_t u = 0; u < units->count; u++) {
        /* The small floor keeps every exposed unit in play where changes cancel. */
        units->weights[u] = sqrt(units->weights[u]) + (units->strata[u] == EXPOSED ? 1e-6 : 0);
    }
}

/* Returns the number of distinct splits. */
static double size_strata(unit_list *units)
{
    for (size_t u = 0; u < units->count; u++) {
        units->sizes[units->strata[u]]++;
    }
    double distinct = 1;
    size_t odd = 0;
    for (size_t s = 0; s < NUM_STRATA; s++) {
        size_t size = units->sizes[s];
        /* Odd units go to the two halves in turn. */
        units->firsts[s] = size / 2 + (size % 2 == 1 && odd++ % 2 == 1);
        distinct *= exp(MIN(gsl_sf_lnchoose((unsigned)size, (unsigned)units->firsts[s]), 50));
    }
    return round(odd == 0 ? distinct / 2 : distinct);
}

static void draw_sides(const unit_list *units, gsl_rng *stream, bool *sides)
{
    size_t left[NUM_STRATA];
    size_t wanted[NUM_STRATA];
    memcpy(left, units->sizes, sizeof left);
    memcpy(wanted, units->firsts, sizeof wanted);
    for (size_t u = 0; u < units->count; u++) {
        stratum s = units->strata[u];
        sides[u] = gsl_rng_uniform_int(stream, left[s]--) < wanted[s];
        wanted[s] -= sides[u];
    }
}

/* A unit's part in the difference between the halves. */
static double contrast_of(const unit_list *units, size_t u, bool side)
{
    stratum s = units->strata[u];
    return units->weights[u] * (side - (double)units->firsts[s] / (double)units->sizes[s]);
}

/* Swaps units between the halves while that shrinks the overlap with the `earlier` contrasts. */
static void decorrelate(const unit_list *units, gsl_rng *stream, const double *earlier,
                        size_t num_earlier, bool *sides)
{
    double overlaps[SPLITS_REMEMBERED] = {0};
    for (size_t k = 0; k < num_earlier; k++) {
        for (size_t u = 0; u < units->count; u++) {
            overlaps[k] += earlier[k * units->count + u] * contrast_of(units, u, sides[u]);
        }
    }
    for (int attempt = 0; attempt < SWAPS_TRIED; attempt++) {
        size_t in = gsl_rng_uniform_int(stream, units->count);
        size_t out = gsl_rng_uniform_int(stream, units->count);
        if (units->strata[in] != units->strata[out] || sides[in] || !sides[out]) {
            continue;
        }
        double moved[SPLITS_REMEMBERED];
        double gain = 0;
        for (size_t k = 0; k < num_earlier; k++) {
            const double *other = earlier + k * units->count;
            moved[k] =
                overlaps[k] + other[in] * units->weights[in] - other[out] * units->weights[out];
            gain += overlaps[k] * overlaps[k] - moved[k] * moved[k];
        }
        if (gain > 1e-9) {
            sides[in] = true;
            sides[out] = false;
            memcpy(overlaps, moved, num_earlier * sizeof(double));
        }
    }
}

/* Adds the split to those seen. False if it, or its mirror image, is among them. */
static bool is_new(GHashTable *seen, const bool *sides, size_t count)
{
    bool *key = g_new(bool, count);
    for (size_t u = 0; u < count; u++) {
        key[u] = sides[u] != sides[0];
    }
    return g_hash_table_add(seen, g_bytes_new_take(key, count));
}

/* Satterthwaite's approximation for a sum of squared contrasts. With every distinct split it is
 * Welch's value; with few splits of many units it is their number. */
static double degrees_of_freedom(const double *contrasts, size_t splits, size_t units)
{
    g_autofree double *gram = g_new(double, (splits * splits));
    txs_multiply(splits, splits, units, TXS_PLAIN(contrasts, units),
                 TXS_TRANSPOSED(contrasts, units), 0, gram, splits);
    double trace = 0;
    double squares = 0;
    for (size_t k = 0; k < splits * splits; k++) {
        trace += k / splits == k % splits ? gram[k] : 0;
        squares += gram[k] * gram[k];
    }
    return trace * trace / squares;
}

static void draw_splits(const unit_list *units, txs_splits *splits)
{
    size_t num_series = units->request->prepared->panel->num_series;
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree bool *sides = g_new0(bool, units->count);
    g_autofree double *contrasts = g_new0(double, (splits->count * units->count));
    splits->halves = g_new0(bool, (splits->count * 2 * num_series));
    for (size_t split = 0; split < splits->count; split++) {
        g_autoptr(gsl_rng) stream = txs_random_new(units->request->seed, "split", split);
        size_t remembered = MIN(split, SPLITS_REMEMBERED);
        draw_sides(units, stream, sides);
        decorrelate(units, stream, contrasts + (split - remembered) * units->count, remembered,
                    sides);
        while (!is_new(seen, sides, units->count)) {
            draw_sides(units, stream, sides);
        }
        for (size_t u = 0; u < units->count; u++) {
            contrasts[split * units->count + u] = contrast_of(units, u, sides[u]);
        }
        for (size_t i = 0; i < num_series; i++) {
            if (units->of_series[i] >= 0) {
                splits->halves[(2 * split + !sides[units->of_series[i]]) * num_series + i] = true;
            }
        }
    }
    splits->degrees_of_freedom = degrees_of_freedom(contrasts, splits->count, units->count);
}

txs_splits *txs_splits_new(const txs_split_request *request)
{
    size_t most = request->prepared->panel->num_series;
    g_auto(unit_list) units = {.request = request,
                               .of_series = g_new(gssize, most),
                               .strata = g_new(stratum, most),
                               .sides = g_new0(double, most),
                               .weights = g_new0(double, most)};
    find_units(&units);
    if (request->sides != NULL) {
        divide_by_moderator(&units);
    } else {
        weigh_by_leverage(&units);
    }
    double distinct = size_strata(&units);

    size_t unexposed =
        units.sizes[UNEXPOSED] + units.sizes[UNEXPOSED_LARGER] + units.sizes[UNEXPOSED_OTHER];
    txs_splits *splits = g_new(txs_splits, 1);
    *splits = (txs_splits){.num_exposed = units.count - unexposed,
                           .num_unexposed = unexposed,
                           .num_informative = units.sizes[EXPOSED]};
    if (splits->num_informative >= 2) {
        splits->count = (size_t)MIN((double)request->wanted, distinct);
        splits->first_share = (double)units.firsts[EXPOSED] / (double)units.sizes[EXPOSED];
        draw_splits(&units, splits);
    }
    return splits;
}

void txs_splits_free(txs_splits *splits)
{
    g_free(splits->halves);
    g_free(splits);
}

double txs_split_standard_error(double first_share, double mean_squared_difference)
{
    return sqrt(mean_squared_difference * first_share * (1 - first_share));
}

double txs_drift_inflation(double drift, size_t lag)
{
    return sqrt(1 + drift * (1 + 2 * (double)lag));
}
