/* Bayesian regression under the noise model. Neighbouring knots are alike beforehand, and a
 * column's coefficients have one of a few sizes; how common each size is, is learned from all taxa.
 * On axes that make both the prior and the whitened terms diagonal, that is a factor per axis. */
#include "core/model/linear/population.h"

#include "core/base/numeric.h"
#include "core/base/sparse.h"
#include "core/model/linear/noise_inverse.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 128,
    MIXING_ROUNDS = 10,
    SUBJECTS_OF_PULL = 4, /* towards the variance of levels that is typical of all taxa */
    NUM_SIZES = 9,
};
/* The prior variances of a response, in units of the noise. */
static const double sizes[NUM_SIZES] = {0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30};
static const double host_size = 0.25; /* of a covariate's terms, as a share of that */
static const double drift_size = 0.4;
static const double alike_knots = 5; /* over which the prior's correlation falls to 1 / e */
static const double lasting_share =
    0.2; /* of the prior, which all of a curve's knots have in common */
static const double wander_share = 0.35;
static const double memory_gaps = 2;
static const double level_variance = 0.5;
static const double tiny = 1e-300;

typedef struct {
    txs_population *population;
    const txs_training *training;
    GPtrArray *series;
    size_t rows;
    size_t width;       /* of the terms, and the number of axes; the last axis is the intercept */
    double *basis;      /* [axis][term] */
    double *precisions; /* [axis] */
    txs_sparse terms;
    txs_noise_inverse *noises; /* [series] */
    double *mean_terms;        /* [series][term] */
    double *means;             /* [series][column] */
    double *scores;            /* [axis][column] */
    double *squares;           /* [column], of the whitened values; then of their residuals */
    double *coordinates;       /* [axis][column] */
} regression;

static void regression_clear(regression *work)
{
    for (size_t i = 0; i < work->series->len; i++) {
        txs_noise_inverse_clear(&work->noises[i]);
    }
    g_ptr_array_unref(work->series);
    txs_sparse_clear(&work->terms);
    void *arrays[] = {work->basis, work->precisions, work->noises,  work->mean_terms,
                      work->means, work->scores,     work->squares, work->coordinates};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(regression, regression_clear)

static void add_prior(double *prior, size_t width, size_t first, size_t count, double size,
                      double lasting, double alike)
{
    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; b <= a; b++) {
            prior[(first + a) * width + first + b] =
                size * (lasting + (1 - lasting) * pow(alike, (double)(a - b)));
        }
    }
}

/* The lower Cholesky factor of the coefficients' prior covariance, with the intercept left out. */
static double *prior_root(const txs_terms *terms)
{
    size_t width = terms->width;
    double alike = exp(-1 / alike_knots);
    double *prior = txs_zeros(width * width);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        const txs_transfer *curve = &terms->transfers[d];
        for (size_t c = 0; c <= terms->num_covariates; c++) {
            add_prior(prior, width, terms->first_responses[d] + c * curve->width, curve->width,
                      c > 0 ? host_size : 1, lasting_share, curve->continuous ? 0 : alike);
        }
    }
    add_prior(prior, width, terms->first_level, terms->first_drift - terms->first_level, host_size,
              0, 0);
    add_prior(prior, width, terms->first_drift, width - terms->first_drift, drift_size, 0, alike);
    bool positive = txs_cholesky(prior, width);
    g_assert(positive);
    prior[terms->first_level * (width + 1)] = 0;
    return prior;
}

/* Lists the terms, and returns the cross-products of the whitened ones. NULL if cancelled. */
static double *read_terms(regression *work, txs_control control, GError **error)
{
    const txs_design *design = work->training->design;
    size_t width = work->width;
    g_autofree double *gram = txs_zeros(width * width);
    g_autofree double *unused = txs_zeros(width);
    for (size_t i = 0, row = 0; i < work->series->len; i++) {
        const txs_series *series = work->series->pdata[i];
        size_t visits = series->num_visits;
        if (!txs_control_check(control, error)) {
            return NULL;
        }
        g_autofree double *rows = txs_zeros(visits * width);
        txs_terms_write(&design->terms, design->dosings, series, rows, width);
        txs_sparse_append(&work->terms, rows, visits);
        work->noises[i] = txs_noise_inverse_of(work->population->noise, series->times, visits);
        txs_noise_inverse_apply(&work->noises[i], rows, width, work->mean_terms + i * width,
                                unused);
        txs_sparse_add_transposed(&work->terms, row, rows, visits, width, gram);
        row += visits;
    }
    return g_steal_pointer(&gram);
}

