#include "core/model/linear/ridge.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

enum {
    TAXA_PER_BLOCK = 32,
    SERIES_PER_CHUNK = 32,
    MAX_OWN = 16,
    DOUBLES_PER_CACHE_LINE = 8,
};

/* On the sum of squares. A heavier one on the exposures would smear a late effect over earlier
 * lags, and a heavier one on time would let drift leak into them. */
static const txs_ridge_penalties penalties_for[] = {
    [TXS_PURPOSE_FORECAST] = {.exposure = 0.5, .time = 20, .own = 30, .level = 300},
    [TXS_PURPOSE_EFFECT] = {.exposure = 0.15, .time = 1e-4, .own = 30},
};
static const double intercept_penalty = 1e-4;

void txs_ridge_clear(txs_ridge *work)
{
    for (size_t s = 0; s < work->training->num_subsets; s++) {
        g_free(work->projections[s]);
        g_free(work->reduced[s]);
    }
    txs_linear_terms_unref(work->terms);
    g_free(work->series);
    g_free(work->first_rows);
    g_free(work->membership);
    g_free(work->shared);
    g_free(work->inverses);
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
        bool member = false;
        for (size_t s = 0; s < training->num_subsets; s++) {
            member |= training->subsets[s * panel->num_series + i];
        }
        if (member && panel->series[i].num_visits > 1) {
            size_t k = work->num_series++;
            work->series[k] = &panel->series[i];
            work->first_rows[k + 1] = work->first_rows[k] + panel->series[i].num_visits - 1;
        }
    }
    work->membership = g_new(double, (training->num_subsets * work->num_series));
    for (size_t s = 0; s < training->num_subsets; s++) {
        const bool *subset = training->subsets + s * panel->num_series;
        for (size_t k = 0; k < work->num_series; k++) {
            work->membership[s * work->num_series + k] = subset[work->series[k] - panel->series];
        }
    }
}

/* If not, the past of each step is the same for all, and the time terms already hold it. */
static bool visits_differ(const txs_ridge *work)
{
    const txs_series *longest = work->series[0];
    for (size_t k = 1; k < work->num_series; k++) {
        const txs_series *series = work->series[k];
        if (memcmp(series->steps, longest->steps,
                   MIN(series->num_visits, longest->num_visits) * sizeof(long)) != 0) {
            return true;
        }
        longest = series->num_visits > longest->num_visits ? series : longest;
    }
    return false;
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
    txs_linear_terms one_lag = {.lags = {1, work->terms->lags.intervention}};
    g_autoptr(txs_history) history = txs_history_new(work->training->panel, one_lag.lags);
    g_autofree double *departures = g_new(double, (count * taxa));
    for (size_t row = 0; row < count; row++) {
        txs_history_seek(history, series, series->steps[row + 1]);
        txs_linear_write_own(&one_lag, history, departures + row * taxa, 0);
        txs_linear_write_shared(work->terms, history, rows + row * work->num_shared);
    }
    txs_linear_write_components(work->terms, departures, taxa, count, rows);
    return true;
}

typedef void (*series_products)(const txs_ridge *work, size_t k, void *context, double *out);

/* Writes [subset][size]: the sum of `products` over each subset's series. */
static void sum_over_subsets(const txs_ridge *work, series_products products, void *context,
                             size_t size, double *sums)
{
    g_autofree double *chunk = g_new(double, (MIN(SERIES_PER_CHUNK, work->num_series) * size));
    for (size_t first = 0; first < work->num_series; first += SERIES_PER_CHUNK) {
        size_t count = MIN(SERIES_PER_CHUNK, work->num_series - first);
        for (size_t k = 0; k < count; k++) {
            products(work, first + k, context, chunk + k * size);
        }
        txs_multiply(work->training->num_subsets, size, count,
                     TXS_PLAIN(work->membership + first, work->num_series), TXS_PLAIN(chunk, size),
                     first > 0, sums, size);
    }
}

static void shared_products(const txs_ridge *work, size_t k, void *context G_GNUC_UNUSED,
                            double *out)
{
    size_t width = work->num_shared;
    const double *rows = work->shared + work->first_rows[k] * width;
    txs_multiply(width, width, work->series[k]->num_visits - 1, TXS_TRANSPOSED(rows, width),
                 TXS_PLAIN(rows, width), 0, out, width);
}

