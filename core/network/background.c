#include "core/network/background.h"

#include "core/base/numeric.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    MOST_FACTORS = 8,
    TAXA_PER_FACTOR = 4,
};

static const double least_noise = 1e-3;
static const double first_density = 0.05;
/* Over the largest eigenvalue that independent noise would give. */
static const double factor_margin = 1.05;
static const double lasting_from = 2; /* standard errors of an autocorrelation */
/* Set by the calibration's worlds with lasting noise, and with taxa that are counted twice. */
static const double lasting_allowance = 1.25;
static const double likeness_allowance = 3;

double txs_early_share(double span)
{
    double kept = exp(-span);
    double lost = -expm1(-span);
    return span > 1e-4 ? kept * (span - lost) / (lost * lost) : 0.5;
}

double txs_background_early_share(const txs_background *background, size_t interval)
{
    return background->delayed ? 1 : txs_early_share(background->intervals->spans[interval]);
}

/* The share of a taxon's long-run variance that accrues in a gap, with that of sampling. */
static double built_up(double span)
{
    const double per_sample = 0.3;
    return 1 + (per_sample - 1) * exp(-2 * span);
}

static double counting_variance(const txs_intervals *intervals, size_t taxon, size_t interval)
{
    return intervals->counting[taxon * intervals->count + interval] *
           (1 + exp(-2 * intervals->spans[interval]));
}

double txs_background_variance(const txs_background *background, size_t taxon, size_t interval)
{
    return background->noises[taxon] * built_up(background->intervals->spans[interval]) +
           counting_variance(background->intervals, taxon, interval);
}

static void score(txs_background *background, size_t factors)
{
    size_t count = background->intervals->count;
    size_t taxa = background->intervals->num_taxa;
    txs_multiply(factors, count, taxa, TXS_PLAIN(background->weights, taxa),
                 TXS_PLAIN(background->innovations, count), 0, background->scores, count);
}

/* Learns each taxon's noise, and weighs the mean by it. Returns the variance of the mean's error.
 */
static double learn_noises(txs_background *background)
{
    const txs_intervals *intervals = background->intervals;
    size_t count = intervals->count;
    g_autofree double *precisions = txs_zeros(intervals->num_taxa);
    double total = 0;
    for (size_t j = 0; j < intervals->num_taxa; j++) {
        double excess = 0;
        double room = 0;
        for (size_t k = 0; k < count; k++) {
            double own = background->innovations[j * count + k] - background->scores[k];
            double weight = pow(txs_background_variance(background, j, k), -2);
            excess += weight * (own * own - counting_variance(intervals, j, k));
            room += weight * built_up(intervals->spans[k]);
            precisions[j] += own * own / (double)count;
        }
        background->noises[j] = MAX(excess / room, MAX(least_noise, 0.1 * precisions[j]));
        precisions[j] = 1 / MAX(precisions[j], least_noise);
        total += precisions[j];
    }
    for (size_t j = 0; j < intervals->num_taxa; j++) {
        background->weights[j] = precisions[j] / total;
    }
    return 1 / total;
}

/* A Kalman filter for the load's error, which looks at no later sample. */
static void filter_load_error(txs_background *background, double mean_error)
{
    const txs_intervals *intervals = background->intervals;
    size_t count = intervals->count;
    const double *common = background->scores;
    double load = MAX(txs_dot(common, common, count) / (double)count - mean_error, 0);
    background->load_share = load / (load + mean_error);
    g_autofree double *errors = txs_zeros(count);
    for (size_t m = 0; m < intervals->num_members; m++) {
        double uncertainty = load;
        for (size_t k = intervals->firsts[m]; k + 1 < intervals->firsts[m + 1]; k++) {
            double kept = exp(-intervals->spans[k]);
            double earlier = intervals->starts[k] - background->starts[k];
            double gain = load / (load + mean_error + kept * kept * uncertainty);
            errors[k + 1] = gain * (common[k] + kept * (errors[k] - earlier));
            uncertainty = load * (1 - gain);
        }
    }
    for (size_t j = 0; j < intervals->num_taxa; j++) {
        for (size_t k = 0; k < count; k++) {
            size_t cell = j * count + k;
            double start = intervals->starts[cell] - errors[k];
            background->innovations[cell] +=
                exp(-intervals->spans[k]) * (background->starts[cell] - start);
            background->starts[cell] = start;
        }
    }
}

/* Correlates the taxa's innovations, less their mean. Returns one over each taxon's spread, in a
 * new array. */
static double *correlate(txs_background *background)
{
    size_t count = background->intervals->count;
    size_t taxa = background->intervals->num_taxa;
    g_autofree double *scaled = txs_zeros(taxa * count);
    double *scales = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        double *own = scaled + j * count;
        double total = 0;
        for (size_t k = 0; k < count; k++) {
            double variance = txs_background_variance(background, j, k);
            own[k] =
                (background->innovations[j * count + k] - background->scores[k]) / sqrt(variance);
            total += variance;
        }
        scales[j] = 1 / sqrt(total);
    }
    txs_normalise_rows(scaled, taxa, count);
    g_free(background->correlations);
    background->correlations = txs_products(scaled, taxa, count);
    return scales;
}

