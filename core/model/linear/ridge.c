#include "core/model/linear/ridge.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 32,
    MAX_OWN = 16,
    DOUBLES_PER_CACHE_LINE = 8,
};

/* On the sum of squares. The last two are times the term's variance, and pull towards the
 * coefficient of all taxa together. */
static const double intercept_penalty = 1e-4;
static const double time_penalty = 20;
static const double own_penalty = 30;
static const double level_penalty = 300;

void txs_ridge_clear(txs_ridge *work)
{
    g_free(work->series);
    g_free(work->first_rows);
    g_free(work->shared);
    g_free(work->inverse);
    g_free(work->projections);
    g_free(work->reduced);
}

static size_t reduced_size(const txs_ridge *work)
{
    return (work->num_own + 1) * (work->num_own + 2);
}

static void gather_series(txs_ridge *work)
{
    const txs_training *training = work->training;
    const txs_panel *panel = training->panel;
    work->series = g_new(const txs_series *, panel->num_series);
    work->first_rows = g_new0(size_t, panel->num_series + 1);
    for (size_t i = 0; i < panel->num_series; i++) {
        if (txs_trains_on(training, i)) {
            size_t k = work->num_series++;
            work->series[k] = &panel->series[i];
            work->first_rows[k + 1] = work->first_rows[k] + panel->series[i].num_visits - 1;
        }
    }
}

static double *overall_means(const txs_ridge *work)
{
    size_t taxa = work->terms->num_taxa;
    double visits = (double)(work->first_rows[work->num_series] + work->num_series);
    double *means = g_new0(double, taxa);
    for (size_t k = 0; k < work->num_series; k++) {
        for (size_t v = 0; v < work->series[k]->num_visits; v++) {
            for (size_t j = 0; j < taxa; j++) {
                means[j] += work->series[k]->abundance[v * taxa + j] / visits;
            }
        }
    }
    return means;
}

static bool write_shared_rows(void *data, size_t k, GError **error G_GNUC_UNUSED)
{
    txs_ridge *work = data;
    const txs_series *series = work->series[k];
    size_t taxa = work->terms->num_taxa;
    size_t count = series->num_visits - 1;
    double *rows = work->shared + work->first_rows[k] * work->num_shared;
    txs_lags one_lag = {1, work->terms->lags.intervention};
    g_autoptr(txs_history) history = txs_history_new(work->training->panel, one_lag);
    g_autofree double *departures = g_new(double, (count * taxa));
    for (size_t row = 0; row < count; row++) {
        txs_history_seek(history, series, series->steps[row + 1]);
        memcpy(departures + row * taxa, history->abundance, taxa * sizeof(double));
        txs_add_scaled(departures + row * taxa, -1, history->baseline, taxa);
        txs_linear_write_shared(work->terms, history, rows + row * work->num_shared);
    }
    txs_linear_write_components(work->terms, departures, taxa, count, rows);
    return true;
}

static bool invert_shared(txs_ridge *work, GError **error)
{
    double community = txs_model_setting(work->training->options, "community_penalty");
    size_t width = work->num_shared;
    size_t exposures = txs_linear_num_exposures(work->terms);
    size_t intercept = exposures + work->terms->num_components;
    work->inverse = txs_gram(work->shared, work->first_rows[work->num_series], width);
    for (size_t i = 0; i < width; i++) {
        work->inverse[i * width + i] += i < exposures    ? TXS_EXPOSURE_PENALTY
                                        : i < intercept  ? community
                                        : i == intercept ? intercept_penalty
                                                         : time_penalty;
    }
    return txs_invert_positive(work->inverse, width) ||
           txs_fail(error, TXS_ERROR_INVALID,
                    "The model cannot be fitted: some abundances, interventions or covariates are "
                    "too large to compute with.");
}

typedef struct {
    txs_history *history;
    double *rows; /* one series, [row][column][taxon] */
} block_scratch;

/* out[taxon] += sign * the sum over rows of left[row][taxon] * right[row][taxon]. */
TXS_VECTORISED static void add_column_products(double *restrict out, double sign,
                                               const double *left, const double *right,
                                               size_t num_rows, size_t stride, size_t taxa)
{
    for (size_t row = 0; row < num_rows; row++) {
        for (size_t j = 0; j < taxa; j++) {
            out[j] += sign * left[row * stride + j] * right[row * stride + j];
        }
    }
}

/* Adds one series' S'X as [shared term][column][taxon], then X'X as [column][earlier
 * column][taxon]. */