static bool invert_shared(void *data, size_t subset, GError **error)
{
    txs_ridge *work = data;
    txs_ridge_penalties penalty = work->penalties;
    double community = txs_model_setting(work->training->options, "community_penalty");
    size_t width = work->num_shared;
    size_t exposures = txs_linear_num_exposures(work->terms);
    size_t intercept = exposures + work->terms->num_components;
    double *matrix = work->inverses + subset * width * width;
    for (size_t i = 0; i < width; i++) {
        matrix[i * width + i] += i < exposures    ? penalty.exposure
                                 : i < intercept  ? community
                                 : i == intercept ? intercept_penalty
                                                  : penalty.time;
    }
    size_t taxa = work->terms->num_taxa;
    work->models[subset] = txs_linear_model_new(work->terms);
    work->projections[subset] = g_new(double, (work->num_own * width * taxa));
    work->reduced[subset] = g_new(double, (reduced_size(work) * taxa));
    return txs_invert_positive(matrix, width) ||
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

/* Writes S'X as [shared term][column][taxon], then X'X as [column][earlier column][taxon]. */
static void block_products(const txs_ridge *work, size_t k, void *context, double *out)
{
    block_scratch *scratch = context;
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
        TXS_PLAIN(scratch->rows, stride), 0, out, stride);
    out += work->num_shared * stride;
    for (size_t a = 0; a < columns; a++) {
        for (size_t b = 0; b <= a; b++, out += taxa) {
            memset(out, 0, taxa * sizeof *out);
            add_column_products(out, 1, scratch->rows + a * taxa, scratch->rows + b * taxa, count,
                                stride, taxa);
        }
    }
}

/* `sums` is one subset's block_products, and is used up. `solved` is scratch as large as S'X. */
static void eliminate_shared(txs_ridge *work, size_t subset, txs_taxon_range block, double *sums,
                             double *solved)
{
    size_t width = work->num_shared;
    size_t all_taxa = work->terms->num_taxa;
    size_t taxa = block.count;
    size_t columns = work->num_own + 1;
    size_t stride = columns * taxa;
    txs_multiply(width, stride, width, TXS_PLAIN(work->inverses + subset * width * width, width),
                 TXS_PLAIN(sums, stride), 0, solved, stride);

    double *products = sums + width * stride;
    double *reduced = work->reduced[subset] + block.first * reduced_size(work);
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
        double *kept = a < work->num_own ? work->projections[subset] + a * width * all_taxa
                                         : work->models[subset]->shared;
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
    g_autofree double *sums = g_new(double, (work->training->num_subsets * size));
    g_autofree double *solved = g_new(double, (work->num_shared * stride));
    block_scratch scratch = {history, rows};
    sum_over_subsets(work, block_products, &scratch, size, sums);
    for (size_t s = 0; s < work->training->num_subsets; s++) {
        eliminate_shared(work, s, block, sums + s * size, solved);
    }
    return true;
}

/* Solves the ridge system of a reduced matrix, whose last column is the target, by elimination. A
 * term that never varies keeps its prior. */
static void solve_own(const double *reduced, size_t count, const double *penalty,
                      const double *prior, double *solution)
{
    double system[MAX_OWN][MAX_OWN + 1];
    for (size_t a = 0; a < count; a++) {
        memcpy(system[a], reduced + a * (count + 1), (count + 1) * sizeof(double));
        double weight = penalty[a] > 0 ? penalty[a] : 1;
        system[a][a] += weight;
        system[a][count] += weight * prior[a];
    }
    for (size_t pivot = 0; pivot < count; pivot++) {
        for (size_t a = 0; a < count; a++) {
            double factor = a != pivot ? system[a][pivot] / system[pivot][pivot] : 0;
            for (size_t b = pivot; b <= count; b++) {
                system[a][b] -= factor * system[pivot][b];
            }
        }
    }
    for (size_t a = 0; a < count; a++) {
        solution[a] = system[a][count] / system[a][a];
    }
}

