#include "core/community/ordination.h"

#include "core/base/numeric.h"
#include "core/base/random.h"

#include <math.h>

enum {
    SAMPLES_PER_BATCH = 256
};

typedef struct {
    txs_ordination *ordination;
    txs_space space;
    txs_control control;
    const GArray *landmarks;                 /* txs_sample_point */
    const GArray *others;                    /* size_t: the samples that are none */
    double mean_squares[TXS_MOST_LANDMARKS]; /* of each landmark's distances to the landmarks */
    double weights[TXS_NUM_AXES][TXS_MOST_LANDMARKS];
} placing;

/* Classical scaling. */
static void find_axes(placing *work, const double *distances)
{
    const double rounding = 1e-9;
    size_t count = work->landmarks->len;
    double *means = work->mean_squares;
    for (size_t k = 0; k < count; k++) {
        means[k] = txs_dot(distances + k * count, distances + k * count, count) / (double)count;
    }
    double grand = txs_mean(means, count);
    g_autofree double *vectors = txs_zeros(count * count);
    for (size_t k = 0; k < count * count; k++) {
        vectors[k] =
            (means[k / count] + means[k % count] - grand - distances[k] * distances[k]) / 2;
    }
    g_autofree double *values = txs_zeros(count);
    if (!txs_eigen_symmetric(vectors, count, values)) {
        return;
    }
    double positive = 0;
    for (size_t k = 0; k < count; k++) {
        positive += MAX(values[k], 0);
    }
    for (size_t a = 0; a < MIN(TXS_NUM_AXES, count) && values[count - 1 - a] > rounding; a++) {
        double value = values[count - 1 - a];
        const double *vector = vectors + (count - 1 - a) * count;
        /* An eigenvector's sign is arbitrary, so the first landmark decides it. */
        txs_add_scaled(work->weights[a], copysign(0.5 / sqrt(value), vector[0]), vector, count);
        work->ordination->explained[a] = value / positive;
    }
}

/* `distances` is [sample][landmark]. */
static void place(const placing *work, const size_t *samples, size_t num_samples,
                  const double *distances)
{
    size_t count = work->landmarks->len;
    for (size_t i = 0; i < num_samples; i++) {
        const double *own = distances + i * count;
        double squares[TXS_MOST_LANDMARKS] = {0};
        txs_add_products(squares, 1, own, own, count);
        work->ordination->remoteness[samples[i]] =
            work->space.evened->deep[samples[i]] ? txs_mean(squares, count) : NAN;
        txs_add_scaled(squares, -1, work->mean_squares, count);
        for (size_t a = 0; a < TXS_NUM_AXES; a++) {
            work->ordination->axes[samples[i] * TXS_NUM_AXES + a] =
                -txs_dot(work->weights[a], squares, count);
        }
    }
}

static bool place_batch(void *data, size_t batch, GError **error)
{
    const placing *work = data;
    size_t first = batch * SAMPLES_PER_BATCH;
    const size_t *samples = &g_array_index(work->others, size_t, first);
    size_t count = MIN(SAMPLES_PER_BATCH, work->others->len - first);
    g_autoptr(GArray) points = txs_points_of(work->space, samples, count, work->control, error);
    g_autofree double *distances =
        txs_distances_between(work->space, points, work->landmarks, work->control, error);
    if (distances != NULL) {
        place(work, samples, count, distances);
    }
    return distances != NULL;
}

bool txs_ordination_init(txs_ordination *ordination, txs_space space, txs_control control,
                         GError **error)
{
    const GArray *samples = space.evened->samples;
    size_t all = space.evened->study->num_samples;
    size_t count = MIN(samples->len, TXS_MOST_LANDMARKS);
    *ordination = (txs_ordination){count, {0}, txs_zeros(all * TXS_NUM_AXES), txs_zeros(all)};
    for (size_t i = 0; i < all; i++) {
        ordination->remoteness[i] = NAN;
    }
    /* At random, as an even stride could meet the same visit in every subject. They keep their
     * order. */
    size_t chosen[TXS_MOST_LANDMARKS];
    g_autoptr(gsl_rng) stream = txs_random_new(1, "landmarks", 0);
    gsl_ran_choose(stream, chosen, count, samples->data, samples->len, sizeof(size_t));
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t k = 0, met = 0; k < samples->len; k++) {
        size_t sample = g_array_index(samples, size_t, k);
        bool is_landmark = met < count && chosen[met] == sample;
        met += is_landmark;
        g_array_append_vals(others, &sample, !is_landmark);
    }
    g_autoptr(GArray) landmarks = txs_points_of(space, chosen, count, control, error);
    g_autofree double *distances =
        txs_distances_between(space, landmarks, landmarks, control, error);
    if (distances == NULL) {
        return false;
    }
    placing work = {ordination, space, control, landmarks, others, {0}, {{0}}};
    find_axes(&work, distances);
    place(&work, chosen, count, distances);
    return txs_parallel_for(control, (others->len + SAMPLES_PER_BATCH - 1) / SAMPLES_PER_BATCH,
                            place_batch, &work, error);
}

void txs_ordination_clear(txs_ordination *ordination)
{
    g_free(ordination->axes);
    g_free(ordination->remoteness);
}