static void add_products(const txs_ridge *work, size_t k, block_scratch *scratch, double *out)
{
    txs_history *history = scratch->history;
    const txs_series *series = work->series[k];
    size_t taxa = history->taxa.count;
    size_t columns = work->num_own + 1;
    size_t stride = columns * taxa;
    size_t count = series->num_visits - 1;
    const double *targets = work->targets != NULL
                                ? work->targets + work->first_rows[k] * work->terms->num_taxa
                                : series->abundance + work->terms->num_taxa;
    /* The block's values lie a whole row of taxa apart, too far for the processor to foresee. */
    for (size_t v = 0; v <= count; v++) {
        for (size_t j = 0; j < taxa; j += DOUBLES_PER_CACHE_LINE) {
            __builtin_prefetch(
                series->abundance + v * work->terms->num_taxa + history->taxa.first + j, 0, 2);
        }
    }
    for (size_t row = 0; row < count; row++) {
        txs_history_seek(history, series, series->steps[row + 1]);
        txs_linear_write_own(work->terms, history, scratch->rows + row * stride, taxa);
        const double *target = targets + row * work->terms->num_taxa + history->taxa.first;
        for (size_t j = 0; j < taxa; j++) {
            scratch->rows[row * stride + work->num_own * taxa + j] =
                target[j] - history->baseline[j];
        }
    }
    txs_multiply(
        work->num_shared, stride, count,
        TXS_TRANSPOSED(work->shared + work->first_rows[k] * work->num_shared, work->num_shared),
        TXS_PLAIN(scratch->rows, stride), 1, out, stride);
    out += work->num_shared * stride;
    for (size_t a = 0; a < columns; a++) {
        for (size_t b = 0; b <= a; b++, out += taxa) {
            add_column_products(out, 1, scratch->rows + a * taxa, scratch->rows + b * taxa, count,
                                stride, taxa);
        }
    }
}

/* `sums` has the products of all series, and is used up. `solved` is scratch as large as S'X. */
static void eliminate_shared(txs_ridge *work, txs_taxon_range block, double *sums, double *solved)
{
    size_t width = work->num_shared;
    size_t all_taxa = work->terms->num_taxa;
    size_t taxa = block.count;
    size_t columns = work->num_own + 1;
    size_t stride = columns * taxa;
    txs_multiply(width, stride, width, TXS_PLAIN(work->inverse, width), TXS_PLAIN(sums, stride), 0,
                 solved, stride);

    double *products = sums + width * stride;
    double *reduced = work->reduced + block.first * reduced_size(work);
    for (size_t a = 0; a < columns; a++) {
        for (size_t b = 0; b <= a; b++, products += taxa) {
            for (size_t j = 0; a == b && j < taxa; j++) {
                reduced[j * reduced_size(work) + columns * columns + a] = products[j];
            }
            add_column_products(products, -1, sums + a * taxa, solved + b * taxa, width, stride,
                                taxa);
            for (size_t j = 0; j < taxa; j++) {
                double *matrix = reduced + j * reduced_size(work);
                matrix[a * columns + b] = matrix[b * columns + a] = products[j];
            }
        }
        double *kept =
            a < work->num_own ? work->projections + a * width * all_taxa : work->model->shared;
        for (size_t i = 0; i < width; i++) {
            memcpy(kept + i * all_taxa + block.first, solved + i * stride + a * taxa,
                   taxa * sizeof *kept);
        }
    }
}

static bool reduce_block(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    txs_ridge *work = data;
    size_t first = index * TAXA_PER_BLOCK;
    txs_taxon_range block = {first, MIN(TAXA_PER_BLOCK, work->terms->num_taxa - first)};
    size_t columns = work->num_own + 1;
    size_t stride = columns * block.count;
    size_t size = work->num_shared * stride + columns * (columns + 1) / 2 * block.count;
    size_t longest = 0;
    for (size_t k = 0; k < work->num_series; k++) {
        longest = MAX(longest, work->series[k]->num_visits);
    }
    g_autoptr(txs_history) history =
        txs_history_new_for_taxa(work->training->panel, work->terms->lags, block);
    g_autofree double *rows = g_new(double, (longest * stride));
    g_autofree double *sums = g_new0(double, size);
    g_autofree double *solved = g_new(double, (work->num_shared * stride));
    block_scratch scratch = {history, rows};
    for (size_t k = 0; k < work->num_series; k++) {
        add_products(work, k, &scratch, sums);
    }
    eliminate_shared(work, block, sums, solved);
    return true;
}

/* Solves the ridge system of a reduced matrix, whose last column is the target. A term that never
 * varies keeps its prior, as do all if rounding has left no solution. */
