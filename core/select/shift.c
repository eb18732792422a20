#include "core/select/shift.h"

#include "core/base/numeric.h"
#include "core/study/transform.h"

#include <math.h>

enum {
    STARTS = 24,
    REFINEMENTS = 20,
    VISITS_PER_SERIES = 8,
};
static const double bandwidth = 1.25; /* in standard errors */

double *txs_shift_slopes(const txs_prepared *prepared)
{
    const txs_panel *panel = prepared->panel;
    size_t taxa = panel->num_taxa;
    if (!txs_recipe_is_compositional(prepared->recipe) || taxa < TXS_FEWEST_TAXA_FOR_SHIFT) {
        return NULL;
    }
    double *slopes = g_new0(double, taxa);
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        size_t every = series->num_visits / VISITS_PER_SERIES + 1;
        for (size_t v = i % every; v < series->num_visits; v += every) {
            for (size_t j = 0; j < taxa; j++) {
                slopes[j] += txs_transform_slope(prepared->recipe->transform,
                                                 series->abundance[v * taxa + j]);
            }
        }
    }
    g_autofree double *sorted = g_memdup2(slopes, taxa * sizeof(double));
    double typical = txs_quantile(sorted, taxa, 0.9);
    for (size_t j = 0; j < taxa; j++) {
        slopes[j] = typical > 0 ? slopes[j] / typical : 0;
    }
    return slopes;
}

static double closeness(double effect, double error, double expected)
{
    double distance = (effect - expected) / (bandwidth * error);
    return error > 0 && fabs(distance) < 8 ? exp(-distance * distance / 2) : 0;
}

static double best_start(const double *effects, const double *errors, const double *slopes,
                         size_t count)
{
    g_autofree double *ratios = g_new(double, count);
    size_t usable = 0;
    for (size_t j = 0; j < count; j++) {
        if (slopes[j] > 0 && errors[j] > 0) {
            ratios[usable++] = effects[j] / slopes[j];
        }
    }
    txs_sort(ratios, usable);
    double best = 0;
    double best_support = 0;
    for (size_t start = 0; start < STARTS && usable > 0; start++) {
        double shift = ratios[(2 * start + 1) * usable / (2 * (size_t)STARTS)];
        double support = 0;
        for (size_t j = 0; j < count; j++) {
            support += closeness(effects[j], errors[j], shift * slopes[j]);
        }
        if (support > best_support) {
            best = shift;
            best_support = support;
        }
    }
    return best;
}

double txs_shift_mode(const double *effects, const double *errors, const double *slopes,
                      size_t count, double *weights)
{
    /* No taxon may decide alone, however small its error happens to be. */
    g_autofree double *precisions = g_new(double, count);
    for (size_t j = 0; j < count; j++) {
        precisions[j] = errors[j] > 0 ? pow(slopes[j] / errors[j], 2) : 0;
    }
    g_autofree double *sorted = g_memdup2(precisions, count * sizeof(double));
    double cap = txs_quantile(sorted, count, 0.75);

    double shift = best_start(effects, errors, slopes, count);
    for (int round = 0; round < REFINEMENTS; round++) {
        double total = 0;
        for (size_t j = 0; j < count; j++) {
            weights[j] =
                MIN(precisions[j], cap) * closeness(effects[j], errors[j], shift * slopes[j]);
            total += weights[j];
        }
        shift = 0;
        for (size_t j = 0; j < count; j++) {
            weights[j] = weights[j] > 0 ? weights[j] / (total * slopes[j]) : 0;
            shift += weights[j] * effects[j];
        }
    }
    return shift;
}
