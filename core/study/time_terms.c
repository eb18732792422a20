#include "core/study/time_terms.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    MAX_SPLINE_KNOTS = 30,
    MAX_SHARED_SWITCHES = 5,
    STEPS_AFTER_SWITCH = 4,
    DRIFT_LAGS = 4,
};
static const double drift_threshold = 1.5;
/* Relative to a column's sum of squares: below it, the column adds nothing to those before. */
static const double rank_tolerance = 1e-9;

static int compare_numbers(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static void sort_distinct(GArray *numbers)
{
    g_array_sort(numbers, compare_numbers);
    double *values = (double *)numbers->data;
    guint kept = 0;
    for (guint i = 0; i < numbers->len; i++) {
        if (kept == 0 || values[i] != values[kept - 1]) {
            values[kept++] = values[i];
        }
    }
    g_array_set_size(numbers, kept);
}

static GArray *visited_steps(const txs_panel *panel)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < panel->num_series; i++) {
        for (size_t v = 0; v < panel->series[i].num_visits; v++) {
            double step = (double)panel->series[i].steps[v];
            g_array_append_val(steps, step);
        }
    }
    g_array_sort(steps, compare_numbers);
    return steps;
}

/* A smooth curve would leave a rough drift around a common start day to be read as an effect, so
 * the steps there get terms of their own. */
static void add_knots_at_shared_switches(const txs_panel *panel, GArray *knots)
{
    g_autoptr(GArray) switches = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        for (long t = series->steps[0] + 1; t <= series->steps[series->num_visits - 1]; t++) {
            const double *before = txs_series_exposure(panel, series, t - 1);
            const double *now = txs_series_exposure(panel, series, t);
            for (size_t d = 0; d < panel->num_interventions; d++) {
                if ((before[d] == 0) != (now[d] == 0)) {
                    double step = (double)t;
                    g_array_append_val(switches, step);
                }
            }
        }
    }
    g_array_sort(switches, compare_numbers);
    const double *steps = (double *)switches->data;
    for (size_t first = 0, end = 0; first < switches->len; first = end) {
        while (end < switches->len && steps[end] == steps[first]) {
            end++;
        }
        bool shared = end - first >= 2 && (end - first) * MAX_SHARED_SWITCHES >= switches->len;
        for (int offset = -1; shared && offset <= STEPS_AFTER_SWITCH; offset++) {
            double knot = steps[first] + offset;
            g_array_append_val(knots, knot);
        }
    }
}

static txs_time_basis place_knots(const txs_panel *panel, const GArray *distinct)
{
    GArray *knots = g_array_copy((GArray *)distinct);
    if (knots->len > MAX_SPLINE_KNOTS) {
        g_autoptr(GArray) steps = visited_steps(panel);
        g_array_set_size(knots, 0);
        for (size_t k = 0; k < MAX_SPLINE_KNOTS; k++) {
            size_t rank = k * (steps->len - 1) / (MAX_SPLINE_KNOTS - 1);
            g_array_append_val(knots, g_array_index(steps, double, rank));
        }
        add_knots_at_shared_switches(panel, knots);
        sort_distinct(knots);
    }
    size_t count = knots->len;
    return (txs_time_basis){count, (double *)g_array_free(knots, FALSE)};
}

/* Takes column `pivot` out of all others, in cross-products of `width` columns whose first `size`
 * are the rows too. False if earlier sweeps left nothing of it. */
static bool sweep(double *products, size_t size, size_t width, size_t pivot, double original)
{
    const double *pivot_row = products + pivot * width;
    if (pivot_row[pivot] <= rank_tolerance * original) {
        return false;
    }
    for (size_t row = 0; row < size; row++) {
        double factor = products[row * width + pivot] / pivot_row[pivot];
        for (size_t column = 0; row != pivot && factor != 0 && column < width; column++) {
            products[row * width + column] -= factor * pivot_row[column];
        }
    }
    return true;
}

/* What is left of the sum of squares of column `target` after regression on all the others. */
static double residual_squares(const double *products, size_t size, size_t target)
{
    g_autofree double *work = g_memdup2(products, size * size * sizeof(double));
    for (size_t pivot = 0; pivot < size; pivot++) {
        if (pivot != target) {
            sweep(work, size, size, pivot, products[pivot * size + pivot]);
        }
    }
    return MAX(work[target * size + target], 0);
}

/* Cross-products over all visits of the interventions, then the time terms of `basis`. */
static double *design_products(const txs_panel *panel, const txs_time_basis *basis)
{
    size_t inputs = panel->num_interventions;
    size_t size = inputs + basis->num_knots;
    double *products = g_new0(double, (size * size));
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        g_autofree double *rows = g_new(double, (series->num_visits * size));
        for (size_t v = 0; v < series->num_visits; v++) {
            const double *exposure = txs_series_exposure(panel, series, series->steps[v]);
            for (size_t d = 0; d < inputs; d++) {
                rows[v * size + d] = (exposure[d] - panel->inputs[d].rest) / panel->inputs[d].scale;
            }
            txs_time_basis_evaluate(basis, series->steps[v], rows + v * size + inputs);
        }
        txs_multiply(size, size, series->num_visits, TXS_TRANSPOSED(rows, size),
                     TXS_PLAIN(rows, size), 1, products, size);
    }
    return products;
}

