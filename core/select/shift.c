#include "core/select/shift.h"

#include "core/base/numeric.h"
#include "core/model/estimates.h"
#include "core/select/thresholds.h"
#include "core/study/transform.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    STARTS = 9,
    MOST_REFINEMENTS = 30,
    AMPLE_VISITS = 200,
};

double *txs_shift_slopes(const txs_design *design)
{
    size_t taxa = design->panel->num_taxa;
    size_t every = txs_design_num_rows(design) / AMPLE_VISITS + 1;
    double *slopes = txs_zeros(taxa);
    for (size_t m = 0; m < design->num_members; m++) {
        const txs_series *series = design->members[m];
        for (size_t v = m % every; v < series->num_visits; v += every) {
            for (size_t j = 0; j < taxa; j++) {
                slopes[j] += txs_recipe_slope(design->recipe, series->abundance[v * taxa + j]);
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

/* The taxa that have a say, each with its own estimate of the shift. */
typedef struct {
    size_t count;
    double *ratios;
    double *nearness; /* one over the squared distance at which its say ends */
    double *precisions;
    double *says; /* by its slope: a taxon near zero shows a shift poorly */
} voters;

/* Tukey's biweight is this squared. */
static inline double closeness(const voters *taxa, size_t k, double shift)
{
    double distance = taxa->ratios[k] - shift;
    return MAX(1 - distance * distance * taxa->nearness[k], 0);
}

static double best_start(const voters *taxa)
{
    g_autofree double *sorted = g_memdup2(taxa->ratios, taxa->count * sizeof(double));
    double best = 0;
    double best_support = -1;
    for (size_t start = 0; start < STARTS; start++) {
        double shift = txs_quantile(sorted, taxa->count, (double)(start + 1) / (STARTS + 1));
        double support = 0;
        for (size_t k = 0; k < taxa->count; k++) {
            double near = closeness(taxa, k, shift);
            support += taxa->says[k] * near * near * near;
        }
        best = support > best_support ? shift : best;
        best_support = MAX(support, best_support);
    }
    return best;
}

/* Climbs to the nearest mode, and gives it the sandwich variance of such an estimate. */
static txs_shift climb(const voters *taxa, double shift, double *weights)
{
    double total = 0;
    double pulls = 0;
    double curvature = 0;
    for (int round = 0; round < MOST_REFINEMENTS; round++) {
        double sum = 0;
        total = pulls = curvature = 0;
        for (size_t k = 0; k < taxa->count; k++) {
            double near = closeness(taxa, k, shift);
            weights[k] = taxa->precisions[k] * near * near;
            double pull = weights[k] * (taxa->ratios[k] - shift);
            sum += pull;
            pulls += pull * pull;
            total += weights[k];
            curvature += taxa->precisions[k] * near * (5 * near - 4);
        }
        shift += total > 0 ? sum / total : 0;
        if (sum * sum <= 1e-6 * pulls) {
            break;
        }
    }
    for (size_t k = 0; k < taxa->count && total > 0; k++) {
        weights[k] /= total;
    }
    curvature = MAX(curvature, total / 4);
    return (txs_shift){shift, total > 0 ? pulls / (curvature * curvature) : 0};
}

txs_shift txs_shift_mode(const double *effects, const double *variances, const double *slopes,
                         size_t count, double *weights)
{
    g_autofree double *scratch = txs_zeros(5 * count);
    g_autofree size_t *places = g_new(size_t, count);
    voters taxa = {0, scratch, scratch + count, scratch + 2 * count, scratch + 4 * count};
    double *own_weights = scratch + 3 * count;
    for (size_t j = 0; j < count; j++) {
        if (slopes[j] > 0 && variances[j] > TXS_ROUNDED_ZERO_VARIANCE) {
            size_t k = taxa.count++;
            places[k] = j;
            taxa.says[k] = pow(MIN(slopes[j], 1), 4);
            taxa.ratios[k] = effects[j] / slopes[j];
            own_weights[k] = taxa.precisions[k] = slopes[j] * slopes[j] / variances[j];
            taxa.nearness[k] = taxa.precisions[k] / (TXS_SHIFT_REACH * TXS_SHIFT_REACH);
        }
    }
    /* No taxon may decide alone, however small its error happens to be. */
    double cap = txs_quantile(own_weights, taxa.count, 0.75);
    for (size_t k = 0; k < taxa.count; k++) {
        taxa.precisions[k] = taxa.says[k] * MIN(taxa.precisions[k], cap);
    }
    txs_shift shift =
        taxa.count > 0 ? climb(&taxa, best_start(&taxa), own_weights) : (txs_shift){0};
    for (size_t j = 0, k = 0; weights != NULL && j < count; j++) {
        weights[j] = k < taxa.count && places[k] == j ? own_weights[k++] / slopes[j] : 0;
    }
    return shift;
}

bool txs_moved_by_itself(double effect, double reference)
{
    return effect * (effect - reference) >
           TXS_OWN_SHARE * (effect - reference) * (effect - reference);
}

bool txs_shift_has_rival(const double *effects, const double *variances, const double *slopes,
                         size_t count, double shift, double df)
{
    double critical = gsl_cdf_tdist_Qinv(TXS_CROWDED_P / 2, df);
    double rivals = 0;
    for (size_t j = 0; j < count; j++) {
        double distance = fabs(effects[j] - shift * slopes[j]);
        rivals += fabs(effects[j]) < TXS_RIVAL_NEARNESS * distance &&
                  distance > critical * sqrt(variances[j]);
    }
    return rivals >= TXS_RIVAL_SHARE * (double)count;
}

double txs_shift_test(double effect, double reference, double variance, double df)
{
    double p = txs_t_test(effect - reference, variance, df);
    return txs_moved_by_itself(effect, reference) ? p : MAX(p, TXS_NO_EVIDENCE);
}

bool txs_is_crowded(const double *p_values, size_t count)
{
    size_t moved = 0;
    for (size_t j = 0; j < count; j++) {
        moved += p_values[j] < TXS_CROWDED_P;
    }
    return (double)moved > TXS_CROWDED_SHARE * (double)count;
}