static void solve_own(const double *reduced, size_t count, const double *penalty,
                      const double *prior, double *solution)
{
    double system[MAX_OWN * MAX_OWN];
    for (size_t a = 0; a < count; a++) {
        memcpy(system + a * count, reduced + a * (count + 1), count * sizeof(double));
        double weight = penalty[a] > 0 ? penalty[a] : 1;
        system[a * count + a] += weight;
        solution[a] = reduced[a * (count + 1) + count] + weight * prior[a];
    }
    if (txs_cholesky(system, count)) {
        txs_cholesky_solve(system, count, solution, 1);
    } else {
        memcpy(solution, prior, count * sizeof(double));
    }
}

/* The own coefficients that suit all taxa together, each taxon counting alike. */
static void pool_taxa(const txs_ridge *work, double *pooled)
{
    size_t columns = work->num_own + 1;
    double total[(MAX_OWN + 1) * (MAX_OWN + 1)] = {0};
    for (size_t j = 0; j < work->terms->num_taxa; j++) {
        const double *reduced = work->reduced + j * reduced_size(work);
        const double *squares = reduced + columns * columns;
        double spread = squares[0] + squares[work->num_own];
        for (size_t i = 0; spread > 0 && i < columns * columns; i++) {
            total[i] += reduced[i] / spread;
        }
    }
    double penalty[MAX_OWN] = {0};
    double zeros[MAX_OWN] = {0};
    for (size_t a = 0; a < work->num_own; a++) {
        penalty[a] = 1e-3 * total[a * columns + a] + 1e-9;
    }
    solve_own(total, work->num_own, penalty, zeros, pooled);
}

static void solve_taxa(txs_ridge *work)
{
    txs_linear_model *model = work->model;
    size_t taxa = work->terms->num_taxa;
    size_t columns = work->num_own + 1;
    double rows = (double)work->first_rows[work->num_series];
    double pooled[MAX_OWN];
    pool_taxa(work, pooled);
    for (size_t j = 0; j < taxa; j++) {
        const double *reduced = work->reduced + j * reduced_size(work);
        const double *squares = reduced + columns * columns;
        double penalty[MAX_OWN] = {0};
        double solution[MAX_OWN];
        for (size_t a = 0; a < work->num_own; a++) {
            /* The target's variance too, or one rare spike would set a huge coefficient. */
            double variance = MAX(squares[a], squares[work->num_own]) / rows;
            penalty[a] =
                variance * (a <= work->terms->lags.abundance ? own_penalty : level_penalty);
        }
        solve_own(reduced, work->num_own, penalty, pooled, solution);
        for (size_t a = 0; a < work->num_own; a++) {
            model->own[a * taxa + j] = solution[a];
        }
    }
    for (size_t a = 0; a < work->num_own; a++) {
        for (size_t i = 0; i < work->num_shared; i++) {
            txs_add_products(model->shared + i * taxa, -1, model->own + a * taxa,
                             work->projections + (a * work->num_shared + i) * taxa, taxa);
        }
    }
}

bool txs_ridge_init(txs_ridge *work, const txs_training *training, txs_model **out,
                    txs_control control, GError **error)
{
    const txs_panel *panel = training->panel;
    size_t taxa = panel->num_taxa;
    txs_linear_model *model = g_new(txs_linear_model, 1);
    *model = (txs_linear_model){.base = {&txs_learner_linear},
                                .terms = {.num_taxa = taxa,
                                          .num_interventions = panel->num_interventions,
                                          .num_covariates = panel->num_covariates,
                                          .lags = training->options->lags,
                                          .drift = txs_knots_copy(training->drift)}};
    *out = &model->base;
    *work = (txs_ridge){.training = training, .model = model, .terms = &model->terms};
    gather_series(work);
    size_t components = (size_t)txs_model_setting(training->options, "components");
    txs_control half = txs_control_part(control, 0.5);
    if (!txs_linear_find_components(work->terms, panel, work->series, work->num_series, components,
                                    half, error)) {
        return false;
    }
    work->terms->means = overall_means(work);
    work->num_own = txs_linear_num_own(work->terms);
    g_assert(work->num_own <= MAX_OWN);
    size_t width = work->num_shared = txs_linear_num_shared(work->terms);
    model->own = txs_zeros(work->num_own * taxa);
    model->shared = txs_zeros(width * taxa);
    work->shared = txs_zeros(work->first_rows[work->num_series] * width);
    work->projections = txs_zeros(work->num_own * width * taxa);
    work->reduced = txs_zeros(reduced_size(work) * taxa);
    return txs_parallel_for(half, work->num_series, write_shared_rows, work, error) &&
           invert_shared(work, error);
}

bool txs_ridge_solve(txs_ridge *work, txs_control control, GError **error)
{
    size_t blocks = (work->terms->num_taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK;
    if (!txs_parallel_for(control, blocks, reduce_block, work, error)) {
        return false;
    }
    solve_taxa(work);
    return true;
}