static bool find_axes(regression *work, txs_control control, GError **error)
{
    size_t width = work->width;
    size_t intercept = work->training->design->terms.first_level;
    g_autofree double *gram = read_terms(work, control, error);
    if (gram == NULL) {
        return false;
    }
    g_autofree double *root = prior_root(&work->training->design->terms);
    /* The intercept has no prior, so it takes up what each other direction shares with it. */
    const double *shared = gram + intercept * width;
    for (size_t a = 0; a < width; a++) {
        if (a != intercept) {
            txs_add_scaled(root + intercept * width, -shared[a] / shared[intercept],
                           root + a * width, width);
        }
    }
    g_autofree double *half = txs_zeros(width * width);
    g_autofree double *vectors = txs_zeros(width * width);
    g_autofree double *values = txs_zeros(width);
    txs_multiply(width, width, width, TXS_PLAIN(gram, width), TXS_PLAIN(root, width), 0, half,
                 width);
    txs_multiply(width, width, width, TXS_TRANSPOSED(root, width), TXS_PLAIN(half, width), 0,
                 vectors, width);
    /* That leaves one empty direction, which is made the first and dropped. */
    vectors[intercept * (width + 1)] = -1;
    if (!isfinite(txs_mean(vectors, width * width)) ||
        !txs_eigen_symmetric(vectors, width, values)) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "The doses or covariates are too large to compute with.");
    }
    txs_multiply(width - 1, width, width, TXS_PLAIN(vectors + width, width),
                 TXS_TRANSPOSED(root, width), 0, work->basis, width);
    for (size_t a = 0; a + 1 < width; a++) {
        work->precisions[a] = fmax(values[a + 1], 0);
    }
    work->basis[(width - 1) * width + intercept] = 1;
    work->precisions[width - 1] = shared[intercept];
    return txs_control_check(control, error);
}

TXS_VECTORISED static void read_visit(const double *restrict values, size_t every, size_t count,
                                      double floor, double *restrict row, double *restrict lowest,
                                      double *restrict highest)
{
    for (size_t j = 0; j < count; j++) {
        row[j] = values[j * every];
    }
    for (size_t j = 0; j < count; j++) {
        row[count + j] = row[j] > floor ? 1 : 0;
        lowest[j] = MIN(lowest[j], row[j]);
        highest[j] = MAX(highest[j], row[j]);
    }
}

static bool score_block(void *data, size_t block, GError **error G_GNUC_UNUSED)
{
    regression *work = data;
    txs_population *population = work->population;
    const txs_panel *panel = work->training->panel;
    size_t taxa = population->num_taxa;
    size_t first = block * TAXA_PER_BLOCK;
    size_t count = MIN(TAXA_PER_BLOCK, taxa - first);
    for (size_t j = first; j < first + count; j++) {
        population->lowest[j] = INFINITY;
        population->highest[j] = -INFINITY;
    }
    /* These hold the block's abundances, and then its presences. */
    g_autofree double *products = txs_zeros(work->width * 2 * count);
    double means[2 * TAXA_PER_BLOCK];
    double squares[2 * TAXA_PER_BLOCK] = {0};
    for (size_t i = 0, row = 0; i < work->series->len; i++) {
        const txs_series *series = work->series->pdata[i];
        size_t visits = series->num_visits;
        g_autofree double *values = g_new(double, (2 * visits * count));
        for (size_t v = 0; v < visits; v++) {
            read_visit(series->abundance + v * panel->num_taxa + first * population->every,
                       population->every, count, panel->floor, values + 2 * v * count,
                       population->lowest + first, population->highest + first);
        }
        txs_noise_inverse_apply(&work->noises[i], values, 2 * count, means, squares);
        txs_sparse_add_transposed(&work->terms, row, values, visits, 2 * count, products);
        for (size_t part = 0; part < 2; part++) {
            memcpy(work->means + (2 * i + part) * taxa + first, means + part * count,
                   count * sizeof(double));
        }
        row += visits;
    }
    for (size_t part = 0; part < 2; part++) {
        size_t column = part * taxa + first;
        memcpy(work->squares + column, squares + part * count, count * sizeof(double));
        txs_multiply(work->width, count, work->width, TXS_PLAIN(work->basis, work->width),
                     TXS_PLAIN(products + part * count, 2 * count), 0, work->scores + column,
                     2 * taxa);
    }
    return true;
}

