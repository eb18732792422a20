#include "core/model/noise.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

/* One step of Kalman's filter for every column: the row becomes its innovation. */
TXS_VECTORISED static void filter(double *restrict row, double *restrict expected, double weight,
                                  double kept, double gain, double scale, size_t width)
{
    for (size_t j = 0; j < width; j++) {
        double surprise = weight * row[j] - kept * expected[j];
        expected[j] = kept * expected[j] + gain * surprise;
        row[j] = scale * surprise;
    }
}

double txs_remove_shared(double variance, const double *loadings, size_t count, double *rows,
                         size_t width)
{
    double precision = txs_dot(loadings, loadings, count);
    if (precision == 0 || variance == 0) {
        return 0;
    }
    g_autofree double *along = txs_zeros(width);
    for (size_t i = 0; i < count; i++) {
        txs_add_scaled(along, loadings[i], rows + i * width, width);
    }
    double removed = 1 - 1 / sqrt(1 + variance * precision);
    for (size_t i = 0; i < count; i++) {
        txs_add_scaled(rows + i * width, -removed * loadings[i] / precision, along, width);
    }
    return isinf(variance) ? log(precision) : log1p(variance * precision);
}

double txs_noise_whiten_weighted(txs_noise noise, const double *times, const double *weights,
                                 size_t count, double *rows, size_t width)
{
    g_autofree double *expected = txs_zeros(width + count);
    double *constant = expected + width; /* what the filter makes of a level of 1 */
    double expected_constant = 0;
    double doubt = noise.wander;
    double log_determinant = 0;
    double previous = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double weight = weights != NULL ? weights[i] : 1;
        if (weight == 0) {
            memset(rows + i * width, 0, width * sizeof(double));
            continue;
        }
        double kept = noise.wander > 0 ? exp((previous - times[i]) / noise.memory) : 0;
        previous = times[i];
        doubt = kept * kept * doubt + noise.wander * (1 - kept * kept);
        double variance = doubt + 1 - noise.wander;
        double gain = doubt / variance;
        double surprise = weight - kept * expected_constant;
        expected_constant = kept * expected_constant + gain * surprise;
        constant[i] = surprise / sqrt(variance);
        filter(rows + i * width, expected, weight, kept, gain, 1 / sqrt(variance), width);
        doubt *= 1 - gain;
        log_determinant += log(variance / (weight * weight));
    }
    return log_determinant + txs_remove_shared(noise.level, constant, count, rows, width);
}

double txs_noise_whiten(txs_noise noise, const double *times, size_t count, double *rows,
                        size_t width)
{
    return txs_noise_whiten_weighted(noise, times, NULL, count, rows, width);
}

/* Writes the inverse covariance times `values`. */
static void apply_precision(txs_noise noise, const double *times, size_t count, double *values,
                            double *out)
{
    g_autofree double *whitener = txs_zeros(count * count);
    for (size_t i = 0; i < count; i++) {
        whitener[i * count + i] = 1;
    }
    txs_noise_whiten(noise, times, count, whitener, count);
    txs_noise_whiten(noise, times, count, values, 1);
    txs_multiply(1, count, count, TXS_PLAIN(values, count), TXS_PLAIN(whitener, count), 0, out,
                 count);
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
