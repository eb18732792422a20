#include "core/model/linear/blend.h"

#include "core/base/numeric.h"
#include "core/model/cross_validation.h"

#include <math.h>
#include <string.h>

enum {
    MOST_TAXA = 128,
    WANTED_VALUES = 150000,
    MOST_POINTS = 40000,
    ROUNDS = 12,
    POINTS_OF_PULL = 4, /* towards weights of zero */
    POINTS_PER_BLOCK = 128,
    LANES = 4,
    MISS = TXS_NUM_SIGNALS, /* a point holds the signals, the expected value's error, ... */
    HEIGHT,                 /* ... and its height above the floor */
    POINT_SIZE,
    /* For one visit past the most points, and the zeros that fill the last block. */
    ROOM = MOST_POINTS + MOST_TAXA + POINTS_PER_BLOCK,
};

static const double overstep = 1.7; /* reweighting creeps, and this halves the rounds it needs */

typedef struct {
    const txs_panel *panel;
    size_t every;  /* taxon */
    size_t taxa;   /* those taken */
    size_t stride; /* one value in so many becomes a point */
    size_t seen;
    size_t count;
    double (*points)[ROOM]; /* by column, so that the processor can take several at once */
    const txs_trial_forecast *trial;
} evidence;

/* Keeps every other point, from now on too. */
static void thin(evidence *found)
{
    found->count = (found->count + 1) / 2;
    for (size_t s = 0; s < POINT_SIZE; s++) {
        for (size_t k = 0; k < found->count; k++) {
            found->points[s][k] = found->points[s][2 * k];
        }
    }
    found->stride *= 2;
}

static void add_points(void *data, size_t time, const double *expected, const double *signals)
{
    evidence *found = data;
    const double *truth = found->trial->request.path.series->abundance +
                          found->trial->visits[time] * found->panel->num_taxa;
    /* Each visit starts at another taxon, so that thinning favours none. */
    size_t stride = found->stride;
    size_t first = found->seen++ % stride;
    size_t count = (found->taxa + stride - 1 - first) / stride;
    for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
        for (size_t k = 0; k < count; k++) {
            found->points[s][found->count + k] = signals[s * found->taxa + first + k * stride];
        }
    }
    for (size_t j = first; j < found->taxa; j += stride, found->count++) {
        found->points[MISS][found->count] = truth[j * found->every] - expected[j];
        found->points[HEIGHT][found->count] = expected[j] - found->panel->floor;
    }
    if (found->count > MOST_POINTS) {
        thin(found);
    }
}

static bool validate_fold(void *data, const txs_training *training, const GArray *trials,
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
                         &found->trial->request, add_points, found);
    }
    return *error == NULL;
}

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));

/* A forecast below the floor is raised to it, so such a point says nothing of the weights. */
TXS_VECTORISED static void weigh_points(const double *points, const double *weights, double small,
                                        double (*restrict weighted)[POINTS_PER_BLOCK])
{
    double shifts[POINTS_PER_BLOCK] = {0};
    for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
        for (size_t k = 0; k < POINTS_PER_BLOCK; k++) {
            shifts[k] += weights[s] * points[s * ROOM + k];
        }
    }
    double factors[POINTS_PER_BLOCK];
    for (size_t k = 0; k < POINTS_PER_BLOCK; k++) {
        double miss = fabs(points[(size_t)MISS * ROOM + k] - shifts[k]);
        factors[k] = points[(size_t)HEIGHT * ROOM + k] + shifts[k] > 0 ? 1 / MAX(miss, small) : 0;
    }
    for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
        for (size_t k = 0; k < POINTS_PER_BLOCK; k++) {
            weighted[s][k] = factors[k] * points[s * ROOM + k];
        }
    }
}

/* Adds to the upper triangle, in tiles of two by four that stay in registers. For a matrix so
 * narrow, BLAS takes four times as long. */
TXS_VECTORISED static void add_products(const double *weighted, const double *points,
                                        lanes (*restrict products)[POINT_SIZE])
{
    G_STATIC_ASSERT(ROOM % LANES == 0 && TXS_NUM_SIGNALS % 2 == 0 && POINT_SIZE % 4 == 0);
    for (size_t a = 0; a < TXS_NUM_SIGNALS; a += 2) {
        for (size_t b = a - a % 4; b < POINT_SIZE; b += 4) {
            lanes tile[8] = {0};
            for (size_t k = 0; k < POINTS_PER_BLOCK; k += LANES) {
#pragma GCC unroll 8
                for (size_t t = 0; t < 8; t++) {
                    tile[t] += *(const lanes *)&weighted[(a + t / 4) * POINTS_PER_BLOCK + k] *
                               *(const lanes *)&points[(b + t % 4) * ROOM + k];
                }
            }
#pragma GCC unroll 8
            for (size_t t = 0; t < 8; t++) {
                products[a + t / 4][b + t % 4] += tile[t];
            }
        }
    }
}

/* One round of reweighted least squares, in which errors below `small` count as that. */
static void improve(const double *points, size_t count, double small, double pull, double *weights)
{
    _Alignas(sizeof(lanes)) lanes products[TXS_NUM_SIGNALS][POINT_SIZE] = {0};
    _Alignas(sizeof(lanes)) double weighted[TXS_NUM_SIGNALS][POINTS_PER_BLOCK];
    for (size_t first = 0; first < count; first += POINTS_PER_BLOCK) {
        weigh_points(points + first, weights, small, weighted);
        add_products(*weighted, points + first, products);
    }
    double solved[TXS_NUM_SIGNALS];
    double gram[TXS_NUM_SIGNALS * TXS_NUM_SIGNALS];
    for (size_t s = 0; s < TXS_NUM_SIGNALS; s++) {
        for (size_t t = 0; t <= s; t++) {
            gram[s * TXS_NUM_SIGNALS + t] = gram[t * TXS_NUM_SIGNALS + s] =
                txs_sum((const double *)&products[t][s], LANES);
        }
        solved[s] = txs_sum((const double *)&products[s][MISS], LANES);
        gram[s * (TXS_NUM_SIGNALS + 1)] += pull;
    }
    if (txs_cholesky(gram, TXS_NUM_SIGNALS)) {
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
    double *points = g_aligned_alloc(POINT_SIZE, ROOM * sizeof(double), sizeof(lanes));
    evidence found = {panel,          every, (panel->num_taxa + every - 1) / every, 1, 0, 0,
                      (void *)points, NULL};
    bool validated = txs_cross_validate(training, WANTED_VALUES / found.taxa, SIZE_MAX,
                                        validate_fold, &found, control, error);
    double typical = 0;
    for (size_t k = 0; k < found.count; k++) {
        typical += fabs(found.points[MISS][k]) / (double)found.count;
    }
    for (size_t s = 0; s < POINT_SIZE; s++) {
        memset(found.points[s] + found.count, 0, POINTS_PER_BLOCK * sizeof(double));
    }
    memset(weights, 0, TXS_NUM_SIGNALS * sizeof(double));
    for (int round = 0; validated && round < ROUNDS && typical > 0; round++) {
        improve(points, found.count, typical * fmax(pow(narrowing, round), narrowest),
                typical * POINTS_OF_PULL, weights);
    }
    g_aligned_free(points);
    return validated;
}