/* The own coefficients that suit all taxa together, each taxon counting alike. */
static void pool_taxa(const txs_ridge *work, size_t subset, double *pooled)
{
    size_t columns = work->num_own + 1;
    double total[(MAX_OWN + 1) * (MAX_OWN + 1)] = {0};
    for (size_t j = 0; j < work->terms->num_taxa; j++) {
        const double *reduced = work->reduced[subset] + j * reduced_size(work);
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

TXS_VECTORISED static void subtract_products(double *restrict out, const double *left,
                                             const double *right, size_t count)
{
    for (size_t j = 0; j < count; j++) {
        out[j] -= left[j] * right[j];
    }
}

static bool solve_subset(void *data, size_t subset, GError **error G_GNUC_UNUSED)
{
    txs_ridge *work = data;
    txs_linear_model *model = work->models[subset];
    txs_ridge_penalties strength = work->penalties;
    size_t taxa = work->terms->num_taxa;
    size_t columns = work->num_own + 1;
    double rows = 0;
    for (size_t k = 0; k < work->num_series; k++) {
        rows += work->membership[subset * work->num_series + k] *
                (double)(work->series[k]->num_visits - 1);
    }
    double pooled[MAX_OWN];
    pool_taxa(work, subset, pooled);
    for (size_t j = 0; j < taxa; j++) {
        const double *reduced = work->reduced[subset] + j * reduced_size(work);
        const double *squares = reduced + columns * columns;
        double penalty[MAX_OWN] = {0};
        double solution[MAX_OWN];
        for (size_t a = 0; a < work->num_own; a++) {
            /* The target's variance too, or one rare spike would set a huge coefficient. */
            double variance = MAX(squares[a], squares[work->num_own]) / rows;
            penalty[a] =
                variance * (a <= work->terms->lags.abundance ? strength.own : strength.level);
        }
        solve_own(reduced, work->num_own, penalty, pooled, solution);
        for (size_t a = 0; a < work->num_own; a++) {
            model->own[a * taxa + j] = solution[a];
        }
    }
    for (size_t a = 0; a < work->num_own; a++) {
        for (size_t i = 0; i < work->num_shared; i++) {
            subtract_products(model->shared + i * taxa, model->own + a * taxa,
                              work->projections[subset] + (a * work->num_shared + i) * taxa, taxa);
        }
    }
    return true;
}

bool txs_ridge_init(txs_ridge *work, const txs_training *training, txs_model **models,
                    txs_control control, GError **error)
{
    const txs_panel *panel = training->panel;
    size_t subsets = training->num_subsets;
    txs_linear_terms *terms = txs_linear_terms_new();
    *terms = (txs_linear_terms){.num_taxa = panel->num_taxa,
                                .num_interventions = panel->num_interventions,
                                .num_covariates = panel->num_covariates,
                                .lags = training->options->lags,
                                .time = *training->time};
    terms->time.knots = g_memdup2(terms->time.knots, terms->time.num_knots * sizeof(double));
    *work = (txs_ridge){.training = training,
                        .terms = terms,
                        .penalties = penalties_for[training->purpose],
                        .models = (txs_linear_model **)models,
                        .projections = g_new0(double *, subsets),
                        .reduced = g_new0(double *, subsets)};
    gather_series(work);
    size_t components = (size_t)txs_model_setting(training->options, "components");
    txs_control third = txs_control_part(control, 1.0 / 3);
    if (!txs_linear_find_components(terms, panel, work->series, work->num_series, components, third,
                                    error)) {
        return false;
    }
    if (training->purpose == TXS_PURPOSE_FORECAST) {
        terms->means = overall_means(work);
    } else {
        terms->past_time = visits_differ(work);
    }
    work->num_own = txs_linear_num_own(terms);
    g_assert(work->num_own <= MAX_OWN);
    size_t width = work->num_shared = txs_linear_num_shared(terms);
    work->shared = g_new(double, (work->first_rows[work->num_series] * width));
    work->inverses = g_new(double, (subsets * width * width));
    if (!txs_parallel_for(third, work->num_series, write_shared_rows, work, error)) {
        return false;
    }
    sum_over_subsets(work, shared_products, NULL, width * width, work->inverses);
    return txs_parallel_for(third, subsets, invert_shared, work, error);
}

bool txs_ridge_solve(txs_ridge *work, txs_control control, GError **error)
{
    size_t blocks = (work->terms->num_taxa + TAXA_PER_BLOCK - 1) / TAXA_PER_BLOCK;
    return txs_parallel_for(txs_control_part(control, 0.9), blocks, reduce_block, work, error) &&
           txs_parallel_for(txs_control_part(control, 0.1), work->training->num_subsets,
                            solve_subset, work, error);
}