/* What a prior of this size makes of an axis' score. */
static double shrinkage(const regression *work, size_t size, size_t axis)
{
    return axis + 1 == work->width ? 1 / work->precisions[axis]
                                   : sizes[size] / (1 + sizes[size] * work->precisions[axis]);
}

/* Turns each column's log likelihoods, [size][column], into the chances of the sizes. */
static void weigh_sizes(double *weights, const bool *varies, size_t count, size_t stride)
{
    g_autofree double *likelihoods = txs_zeros(NUM_SIZES * count);
    double shares[NUM_SIZES];
    for (size_t s = 0; s < NUM_SIZES; s++) {
        shares[s] = 1;
    }
    for (size_t j = 0; j < count; j++) {
        double best = -INFINITY;
        for (size_t s = 0; s < NUM_SIZES; s++) {
            best = fmax(best, weights[s * stride + j]);
        }
        for (size_t s = 0; s < NUM_SIZES; s++) {
            likelihoods[j * NUM_SIZES + s] = exp(weights[s * stride + j] - best);
        }
    }
    for (size_t round = 0; round < MIXING_ROUNDS; round++) {
        const double least_share = 1e-3;
        double sums[NUM_SIZES] = {0};
        for (size_t j = 0; j < count; j++) {
            const double *own = likelihoods + j * NUM_SIZES;
            double scale = 1 / txs_dot(shares, own, NUM_SIZES);
            for (size_t s = 0; s < NUM_SIZES; s++) {
                weights[s * stride + j] = shares[s] * own[s] * scale;
                sums[s] += varies[j] ? weights[s * stride + j] : 0;
            }
        }
        for (size_t s = 0; s < NUM_SIZES; s++) {
            shares[s] = sums[s] / (double)count + least_share;
        }
    }
}

/* Sets the coordinates, and leaves the residuals' squares. */
static void shrink(regression *work, bool *varies)
{
    const double rounding = 1e-11;
    size_t columns = 2 * work->population->num_taxa;
    size_t width = work->width;
    g_autofree double *factors = txs_zeros(NUM_SIZES * width);
    g_autofree double *weights = txs_zeros(NUM_SIZES * columns);
    for (size_t k = 0; k < NUM_SIZES * width; k++) {
        factors[k] = shrinkage(work, k / width, k % width);
    }
    txs_add_products(work->coordinates, 1, work->scores, work->scores, width * columns);
    txs_multiply(NUM_SIZES, columns, width, TXS_PLAIN(factors, width),
                 TXS_PLAIN(work->coordinates, columns), 0, weights, columns);
    for (size_t s = 0; s < NUM_SIZES; s++) {
        double complexity = 0;
        for (size_t a = 0; a + 1 < width; a++) {
            complexity += log1p(sizes[s] * work->precisions[a]);
        }
        for (size_t j = 0; j < columns; j++) {
            double left = work->squares[j] - weights[s * columns + j];
            varies[j] = left > rounding * work->squares[j];
            weights[s * columns + j] =
                -(complexity + (double)(work->rows - 1) * log(varies[j] ? left : 1)) / 2;
        }
    }
    for (size_t first = 0; first < columns; first += columns / 2) {
        weigh_sizes(weights + first, varies + first, columns / 2, columns);
    }
    txs_multiply(width, columns, NUM_SIZES, TXS_TRANSPOSED(factors, width),
                 TXS_PLAIN(weights, columns), 0, work->coordinates, columns);
    for (size_t a = 0; a < width; a++) {
        double *own = work->coordinates + a * columns;
        const double *scores = work->scores + a * columns;
        for (size_t j = 0; j < columns; j++) {
            own[j] *= scores[j];
            work->squares[j] -= own[j] * (2 * scores[j] - work->precisions[a] * own[j]);
        }
    }
}

