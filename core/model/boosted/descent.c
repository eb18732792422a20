/* Coordinate descent is sequential in the features but not in the taxa. A tile of taxa advances
 * together, a block of features at a time: one matrix product gives the block's gradients, and
 * only the steps within the block are applied one by one. A taxon with features of its own
 * advances alone.
 *
 * It works in single precision, as xgboost does. Features are divided by their root mean square,
 * with the penalties adjusted, which changes no step and keeps any scale within range. */
#include "core/model/boosted/descent.h"

#include "core/base/numeric.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum {
    LANES = 16,     /* the floats in the widest vector; tiles are padded to a multiple */
    MAX_TILE = 128, /* taxa */
    BLOCK = 32,     /* features */
    GRAM_STRIP = 256,
};

/* Dropped coefficients shrink for ever, and subnormal numbers are slow. */
static const float negligible = 1e-20F;

/* "Terms" are the intercept and the features. */
typedef struct {
    const txs_rows *rows;
    txs_descent settings;
    txs_control control;
    size_t terms;
    size_t stride; /* the terms, padded */
    size_t tile_size;
    double *means;        /* [term] */
    double *norms;        /* [term]: the root mean square, or INFINITY for a column of zeros */
    float *gram;          /* [term][stride] */
    float *thresholds;    /* [term]: alpha, on the term's scale */
    float *gains;         /* [term]: eta / (1 + lambda), likewise */
    double *coefficients; /* [term][taxon] */
} problem;

static void measure_terms(problem *task)
{
    const txs_rows *rows = task->rows;
    double share = 1 / (double)rows->count;
    task->means[0] = task->norms[0] = 1;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t f = 0; f < rows->width; f++) {
            double value = rows->features[i * rows->width + f];
            task->means[f + 1] += share * value;
            task->norms[f + 1] += share * value * value;
        }
    }
    for (size_t k = 0; k < task->terms; k++) {
        double square = task->norms[k] > 1e-30 ? task->norms[k] : INFINITY;
        double penalised = k > 0;
        task->norms[k] = sqrt(square);
        task->thresholds[k] = (float)(penalised * task->settings.alpha / task->norms[k]);
        task->gains[k] =
            (float)(task->settings.eta / (1 + penalised * task->settings.lambda / square));
        task->gram[k] = task->gram[k * task->stride] = (float)(task->means[k] / task->norms[k]);
    }
}

static bool fill_gram_strip(void *data, size_t strip, GError **error G_GNUC_UNUSED)
{
    problem *task = data;
    const txs_rows *rows = task->rows;
    size_t first = strip * GRAM_STRIP;
    size_t count = MIN(GRAM_STRIP, rows->width - first);
    g_autofree double *sums = g_new(double, count * rows->width);
    txs_multiply(count, rows->width, rows->count,
                 TXS_TRANSPOSED(rows->features + first, rows->width),
                 TXS_PLAIN(rows->features, rows->width), 0, sums, rows->width);
    for (size_t i = 0; i < count; i++) {
        size_t term = first + i + 1;
        double scale = (double)rows->count * task->norms[term];
        for (size_t f = 0; f < rows->width; f++) {
            task->gram[term * task->stride + f + 1] =
                (float)(sums[i * rows->width + f] / (scale * task->norms[f + 1]));
        }
    }
    return true;
}

static inline float next_slope(float slope, float pull, float threshold, float keep, float gain)
{
    pull += slope;
    float absorbed = MIN(pull, threshold);
    absorbed = MAX(absorbed, -threshold);
    float moved = keep * slope + gain * (pull - absorbed);
    return fabsf(moved) > negligible ? moved : 0;
}

/* `pulls` holds the block's negative gradients; each step updates those of the terms after it. */
TXS_VECTORISED static void step_block(const problem *task, size_t first, size_t count,
                                      size_t vectors, float *restrict pulls, float *restrict slopes)
{
    size_t width = vectors * LANES;
    float keep = (float)(1 - task->settings.eta);
    _Alignas(64) float steps[MAX_TILE];
    for (size_t i = 0; i < count; i++) {
        float threshold = task->thresholds[first + i];
        float gain = task->gains[first + i];
        float *slope = slopes + i * width;
        for (size_t j = 0; j < width; j++) {
            float moved = next_slope(slope[j], pulls[i * width + j], threshold, keep, gain);
            steps[j] = moved - slope[j];
            slope[j] = moved;
        }
        const float *gram = task->gram + (first + i) * task->stride + first;
        for (size_t k = i + 1; k < count; k++) {
            float overlap = gram[k];
            for (size_t j = 0; j < width; j++) {
                pulls[k * width + j] -= overlap * steps[j];
            }
        }
    }
}

/* A round for one taxon. `pulls` holds the negative gradients of all terms, and stays current. */
TXS_VECTORISED static void step_alone(const problem *task, float *restrict pulls,
                                      float *restrict slopes)
{
    /* The stride itself, written so that the compiler sees whole vectors. */
    size_t padded = task->stride / LANES * LANES;
    float keep = (float)(1 - task->settings.eta);
    for (size_t i = 0; i < task->terms; i++) {
        float moved = next_slope(slopes[i], pulls[i], task->thresholds[i], keep, task->gains[i]);
        float step = moved - slopes[i];
        slopes[i] = moved;
        const float *gram = task->gram + i * task->stride;
        for (size_t k = 0; step != 0 && k < padded; k++) {
            pulls[k] -= step * gram[k];
        }
    }
}

