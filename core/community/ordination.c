#include "core/community/ordination.h"

#include "core/base/numeric.h"
#include "core/base/random.h"

#include <math.h>

TXS_VECTORISED static void add_overlaps(float *restrict sums, const float *shares, float share,
                                        size_t count)
{
    for (size_t k = 0; k < count; k++) {
        sums[k] += shares[k] < share ? shares[k] : share;
    }
}

static void square_distances(const txs_ordination *ordination, const txs_sample_reader *reader,
                             double *squares)
{
    float overlaps[TXS_MOST_LANDMARKS] = {0};
    for (size_t i = 0; i < reader->count; i++) {
        uint32_t column = reader->present[i];
        add_overlaps(overlaps, ordination->shares + column * ordination->count,
                     (float)(reader->amounts[column] / reader->total), ordination->count);
    }
    for (size_t k = 0; k < ordination->count; k++) {
        squares[k] = (1.0 - overlaps[k]) * (1.0 - overlaps[k]);
    }
}

/* Classical scaling. `squares` is used up. */
static void find_axes(txs_ordination *ordination, double *squares)
{
    const double rounding = 1e-9;
    size_t count = ordination->count;
    double *means = ordination->mean_squares;
    for (size_t k = 0; k < count; k++) {
        means[k] = txs_mean(squares + k * count, count);
    }
    double grand = txs_mean(means, count);
    for (size_t k = 0; k < count * count; k++) {
        squares[k] = (means[k / count] + means[k % count] - grand - squares[k]) / 2;
    }
    g_autofree double *values = txs_zeros(count);
    if (!txs_eigen_symmetric(squares, count, values)) {
        return;
    }
    double positive = 0;
    for (size_t k = 0; k < count; k++) {
        positive += MAX(values[k], 0);
    }
    for (size_t a = 0; a < MIN(TXS_NUM_AXES, count) && values[count - 1 - a] > rounding; a++) {
        double value = values[count - 1 - a];
        const double *vector = squares + (count - 1 - a) * count;
        /* An eigenvector's sign is arbitrary, so the first landmark decides it. */
        txs_add_scaled(ordination->weights + a * count, copysign(0.5 / sqrt(value), vector[0]),
                       vector, count);
        ordination->explained[a] = value / positive;
    }
}

txs_ordination txs_ordination_of(txs_sample_reader *reader, size_t num_columns,
                                 const GArray *samples, txs_control control, GError **error)
{
    size_t count = MIN(samples->len, TXS_MOST_LANDMARKS);
    txs_ordination ordination = {count,
                                 g_new0(float, num_columns *count),
                                 txs_zeros(count),
                                 txs_zeros(TXS_NUM_AXES * count),
                                 {0}};
    /* At random, as an even stride could meet the same visit in every subject. */
    size_t landmarks[TXS_MOST_LANDMARKS];
    g_autoptr(gsl_rng) stream = txs_random_new(1, "landmarks", 0);
    gsl_ran_choose(stream, landmarks, count, samples->data, samples->len, sizeof(size_t));
    g_autofree double *squares = txs_zeros(count * count);
    for (size_t k = 0; k < count; k++) {
        if (!txs_control_check(control, error)) {
            return ordination;
        }
        txs_sample_reader_load(reader, landmarks[k]);
        for (size_t i = 0; i < reader->count; i++) {
            uint32_t column = reader->present[i];
            ordination.shares[column * count + k] =
                (float)(reader->amounts[column] / reader->total);
        }
        /* Only its distances to the landmarks so far are right, and those are all that is kept. */
        square_distances(&ordination, reader, squares + k * count);
        for (size_t earlier = 0; earlier < k; earlier++) {
            squares[earlier * count + k] = squares[k * count + earlier];
        }
    }
    find_axes(&ordination, squares);
    return ordination;
}

void txs_ordination_clear(txs_ordination *ordination)
{
    g_free(ordination->shares);
    g_free(ordination->mean_squares);
    g_free(ordination->weights);
}

void txs_ordination_place(const txs_ordination *ordination, const txs_sample_reader *reader,
                          double axes[TXS_NUM_AXES])
{
    size_t count = ordination->count;
    double squares[TXS_MOST_LANDMARKS];
    square_distances(ordination, reader, squares);
    txs_add_scaled(squares, -1, ordination->mean_squares, count);
    for (size_t a = 0; a < TXS_NUM_AXES; a++) {
        axes[a] = -txs_dot(ordination->weights + a * count, squares, count);
    }
}
