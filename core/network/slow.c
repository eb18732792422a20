#include "core/network/slow.h"

#include "core/base/numeric.h"
#include "core/network/spike.h"

#include <math.h>

/* Variances of logs: of a measurement beyond its counting, and of the true change in a usual gap.
 * Only their ratios to each other and to the counting matter. */
static const double measurement_variance = 1.0 / 30;
static const double process_variance = 0.1 / 30;
/* A link's prior variance, over the sampling variance of the median source's slope. */
static const double slab_ratio = 100;
static const double usual_sources = 2;
static const double most_prior = 0.15;

double txs_slow_prior(const txs_intervals *intervals)
{
    return fmin(most_prior, usual_sources / (double)intervals->num_taxa);
}

/* The covariance is tridiagonal, so its Cholesky factor has two diagonals. */
void txs_whiten_changes(const double *own, const double *errors, size_t count, double *series,
                        size_t num_series, size_t stride)
{
    double diagonal = 1;
    for (size_t k = 0; k < count; k++) {
        double below = k > 0 ? -errors[k] / diagonal : 0;
        diagonal = sqrt(own[k] + errors[k] + errors[k + 1] - below * below);
        for (size_t s = 0; s < num_series; s++) {
            double *value = series + s * stride + k;
            *value = (*value - (k > 0 ? below * value[-1] : 0)) / diagonal;
        }
    }
}

static void whiten(const txs_intervals *intervals, size_t target, const double *gaps,
                   double *columns, size_t width)
{
    size_t count = intervals->count;
    g_autofree double *own = txs_zeros(count);
    g_autofree double *errors = txs_zeros(count + 1);
    txs_add_scaled(own, process_variance, gaps, count);
    for (size_t m = 0; m < intervals->num_members; m++) {
        size_t first = intervals->firsts[m];
        size_t length = intervals->firsts[m + 1] - first;
        for (size_t k = 0, cell = target * count + first; k < length; k++, cell++) {
            errors[k] = measurement_variance + intervals->counting[cell];
            errors[k + 1] =
                measurement_variance +
                intervals->counting[cell] * exp(intervals->starts[cell] - intervals->ends[cell]);
        }
        txs_whiten_changes(own + first, errors, length, columns + first, width, count);
    }
}

/* Each gap over the median one, in a new array. */
static double *relative_gaps(const txs_intervals *intervals)
{
    double *gaps = txs_zeros(intervals->count);
    txs_add_scaled(gaps, 1 / txs_known_quantile(intervals->spans, intervals->count, 0.5),
                   intervals->spans, intervals->count);
    return gaps;
}

/* A new [column][interval]: the sources, the target's change, and then the terms that are always
 * in: its growth, its own abundance and the doses. */
static double *write_columns(const txs_intervals *intervals, size_t target, const double *gaps,
                             size_t width)
{
    size_t count = intervals->count;
    size_t taxa = intervals->num_taxa;
    double *columns = txs_zeros(width * count);
    for (size_t j = 0; j < taxa; j++) {
        double *own = columns + (j == target ? taxa + 2 : j) * count;
        for (size_t k = 0, cell = j * count; k < count; k++, cell++) {
            own[k] = gaps[k] * (exp(intervals->starts[cell]) + exp(intervals->ends[cell])) / 2;
        }
    }
    txs_add_scaled(columns + taxa * count, 1, intervals->ends + target * count, count);
    txs_add_scaled(columns + taxa * count, -1, intervals->starts + target * count, count);
    txs_add_scaled(columns + (taxa + 1) * count, 1, gaps, count);
    for (size_t d = 0; d < intervals->num_doses; d++) {
        txs_add_products(columns + (taxa + 3 + d) * count, 1, gaps, intervals->doses + d * count,
                         count);
    }
    return columns;
}

void txs_slow_sample(const txs_intervals *intervals, size_t target, size_t sweeps, double *chances)
{
    size_t count = intervals->count;
    size_t taxa = intervals->num_taxa;
    size_t fixed = 2 + intervals->num_doses;
    size_t width = taxa + 1 + fixed;
    g_autofree double *gaps = relative_gaps(intervals);
    g_autofree double *columns = write_columns(intervals, target, gaps, width);
    whiten(intervals, target, gaps, columns, width);

    g_autofree double *squares = txs_zeros(width);
    const double *terms = columns + (taxa + 1) * count;
    for (size_t t = 0; t < fixed; t++) {
        squares[t] = txs_dot(terms + t * count, terms + t * count, count);
    }
    size_t rank = 0;
    g_autofree double *axes =
        txs_axes_of(terms, squares, fixed, count, &rank, (txs_control){0}, NULL);
    txs_remove_axes(axes, rank, columns, taxa + 1, count);

    g_autofree double *gram = txs_products(columns, taxa + 1, count);
    for (size_t j = 0; j < taxa; j++) {
        squares[j] = gram[j * (taxa + 2)];
    }
    double usual_squares = fmax(txs_quantile(squares, taxa, 0.5), 1);
    txs_spike_model model = {gram, taxa, (double)(count - rank), slab_ratio / usual_squares,
                             txs_slow_prior(intervals)};
    g_autoptr(gsl_rng) stream = txs_random_new(1, "slow links", target);
    g_autofree double *slopes = txs_zeros(taxa);
    txs_spike_sample(model, sweeps, stream, chances, slopes);
    for (size_t j = 0; j < taxa; j++) {
        chances[j] = copysign(chances[j], slopes[j]);
    }
}
