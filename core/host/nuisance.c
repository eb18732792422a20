#include "core/host/nuisance.h"

#include "core/base/numeric.h"
#include "core/base/span.h"
#include "core/host/thresholds.h"

#include <math.h>

enum {
    CLIPPING_ROUNDS = 3
};
static const double rounding = 1e-14; /* of a sum of squares */

const char *const txs_relation_names[] = {"within_subjects", "between_samples", "between_subjects",
                                          NULL};

static bool takes_part(const txs_nuisance *nuisance, size_t row)
{
    return nuisance->known == NULL || nuisance->known[row];
}

void txs_nuisance_centre(const txs_nuisance *nuisance, double *series)
{
    for (size_t first = 0, end = 0; first < nuisance->num_rows; first = end) {
        double sum = 0;
        double count = 0;
        for (; end < nuisance->num_rows && nuisance->subjects[end] == nuisance->subjects[first];
             end++) {
            sum += takes_part(nuisance, end) ? series[end] : 0;
            count += takes_part(nuisance, end);
        }
        double level = nuisance->within && count > 0 ? sum / count : 0;
        for (size_t i = first; i < end; i++) {
            series[i] = takes_part(nuisance, i) ? series[i] - level : 0;
        }
    }
}

static double count_free_rows(const txs_nuisance *nuisance)
{
    double count = 0;
    for (size_t i = 0, levelled = SIZE_MAX; i < nuisance->num_rows; i++) {
        if (takes_part(nuisance, i)) {
            count += !nuisance->within || nuisance->subjects[i] == levelled;
            levelled = nuisance->subjects[i];
        }
    }
    return count;
}

bool txs_nuisance_span(txs_nuisance *nuisance, double *terms, size_t width, txs_control control,
                       GError **error)
{
    size_t rows = nuisance->num_rows;
    g_autofree double *squares = txs_zeros(width);
    for (size_t k = 0; k < width; k++) {
        squares[k] = txs_dot(terms + k * rows, terms + k * rows, rows);
        txs_nuisance_centre(nuisance, terms + k * rows);
    }
    nuisance->axes = txs_axes_of(terms, squares, width, rows, &nuisance->rank, control, error);
    nuisance->df = count_free_rows(nuisance) - (double)nuisance->rank;
    return *error == NULL;
}

bool txs_nuisance_narrow(txs_nuisance *narrow, const txs_nuisance *whole, const double *values,
                         txs_control control, GError **error)
{
    size_t rows = whole->num_rows;
    *narrow = (txs_nuisance){rows, whole->subjects, whole->within, .known = g_new(bool, rows)};
    for (size_t i = 0; i < rows; i++) {
        narrow->known[i] = !isnan(values[i]);
    }
    g_autofree double *terms = txs_zeros(whole->rank * rows);
    txs_add_scaled(terms, 1, whole->axes, whole->rank * rows);
    return txs_nuisance_span(narrow, terms, whole->rank, control, error);
}

void txs_nuisance_clear(txs_nuisance *nuisance)
{
    g_clear_pointer(&nuisance->known, g_free);
    g_clear_pointer(&nuisance->axes, g_free);
}

void txs_nuisance_remove(const txs_nuisance *nuisance, double *series, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        txs_nuisance_centre(nuisance, series + k * nuisance->num_rows);
    }
    txs_remove_axes(nuisance->axes, nuisance->rank, series, count, nuisance->num_rows);
}

/* A wild value, such as a slip of the keyboard, would bend the first fit beyond repair. */
static void fence(const txs_nuisance *nuisance, double *values)
{
    g_autofree double *known = txs_zeros(nuisance->num_rows);
    size_t count = 0;
    for (size_t i = 0; i < nuisance->num_rows; i++) {
        known[count] = values[i];
        count += takes_part(nuisance, i);
    }
    double low = txs_quantile(known, count, TXS_FENCE_QUANTILE);
    double high = txs_quantile(known, count, 1 - TXS_FENCE_QUANTILE);
    double reach = TXS_FENCE_REACH * (high - low);
    for (size_t i = 0; reach > 0 && i < nuisance->num_rows; i++) {
        values[i] = CLAMP(values[i], low - reach, high + reach);
    }
}

/* Values whose square is at most `noise` were fitted exactly, and say nothing of the spread. */
static void clip(double *values, size_t count, double noise)
{
    double sum = 0;
    double varying = 0;
    for (size_t i = 0; i < count; i++) {
        sum += fabs(values[i]);
        varying += values[i] * values[i] > noise;
    }
    double limit = varying > 0 ? TXS_OUTLYING * sum / varying : 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = CLAMP(values[i], -limit, limit);
    }
}

/* An outlier also moves its subject's level and its visit's mean, so each round fits those again.
 */
void txs_nuisance_adjust(const txs_nuisance *nuisance, double *series, size_t count)
{
    size_t rows = nuisance->num_rows;
    g_autofree double *noises = txs_zeros(count);
    for (size_t k = 0; k < count; k++) {
        fence(nuisance, series + k * rows);
        for (size_t i = 0; i < rows; i++) {
            double value = takes_part(nuisance, i) ? series[k * rows + i] : 0;
            noises[k] += rounding * value * value / (double)rows;
        }
    }
    txs_nuisance_remove(nuisance, series, count);
    for (int round = 0; round < CLIPPING_ROUNDS; round++) {
        for (size_t k = 0; k < count; k++) {
            clip(series + k * rows, rows, noises[k]);
        }
        txs_nuisance_remove(nuisance, series, count);
    }
}