/* Splits the residuals' variance into that of the levels and the rest. */
static void measure_variances(regression *work, const bool *varies)
{
    const txs_range ratios = {0.02, 1000};
    txs_population *population = work->population;
    size_t columns = 2 * population->num_taxa;
    double subjects = work->series->len;
    txs_multiply(work->series->len, columns, work->width, TXS_PLAIN(work->mean_terms, work->width),
                 TXS_PLAIN(population->coefficients, columns), -1, work->means, columns);
    double noise_of_means = 0;
    for (size_t i = 0; i < work->series->len; i++) {
        const double *own = work->means + i * columns;
        txs_add_products(work->squares, -work->noises[i].of_level, own, own, columns);
        txs_add_products(population->between, 1 / subjects, own, own, columns);
        noise_of_means += 1 / work->noises[i].of_mean / subjects;
    }
    for (size_t first = 0; first < columns; first += columns / 2) {
        double typical = 0;
        double count = 0;
        for (size_t j = first; j < first + columns / 2; j++) {
            population->within[j] = fmax(work->squares[j] / ((double)work->rows - subjects), tiny);
            double ratio = population->between[j] / population->within[j] - noise_of_means;
            population->between[j] = log(CLAMP(ratio, ratios.least, ratios.most));
            count += varies[j];
            typical += varies[j] ? (population->between[j] - typical) / count : 0;
        }
        for (size_t j = first; j < first + columns / 2; j++) {
            double own = varies[j] ? subjects / (subjects + SUBJECTS_OF_PULL) : 0;
            population->between[j] = exp(typical + own * (population->between[j] - typical));
        }
    }
}

bool txs_population_init(txs_population *population, const txs_training *training, size_t every,
                         txs_control control, GError **error)
{
    const txs_panel *panel = training->panel;
    size_t width = training->design->terms.width;
    size_t taxa = (panel->num_taxa + every - 1) / every;
    size_t columns = 2 * taxa;
    *population =
        (txs_population){taxa,
                         every,
                         {wander_share, memory_gaps * txs_usual_gap(panel), level_variance},
                         txs_zeros(width * columns),
                         txs_zeros(columns),
                         txs_zeros(columns),
                         txs_zeros(taxa),
                         txs_zeros(taxa)};
    GPtrArray *series = g_ptr_array_new();
    size_t rows = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        if (txs_trains_on(training, i)) {
            g_ptr_array_add(series, &panel->series[i]);
            rows += panel->series[i].num_visits;
        }
    }
    g_auto(regression) work = {.population = population,
                               .training = training,
                               .series = series,
                               .rows = rows,
                               .width = width,
                               .basis = txs_zeros(width * width),
                               .precisions = txs_zeros(width),
                               .terms = txs_sparse_new(width),
                               .noises = g_new0(txs_noise_inverse, series->len),
                               .mean_terms = txs_zeros(series->len * width),
                               .means = txs_zeros(series->len * columns),
                               .scores = txs_zeros(width * columns),
                               .squares = txs_zeros(columns),
                               .coordinates = txs_zeros(width * columns)};
    if (!find_axes(&work, control, error) ||
        !txs_parallel_for(control, (taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK, score_block, &work,
                          error)) {
        return false;
    }
    g_autofree bool *varies = g_new0(bool, columns);
    shrink(&work, varies);
    txs_multiply(width, columns, width, TXS_TRANSPOSED(work.basis, width),
                 TXS_PLAIN(work.coordinates, columns), 0, population->coefficients, columns);
    measure_variances(&work, varies);
    return true;
}

void txs_population_clear(txs_population *population)
{
    g_free(population->coefficients);
    g_free(population->within);
    g_free(population->between);
    g_free(population->lowest);
    g_free(population->highest);
}
