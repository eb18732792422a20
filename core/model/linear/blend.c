#include "core/model/linear/blend.h"

#include "core/base/numeric.h"
#include "core/model/rehearsal.h"

#include <math.h>
#include <string.h>

enum {
    MOST_TAXA = 128,
    WANTED_VALUES = 150000,
    MOST_POINTS = 40000,
    ROUNDS = 12,
    POINTS_OF_PULL = 4, /* towards weights of zero */
    POINTS_PER_BLOCK = 512,
    MISS = TXS_NUM_SIGNALS, /* a point holds the signals, the expected value's error, ... */
    HEIGHT,                 /* ... and its height above the floor */
    POINT_SIZE,
};

static const double overstep = 1.7; /* reweighting creeps, and this halves the rounds it needs */

typedef struct {
    const txs_panel *panel;
    size_t every;  /* taxon */
    size_t taxa;   /* those taken */
    size_t stride; /* one value in so many becomes a point */
    size_t seen;
    GArray *points;
    const txs_trial_forecast *trial;
} evidence;

/* Keeps every other point, from now on too. */
static void thin(evidence *found)
{
    double *points = (double *)found->points->data;
    for (size_t k = 1; 2 * k < found->points->len; k++) {
        memcpy(points + k * POINT_SIZE, points + 2 * k * POINT_SIZE, POINT_SIZE * sizeof(double));
    }
    g_array_set_size(found->points, (found->points->len + 1) / 2);
    found->stride *= 2;
}

static void add_points(void *data, size_t time, const double *expected, const double *signals)
{
    evidence *found = data;
    const double *truth = found->trial->outlook.path.series->abundance +
                          found->trial->visits[time] * found->panel->num_taxa;
    /* Each visit starts at another taxon, so that thinning favours none. */
    for (size_t j = found->seen++ % found->stride; j < found->taxa; j += found->stride) {
        double point[POINT_SIZE];
        for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
            point[s] = signals[s * found->taxa + j];
        }
        point[MISS] = truth[j * found->every] - expected[j];
        point[HEIGHT] = expected[j] - found->panel->floor;
        g_array_append_vals(found->points, point, 1);
    }
    if (found->points->len > MOST_POINTS) {
        thin(found);
    }
}

static bool rehearse_fold(void *data, const txs_training *training, const GArray *trials,
                          txs_control control, GError **error)
{
    evidence *found = data;
    g_auto(txs_population) population = {0};
    if (!txs_population_init(&population, training, found->every, control, error)) {
        return false;
    }
    for (size_t k = 0; k < trials->len && txs_control_check(control, error); k++) {
        found->trial = &g_array_index(trials, txs_trial_forecast, k);
        txs_signals_find(&population, &training->design->terms, found->panel,
                         &found->trial->outlook, add_points, found);
    }
    return *error == NULL;
}

/* One round of reweighted least squares, in which errors below `small` count as that. A forecast
 * below the floor is raised to it, so such a point says nothing of the weights. */
static void improve(const double *points, size_t count, double small, double pull, double *weights)
{
    double products[HEIGHT * HEIGHT] = {0};
    g_autofree double *block = txs_zeros((size_t)POINTS_PER_BLOCK * HEIGHT);
    for (size_t first = 0; first < count; first += POINTS_PER_BLOCK) {
        size_t size = MIN(POINTS_PER_BLOCK, count - first);
        const double *own = points + first * POINT_SIZE;
        double shifts[POINTS_PER_BLOCK];
        txs_multiply(size, 1, TXS_NUM_SIGNALS, TXS_PLAIN(own, POINT_SIZE), TXS_PLAIN(weights, 1), 0,
                     shifts, 1);
        for (size_t k = 0; k < size; k++) {
            const double *point = own + k * POINT_SIZE;
            double miss = fabs(point[MISS] - shifts[k]);
            double weight = point[HEIGHT] + shifts[k] > 0 ? 1 / MAX(miss, small) : 0;
            for (size_t s = 0; s < HEIGHT; s++) {
                block[k * HEIGHT + s] = weight * point[s];
            }
        }
        txs_multiply(HEIGHT, HEIGHT, size, TXS_TRANSPOSED(block, HEIGHT),
                     TXS_PLAIN(own, POINT_SIZE), 1, products, HEIGHT);
    }
    double gram[TXS_NUM_SIGNALS * TXS_NUM_SIGNALS];
    for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
        memcpy(gram + s * TXS_NUM_SIGNALS, products + s * HEIGHT, TXS_NUM_SIGNALS * sizeof(double));
        gram[s * (TXS_NUM_SIGNALS + 1)] += pull;
    }
    if (txs_cholesky(gram, TXS_NUM_SIGNALS)) {
        double *solved = products + (size_t)MISS * HEIGHT;
        txs_cholesky_solve(gram, TXS_NUM_SIGNALS, solved, 1);
        for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
            weights[s] += overstep * (solved[s] - weights[s]);
        }
    }
}

bool txs_blend_learn(const txs_training *training, txs_control control, double *weights,
                     GError **error)
{
    const double narrowing = 0.6;
    const double narrowest = 0.05;
    const txs_panel *panel = training->panel;
    size_t every = (panel->num_taxa + MOST_TAXA - 1) / MOST_TAXA;
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, POINT_SIZE * sizeof(double));
    evidence found = {panel, every, (panel->num_taxa + every - 1) / every, 1, 0, list, NULL};
    if (!txs_rehearse(training, WANTED_VALUES / found.taxa, SIZE_MAX, rehearse_fold, &found,
                      control, error)) {
        return false;
    }
    const double *points = (const double *)list->data;
    double typical = 0;
    for (size_t k = 0; k < list->len; k++) {
        typical += fabs(points[k * POINT_SIZE + MISS]) / list->len;
    }
    memset(weights, 0, TXS_NUM_SIGNALS * sizeof(double));
    for (int round = 0; round < ROUNDS && typical > 0; round++) {
        improve(points, list->len, typical * fmax(pow(narrowing, round), narrowest),
                typical * POINTS_OF_PULL, weights);
    }
    return true;
}
