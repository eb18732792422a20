/* The filter runs forwards, and its transpose backwards. The level then comes out by the formula
 * of Sherman and Morrison. */
#include "core/model/linear/noise_inverse.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

TXS_VECTORISED static void step_forwards(txs_filter_step step, double *restrict row,
                                         double *restrict state, double *restrict means,
                                         double *restrict squares, size_t width)
{
    for (size_t j = 0; j < width; j++) {
        double surprise = row[j] - step.kept * state[j];
        means[j] += step.share * row[j];
        state[j] = step.kept * state[j] + step.gain * surprise;
        row[j] = step.weight * surprise;
        squares[j] += row[j] * surprise;
    }
}

TXS_VECTORISED static void step_backwards(txs_filter_step step, double of_means,
                                          double *restrict row, double *restrict state,
                                          const double *means, size_t width)
{
    for (size_t j = 0; j < width; j++) {
        double whole = row[j] + step.gain * state[j];
        state[j] = step.kept * (state[j] - whole);
        row[j] = whole - of_means * step.share * means[j];
    }
}

void txs_noise_inverse_apply(const txs_noise_inverse *precision, double *rows, size_t width,
                             double *means, double *squares)
{
    g_autofree double *states = txs_zeros(2 * width);
    double of_means = precision->of_mean - precision->of_level;
    memset(means, 0, width * sizeof(double));
    for (size_t v = 0; v < precision->count; v++) {
        step_forwards(precision->steps[v], rows + v * width, states, means, squares, width);
    }
    txs_add_products(squares, -of_means, means, means, width);
    for (size_t v = precision->count; v-- > 0;) {
        step_backwards(precision->steps[v], of_means, rows + v * width, states + width, means,
                       width);
    }
}

txs_noise_inverse txs_noise_inverse_of(txs_noise noise, const double *times, size_t count)
{
    txs_noise_inverse precision = {.count = count, .steps = g_new(txs_filter_step, count)};
    g_autofree double *ones = g_new(double, count);
    double doubt = noise.wander;
    for (size_t v = 0; v < count; v++) {
        double kept = v > 0 ? exp((times[v - 1] - times[v]) / noise.memory) : 0;
        doubt = kept * kept * doubt + noise.wander * (1 - kept * kept);
        double weight = 1 / (doubt + 1 - noise.wander);
        precision.steps[v] = (txs_filter_step){kept, doubt * weight, weight, 0};
        doubt *= 1 - doubt * weight;
        ones[v] = 1;
    }
    /* So far it knows no level, and what it makes of a constant are the weights of the mean. */
    double unused = 0;
    double total = 0;
    txs_noise_inverse_apply(&precision, ones, 1, &unused, &total);
    for (size_t v = 0; v < count; v++) {
        precision.steps[v].share = ones[v] / total;
    }
    precision.of_mean = total;
    precision.of_level = total / (1 + noise.level * total);
    return precision;
}

void txs_noise_inverse_clear(txs_noise_inverse *precision)
{
    g_free(precision->steps);
}
