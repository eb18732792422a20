#include "core/model/noise.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

/* The constants of Kalman's filter at one visit. */
typedef struct {
    double weight; /* 0 for a visit that is left out, which the filter passes over */
    double kept;
    double gain;
    double scale;
} filter_step;

/* Writes the steps, and in `constant` what the filter makes of a level of 1. Returns the log
 * determinant of the covariance without the level. */
static double plan_filter(txs_noise noise, const double *times, const double *weights, size_t count,
                          filter_step *steps, double *constant)
{
    const double far_from_one = 1e100;
    double expected = 0;
    double doubt = noise.wander;
    double determinant = 1;
    double log_determinant = 0;
    double previous = -INFINITY;
    double gap = INFINITY;
    double kept = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = weights != NULL ? weights[i] : 1;
        if (weight == 0) {
            steps[i] = (filter_step){.kept = 1};
            constant[i] = 0;
            continue;
        }
        if (noise.wander > 0 && times[i] - previous != gap) {
            gap = times[i] - previous;
            kept = exp(-gap / noise.memory);
        }
        previous = times[i];
        doubt = kept * kept * doubt + noise.wander * (1 - kept * kept);
        double variance = doubt + 1 - noise.wander;
        steps[i] = (filter_step){weight, kept, doubt / variance, 1 / sqrt(variance)};
        double surprise = weight - kept * expected;
        expected = kept * expected + steps[i].gain * surprise;
        constant[i] = surprise * steps[i].scale;
        doubt *= 1 - steps[i].gain;
        determinant *= variance / (weight * weight);
        if (determinant > far_from_one || determinant < 1 / far_from_one) {
            log_determinant += log(determinant);
            determinant = 1;
        }
    }
    return log_determinant + log(determinant);
}

/* Each row becomes its innovation. `expected` starts at zero. */
TXS_VECTORISED static void filter(const filter_step *steps, size_t count, double *restrict rows,
                                  double *restrict expected, size_t width)
{
    for (size_t i = 0; i < count; i++) {
        filter_step step = steps[i];
        double *row = rows + i * width;
        for (size_t j = 0; j < width; j++) {
            double surprise = step.weight * row[j] - step.kept * expected[j];
            expected[j] = step.kept * expected[j] + step.gain * surprise;
            row[j] = step.scale * surprise;
        }
    }
}

/* The transpose of that map, which runs from the last visit back. */
TXS_VECTORISED static void filter_transposed(const filter_step *steps, size_t count,
                                             double *restrict rows, double *restrict later,
                                             size_t width)
{
    for (size_t i = count; i-- > 0;) {
        filter_step step = steps[i];
        double *row = rows + i * width;
        for (size_t j = 0; j < width; j++) {
            double part = step.scale * row[j] + step.gain * later[j];
            later[j] = step.kept * (later[j] - part);
            row[j] = step.weight * part;
        }
    }
}

TXS_VECTORISED double txs_remove_shared(double variance, const double *loadings, size_t count,
                                        double *rows, size_t width)
{
    double precision = txs_dot(loadings, loadings, count);
    if (precision == 0 || variance == 0) {
        return 0;
    }
    g_autofree double *along = txs_zeros(width);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < width; j++) {
            along[j] += loadings[i] * rows[i * width + j];
        }
    }
    double removed = (1 - 1 / sqrt(1 + variance * precision)) / precision;
    for (size_t i = 0; i < count; i++) {
        double share = removed * loadings[i];
        for (size_t j = 0; j < width; j++) {
            rows[i * width + j] -= share * along[j];
        }
    }
    return isinf(variance) ? log(precision) : log1p(variance * precision);
}

double txs_noise_whiten_weighted(txs_noise noise, const double *times, const double *weights,
                                 size_t count, double *rows, size_t width)
{
    g_autofree filter_step *steps = g_new(filter_step, count);
    g_autofree double *state = txs_zeros(width + count);
    double *constant = state + width;
    double log_determinant = plan_filter(noise, times, weights, count, steps, constant);
    filter(steps, count, rows, state, width);
    return log_determinant + txs_remove_shared(noise.level, constant, count, rows, width);
}

void txs_noise_whiten_transposed(txs_noise noise, const double *times, const double *weights,
                                 size_t count, double *rows, size_t width)
{
    g_autofree filter_step *steps = g_new(filter_step, count);
    g_autofree double *state = txs_zeros(width + count);
    double *constant = state + width;
    plan_filter(noise, times, weights, count, steps, constant);
    txs_remove_shared(noise.level, constant, count, rows, width);
    filter_transposed(steps, count, rows, state, width);
}

double txs_noise_whiten(txs_noise noise, const double *times, size_t count, double *rows,
                        size_t width)
{
    return txs_noise_whiten_weighted(noise, times, NULL, count, rows, width);
}

/* Writes the inverse covariance times `values`. */
static void apply_precision(txs_noise noise, const double *times, size_t count,
                            const double *values, double *out)
{
    memcpy(out, values, count * sizeof(double));
    txs_noise_whiten(noise, times, count, out, 1);
    txs_noise_whiten_transposed(noise, times, NULL, count, out, 1);
}

void txs_noise_weigh(txs_noise noise, const double *times, size_t count, double *level,
                     double *wander)
{
    g_autofree double *values = txs_zeros(count);
    for (size_t i = 0; i < count; i++) {
        values[i] = noise.wander * exp((times[i] - times[count - 1]) / noise.memory);
    }
    noise.level = INFINITY;
    apply_precision(noise, times, count, values, wander);
    for (size_t i = 0; i < count; i++) {
        values[i] = 1;
    }
    noise.level = 0;
    apply_precision(noise, times, count, values, level);
    double total = txs_sum(level, count);
    for (size_t i = 0; i < count; i++) {
        level[i] /= total;
    }
}