/* The principal components of the innovations that are larger than independent noise would give. */
static void find_factors(txs_background *background)
{
    size_t count = background->intervals->count;
    size_t taxa = background->intervals->num_taxa;
    g_autofree double *scales = correlate(background);
    g_autofree double *vectors = g_memdup2(background->correlations, taxa * taxa * sizeof(double));
    g_autofree double *values = txs_zeros(taxa);
    size_t most =
        txs_eigen_symmetric(vectors, taxa, values) ? MIN(MOST_FACTORS, taxa / TAXA_PER_FACTOR) : 0;
    double edge = factor_margin * pow(1 + sqrt((double)taxa / (double)count), 2);
    double left = (double)taxa;
    size_t f = 1;
    for (; f <= most && values[taxa - f] > edge * left / (double)(taxa - f); f++) {
        left -= values[taxa - f];
        for (size_t j = 0; j < taxa; j++) {
            double own = vectors[(taxa - f) * taxa + j];
            background->weights[f * taxa + j] = own * scales[j];
            background->loadings[f * taxa + j] = own * sqrt(values[taxa - f]);
        }
    }
    background->num_factors = f;
}

/* By how many standard errors a factor's score predicts its next; 0 if that may be chance. */
static double persistence(const txs_background *background, size_t factor)
{
    const txs_intervals *intervals = background->intervals;
    const double *scores = background->scores + factor * intervals->count;
    double products = 0;
    for (size_t m = 0; m < intervals->num_members; m++) {
        const double *own = scores + intervals->firsts[m];
        products += txs_dot(own, own + 1, intervals->firsts[m + 1] - intervals->firsts[m] - 1);
    }
    double errors =
        products / txs_dot(scores, scores, intervals->count) * sqrt((double)intervals->count);
    return errors > lasting_from ? errors : 0;
}

double txs_background_bias(const txs_background *background, size_t one, size_t other)
{
    size_t taxa = background->intervals->num_taxa;
    double lasting = 0;
    for (size_t f = 1; f < background->num_factors; f++) {
        lasting += background->persistences[f] * background->loadings[f * taxa + one] *
                   background->loadings[f * taxa + other];
    }
    double likeness = MAX(background->intervals->likeness[one * taxa + other], 0);
    double alike = MAX(pow(background->correlations[one * taxa + other], 2),
                       likeness_allowance * pow(likeness, 3));
    return hypot(lasting_allowance * lasting, alike * background->intervals->memory);
}

/* No forecast may leave the range in which its taxon was seen. A wild one would enter the others'
 * forecasts through its exponential, and grow with every round. */
static void take_innovations(txs_background *background, const double *innovations)
{
    size_t count = background->intervals->count;
    for (size_t j = 0; j < background->intervals->num_taxa; j++) {
        const double *ends = background->intervals->ends + j * count;
        double least = 0;
        double most = 0;
        gsl_stats_minmax(&least, &most, ends, 1, count);
        for (size_t k = 0; k < count; k++) {
            double predicted = ends[k] - innovations[j * count + k];
            background->innovations[j * count + k] = ends[k] - CLAMP(predicted, least, most);
        }
    }
}

void txs_background_refine(txs_background *background, const double *innovations)
{
    const txs_intervals *intervals = background->intervals;
    size_t cells = intervals->num_taxa * intervals->count;
    take_innovations(background, innovations);
    score(background, 1);
    double mean_error = learn_noises(background);
    score(background, 1);
    filter_load_error(background, mean_error);
    score(background, 1);
    find_factors(background);
    score(background, background->num_factors);
    for (size_t f = 1; f < background->num_factors; f++) {
        background->persistences[f] = persistence(background, f);
    }
    for (size_t cell = 0; cell < cells; cell++) {
        background->expected[cell] = txs_felt_abundance(
            background->starts[cell], intervals->ends[cell] - background->innovations[cell],
            txs_background_early_share(background, cell % intervals->count));
    }
}

txs_background txs_background_of(const txs_intervals *intervals)
{
    size_t count = intervals->count;
    size_t taxa = intervals->num_taxa;
    txs_background background = {.intervals = intervals,
                                 .starts =
                                     g_memdup2(intervals->starts, taxa * count * sizeof(double)),
                                 .innovations = txs_zeros(taxa * count),
                                 .noises = txs_zeros(taxa),
                                 .weights = txs_zeros((1 + MOST_FACTORS) * taxa),
                                 .loadings = txs_zeros((1 + MOST_FACTORS) * taxa),
                                 .scores = txs_zeros((1 + MOST_FACTORS) * count),
                                 .persistences = txs_zeros(1 + MOST_FACTORS),
                                 .expected = txs_zeros(taxa * count),
                                 .density = first_density};
    g_autofree double *innovations = txs_zeros(taxa * count);
    for (size_t j = 0; j < taxa; j++) {
        double level = txs_mean(intervals->ends + j * count, count);
        for (size_t k = 0; k < count; k++) {
            innovations[j * count + k] =
                intervals->ends[j * count + k] - level -
                exp(-intervals->spans[k]) * (intervals->starts[j * count + k] - level);
        }
        background.noises[j] = 1;
        background.weights[j] = 1 / (double)taxa;
    }
    txs_background_refine(&background, innovations);
    /* These innovations still hold the responses to the interventions, which are no noise. */
    background.num_factors = 1;
    return background;
}

void txs_background_clear(txs_background *background)
{
    double *arrays[] = {background->starts,       background->innovations,  background->noises,
                        background->weights,      background->scores,       background->loadings,
                        background->persistences, background->correlations, background->expected};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
    *background = (txs_background){0};
}