/* Cross-products of the interventions around their mean at each step. */
static double *within_step_products(const txs_panel *panel, const GArray *distinct)
{
    size_t inputs = panel->num_interventions;
    double *products = g_new0(double, (inputs * inputs));
    g_autofree double *means = g_new0(double, (distinct->len * inputs));
    g_autofree double *counts = g_new0(double, distinct->len);
    g_autofree double *offsets = g_new(double, inputs);
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        for (size_t v = 0; v < series->num_visits; v++) {
            double step = (double)series->steps[v];
            const double *found =
                bsearch(&step, distinct->data, distinct->len, sizeof step, compare_numbers);
            size_t k = (size_t)(found - (const double *)distinct->data);
            const double *exposure = txs_series_exposure(panel, series, series->steps[v]);
            counts[k]++;
            for (size_t d = 0; d < inputs; d++) {
                offsets[d] = exposure[d] / panel->inputs[d].scale - means[k * inputs + d];
                means[k * inputs + d] += offsets[d] / counts[k];
            }
            for (size_t e = 0; e < inputs * inputs; e++) {
                products[e] += offsets[e / inputs] * offsets[e % inputs] * (1 - 1 / counts[k]);
            }
        }
    }
    return products;
}

static void measure_shares(txs_prepared *prepared, const GArray *distinct)
{
    const txs_panel *panel = prepared->panel;
    size_t inputs = panel->num_interventions;
    txs_time_basis intercept = {1, prepared->time.knots};
    g_autofree double *plain = design_products(panel, &intercept);
    g_autofree double *timed = design_products(panel, &prepared->time);
    g_autofree double *within = within_step_products(panel, distinct);
    double visits = (double)(txs_panel_num_rows(panel) + panel->num_series);
    double within_freedom = 1 - distinct->len / visits;
    for (size_t d = 0; d < inputs; d++) {
        const double *row = plain + d * (inputs + 1);
        double total = row[d] - row[inputs] * row[inputs] / visits;
        if (total <= rank_tolerance * row[d]) {
            prepared->own_shares[d] = prepared->time_shares[d] = NAN;
            continue;
        }
        prepared->own_shares[d] = residual_squares(plain, inputs + 1, d) / total;
        double left = residual_squares(timed, inputs + prepared->time.num_knots, d);
        /* A spline cannot follow pulses that all subjects share, and would call them separable. */
        if (distinct->len > MAX_SPLINE_KNOTS && within_freedom >= 0.5) {
            left = MIN(left, residual_squares(within, inputs, d) / within_freedom);
        }
        prepared->time_shares[d] = left / total;
    }
}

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
 * interventions, the time terms, and then each taxon's innovation. */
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
        for (size_t j = 0; j < taxa; j++) {
            row[size + j] = now[(v - 1) * taxa + j] - persistence * before[(v - 1) * taxa + j];
        }
    }
}

/* The F statistic of the time terms, averaged over the taxa. */
static double measure_drift(const txs_prepared *prepared)
{
    const txs_panel *panel = prepared->panel;
    size_t taxa = panel->num_taxa;
    size_t untimed = 1 + (DRIFT_LAGS + 1) * panel->num_interventions;
    size_t size = untimed + prepared->time.num_knots;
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
    for (size_t pivot = 0; pivot < size; pivot++) {
        if (!sweep(products, size, width, pivot, originals[pivot * width + pivot])) {
            continue;
        }
        freedom--;
        time_freedom += pivot >= untimed;
        for (size_t j = 0; j < taxa; j++) {
            double gain =
                pow(products[pivot * width + size + j], 2) / products[pivot * width + pivot];
            residuals[j] -= gain;
            explained[j] += pivot >= untimed ? gain : 0;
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

void txs_time_terms_choose(txs_prepared *prepared, const bool *contrast)
{
    const txs_panel *panel = prepared->panel;
    g_autoptr(GArray) distinct = visited_steps(panel);
    sort_distinct(distinct);
    prepared->time = place_knots(panel, distinct);
    prepared->time_shares = g_new0(double, panel->num_interventions);
    prepared->own_shares = g_new0(double, panel->num_interventions);
    prepared->drift = NAN;
    measure_shares(prepared, distinct);

    double share = panel->num_series > 1 ? 1 : 0;
    for (size_t d = 0; d < panel->num_interventions; d++) {
        if (contrast == NULL || contrast[d]) {
            share = fmin(share, prepared->time_shares[d]);
        }
    }
    if (share >= TXS_CONFOUNDED_SHARE && share < TXS_SEPARABLE_SHARE) {
        prepared->drift = measure_drift(prepared);
    }
    if (share < TXS_CONFOUNDED_SHARE || prepared->drift <= drift_threshold) {
        prepared->time.num_knots = 0;
    }
}
