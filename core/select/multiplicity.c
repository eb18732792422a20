#include "core/select/multiplicity.h"

#include "core/base/numeric.h"

#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

void txs_q_values(const double *p_values, size_t count, double *q_values)
{
    size_t tested = 0;
    for (size_t j = 0; j < count; j++) {
        tested += isnan(p_values[j]) ? 0U : 1U;
        q_values[j] = isnan(p_values[j]) ? INFINITY : p_values[j];
    }
    g_autofree size_t *order = g_new(size_t, count);
    gsl_sort_index(order, q_values, 1, count);
    double least = 1;
    for (size_t rank = count; rank > 0; rank--) {
        double *own = &q_values[order[rank - 1]];
        least = MIN(least, *own * (double)tested / (double)rank);
        *own = rank <= tested ? least : NAN;
    }
}

double txs_simes(const double *p_values, size_t count)
{
    g_autofree double *q_values = txs_zeros(count);
    txs_q_values(p_values, count, q_values);
    double least = 1;
    for (size_t j = 0; j < count; j++) {
        least = fmin(least, q_values[j]);
    }
    return least;
}

double txs_cauchy_combination(const double *p_values, const double *weights, size_t count)
{
    /* A p-value near 1 would otherwise outweigh any small one. */
    const double largest_p = 0.99;
    double sum = 0;
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        sum += weights[k] / tan(G_PI * CLAMP(p_values[k], 1e-280, largest_p));
        total += weights[k];
    }
    return atan2(total, sum) / G_PI;
}