/* The scaled products of each term with the centred targets of a tile, [term][width]. Puts the
 * targets' means in the intercepts. */
static float *tile_products(problem *task, size_t first, size_t taxa, size_t width)
{
    const txs_rows *rows = task->rows;
    double *centres = task->coefficients + first;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t j = 0; j < taxa; j++) {
            centres[j] += rows->targets[i * rows->taxa + first + j] / (double)rows->count;
        }
    }
    g_autofree double *sums = g_new(double, (rows->width * taxa));
    txs_multiply(rows->width, taxa, rows->count, TXS_TRANSPOSED(rows->features, rows->width),
                 TXS_PLAIN(rows->targets + first, rows->taxa), 0, sums, taxa);
    float *products = g_new0(float, (task->stride * width));
    for (size_t k = 1; k < task->terms; k++) {
        for (size_t j = 0; j < taxa; j++) {
            double mean = sums[(k - 1) * taxa + j] / (double)rows->count;
            products[k * width + j] =
                (float)((mean - task->means[k] * centres[j]) / task->norms[k]);
        }
    }
    return products;
}

static size_t in_whole_vectors(size_t count)
{
    return (count + LANES - 1) / LANES * LANES;
}

static void step_tile(const problem *task, size_t taxa, const float *products, float *slopes)
{
    size_t width = in_whole_vectors(taxa);
    _Alignas(64) float pulls[BLOCK * MAX_TILE];
    for (size_t term = 0; term < task->terms; term += BLOCK) {
        size_t count = MIN(BLOCK, task->terms - term);
        memcpy(pulls, products + term * width, count * width * sizeof(float));
        TXS_BLAS_TURN;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, (int)taxa,
                    (int)task->terms, -1, task->gram + term * task->stride, (int)task->stride,
                    slopes, (int)width, 1, pulls, (int)width);
        step_block(task, term, count, width / LANES, pulls, slopes + term * width);
    }
}

static bool descend_tile(void *data, size_t tile, GError **error)
{
    problem *task = data;
    size_t first = tile * task->tile_size;
    size_t taxa = MIN(task->tile_size, task->rows->taxa - first);
    size_t width = taxa > 1 ? in_whole_vectors(taxa) : 1;
    g_autofree float *products = tile_products(task, first, taxa, width);
    float *slopes = g_aligned_alloc0(task->terms, width * sizeof(float), 64);
    for (size_t round = 0; round < task->settings.rounds && txs_control_check(task->control, error);
         round++) {
        if (taxa > 1) {
            step_tile(task, taxa, products, slopes);
        } else {
            step_alone(task, products, slopes);
        }
    }
    for (size_t k = 0; k < task->terms; k++) {
        for (size_t j = 0; j < taxa; j++) {
            task->coefficients[k * task->rows->taxa + first + j] +=
                slopes[k * width + j] / task->norms[k];
        }
    }
    g_aligned_free(slopes);
    return *error == NULL;
}

static double *descend_together(const txs_rows *rows, txs_descent settings, txs_control control,
                                GError **error)
{
    size_t terms = rows->width + 1;
    g_autofree double *means = g_new0(double, terms);
    g_autofree double *norms = g_new0(double, terms);
    size_t stride = in_whole_vectors(terms);
    g_autofree float *gram = g_new0(float, (terms * stride));
    g_autofree float *thresholds = g_new(float, terms);
    g_autofree float *gains = g_new(float, terms);
    g_autofree double *coefficients = g_new0(double, terms * rows->taxa);
    size_t tiles = (rows->taxa + MAX_TILE - 1) / MAX_TILE;
    size_t tile_size = ((rows->taxa - 1) / (tiles * LANES) + 1) * LANES;
    problem task = {rows,  settings, control, terms,      stride, tile_size,
                    means, norms,    gram,    thresholds, gains,  coefficients};
    measure_terms(&task);
    size_t strips = (rows->width + GRAM_STRIP - 1) / GRAM_STRIP;
    bool done =
        txs_parallel_for(txs_control_part(control, 0), strips, fill_gram_strip, &task, error) &&
        txs_parallel_for(control, tiles, descend_tile, &task, error);
    return done ? g_steal_pointer(&coefficients) : NULL;
}

typedef struct {
    const txs_rows *rows;
    const txs_sources *sources;
    txs_descent settings;
    txs_control control;
    double *coefficients;
} screened_problem;

static bool descend_taxon(void *data, size_t taxon, GError **error)
{
    screened_problem *task = data;
    g_auto(txs_rows) own = txs_sources_rows(task->sources, task->rows, taxon);
    g_autofree double *found = descend_together(&own, task->settings, task->control, error);
    for (size_t k = 0; found != NULL && k <= own.width; k++) {
        task->coefficients[k * task->rows->taxa + taxon] = found[k];
    }
    return found != NULL;
}

double *txs_descend(const txs_rows *rows, const txs_sources *sources, txs_descent settings,
                    txs_control control, GError **error)
{
    if (sources->of_taxon == NULL) {
        return descend_together(rows, settings, control, error);
    }
    g_autofree double *coefficients =
        txs_zeros((1 + txs_sources_width(sources, rows->width)) * rows->taxa);
    screened_problem task = {rows, sources, settings, txs_control_part(control, 0), coefficients};
    bool done = txs_parallel_for(control, rows->taxa, descend_taxon, &task, error);
    return done ? g_steal_pointer(&coefficients) : NULL;
}
