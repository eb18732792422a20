#include "core/study/time_terms.h"

#include "core/base/numeric.h"
#include "core/study/drift.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    MAX_SPLINE_KNOTS = 30,
    MAX_SHARED_SWITCHES = 5,
    STEPS_AFTER_SWITCH = 4,
};
static const double drift_threshold = 1.5;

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
    return (txs_time_basis){.num_knots = count, .knots = (double *)g_array_free(knots, FALSE)};
}

/* Returns the cross-products of the first `kept` columns once the others are regressed out. */
static double *partial_out(const double *products, size_t size, size_t kept)
{
    g_autofree double *work = g_memdup2(products, size * size * sizeof(double));
    for (size_t pivot = kept; pivot < size; pivot++) {
        txs_sweep(work, size, size, pivot, products[pivot * size + pivot]);
    }
    double *left = g_new0(double, kept *kept + 1);
    for (size_t k = 0; k < kept * kept; k++) {
        left[k] = work[k / kept * size + k % kept];
    }
    return left;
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
    double *products = g_new0(double, inputs *inputs + 1);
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

/* Inverses of the interventions' cross-products: the variances of their estimated effects. */
typedef struct {
    const txs_panel *panel;
    double *totals; /* [intervention]: its sum of squares; NaN if it never varies */
    double *plain;
    double *timed;
    double *within; /* with a term per step; NULL if the basis has that, or few steps are shared */
} design;

static void design_clear(design *found)
{
    g_free(found->totals);
    g_free(found->plain);
    g_free(found->timed);
    g_free(found->within);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(design, design_clear)

/* The slight ridge gives a direction that the data do not span a huge variance, not a failure. */
static void invert(const design *found, double *products, double freedom)
{
    size_t inputs = found->panel->num_interventions;
    for (size_t k = 0; k < inputs * inputs; k++) {
        double total = found->totals[k / inputs];
        products[k] = products[k] / freedom + (k / inputs != k % inputs ? 0
                                               : isnan(total)           ? 1
                                                                        : 1e-7 * total);
    }
    if (inputs > 0) {
        txs_invert_positive(products, inputs);
    }
}

static design measure_design(const txs_panel *panel, const txs_time_basis *time,
                             const GArray *distinct)
{
    size_t inputs = panel->num_interventions;
    g_autofree double *plain =
        design_products(panel, &(txs_time_basis){.num_knots = 1, .knots = time->knots});
    g_autofree double *timed = design_products(panel, time);
    design found = {panel, g_new(double, inputs), partial_out(plain, inputs + 1, inputs),
                    partial_out(timed, inputs + time->num_knots, inputs), NULL};
    for (size_t d = 0; d < inputs; d++) {
        double total = found.plain[d * inputs + d];
        found.totals[d] = total > 1e-9 * plain[d * (inputs + 1) + d] ? total : NAN;
    }
    invert(&found, found.plain, 1);
    invert(&found, found.timed, 1);
    /* A spline cannot follow pulses that all subjects share, and would call them separable. */
    double freedom = 1 - distinct->len / (double)(txs_panel_num_rows(panel) + panel->num_series);
    if (distinct->len > MAX_SPLINE_KNOTS && freedom >= 0.5) {
        found.within = within_step_products(panel, distinct);
        invert(&found, found.within, freedom);
    }
    return found;
}

static double variance_of(const design *found, const double *inverse, const double *direction)
{
    const txs_input *input = found->panel->inputs;
    size_t inputs = found->panel->num_interventions;
    double variance = 0;
    for (size_t k = 0; inverse != NULL && k < inputs * inputs; k++) {
        size_t row = k / inputs;
        size_t column = k % inputs;
        variance += direction[row] / input[row].scale * inverse[k] * direction[column] /
                    input[column].scale;
    }
    return variance;
}

/* For one intervention, a share is what is left of its variance after the regression. */
static txs_shares shares_of(const design *found, const double *direction)
{
    double unhindered = 0;
    double involved = 0;
    for (size_t d = 0; d < found->panel->num_interventions; d++) {
        if (direction[d] != 0) {
            unhindered += pow(direction[d] / found->panel->inputs[d].scale, 2) / found->totals[d];
            involved++;
        }
    }
    unhindered /= involved;
    double timed = MAX(variance_of(found, found->timed, direction),
                       variance_of(found, found->within, direction));
    return (txs_shares){unhindered / variance_of(found, found->plain, direction),
                        unhindered / timed};
}

static txs_shares least_shares(const design *found, const double *directions, size_t count)
{
    txs_shares least = {1, found->panel->num_series > 1 ? 1 : 0};
    for (size_t c = 0; c < count; c++) {
        txs_shares shares = shares_of(found, directions + c * found->panel->num_interventions);
        least = (txs_shares){fmin(least.own, shares.own), fmin(least.time, shares.time)};
    }
    return least;
}

txs_shares txs_time_terms_suit(txs_prepared *prepared, const double *directions, size_t count)
{
    const txs_panel *panel = prepared->panel;
    size_t inputs = panel->num_interventions;
    g_autoptr(GArray) distinct = visited_steps(panel);
    sort_distinct(distinct);
    prepared->time = place_knots(panel, distinct);
    prepared->time_shares = g_new0(double, inputs);
    prepared->own_shares = g_new0(double, inputs);
    g_auto(design) found = measure_design(panel, &prepared->time, distinct);

    g_autofree double *alone = g_new0(double, (inputs * inputs));
    for (size_t d = 0; d < inputs; d++) {
        alone[d * inputs + d] = 1;
        txs_shares shares = shares_of(&found, alone + d * inputs);
        prepared->own_shares[d] = shares.own;
        prepared->time_shares[d] = shares.time;
    }
    txs_shares least =
        count > 0 ? least_shares(&found, directions, count) : least_shares(&found, alone, inputs);
    bool confounded = least.time < TXS_CONFOUNDED_SHARE;
    prepared->drift =
        !confounded && least.time < TXS_SEPARABLE_SHARE ? txs_measure_drift(prepared) : NAN;
    if (confounded || prepared->drift <= drift_threshold) {
        prepared->time.num_knots = 0;
    }
    return least;
}

txs_shares txs_contrast_shares(const txs_panel *panel, const double *directions, size_t count)
{
    g_autoptr(GArray) distinct = visited_steps(panel);
    sort_distinct(distinct);
    txs_time_basis time = place_knots(panel, distinct);
    g_auto(design) found = measure_design(panel, &time, distinct);
    g_free(time.knots);
    return least_shares(&found, directions, count);
}

void txs_time_terms_choose(txs_prepared *prepared, const bool *contrast)
{
    size_t inputs = prepared->panel->num_interventions;
    g_autofree double *directions = g_new0(double, (inputs * inputs));
    size_t count = 0;
    for (size_t d = 0; contrast != NULL && d < inputs; d++) {
        if (contrast[d]) {
            directions[count++ * inputs + d] = 1;
        }
    }
    txs_time_terms_suit(prepared, directions, count);
}

long txs_find_fixed_offset(const txs_panel *panel, size_t first, size_t second, long most)
{
    size_t count = txs_panel_num_rows(panel) + panel->num_series;
    g_autofree double *values = g_new(double, (2 * count));
    for (long offset = -most; offset <= most; offset++) {
        double *pair = values;
        for (size_t i = 0; i < panel->num_series; i++) {
            const txs_series *series = &panel->series[i];
            for (size_t v = 0; v < series->num_visits; v++) {
                *pair++ =
                    txs_series_exposure(panel, series, series->steps[v] + MIN(offset, 0))[first];
                *pair++ =
                    txs_series_exposure(panel, series, series->steps[v] - MAX(offset, 0))[second];
            }
        }
        if (offset != 0 &&
            pow(gsl_stats_correlation(values, 2, values + 1, 2, count), 2) > 1 - 1e-3) {
            return offset;
        }
    }
    return 0;
}
