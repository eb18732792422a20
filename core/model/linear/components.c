/* The community's leading principal components, by subspace iteration: linear in the taxa. */
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/model/linear/model.h"

#include <math.h>
#include <string.h>

enum {
    MAX_ROWS = 1500, /* evenly spread; more would barely move the leading directions */
    EXTRA_DIRECTIONS = 8,
    ITERATIONS = 3,
    ROW_BLOCKS = 4,
};
static const double smallest_variance = 1e-10; /* relative to the largest */

typedef struct {
    const txs_panel *panel;
    const txs_series *const *series;
    size_t *first_rows; /* [series], among all training rows */
    size_t every;
    size_t num_rows;    /* those taken */
    double *departures; /* [row][taxon] */
    size_t width;
    double *basis;    /* [taxon][direction] */
    double *partials; /* [row block][taxon][direction] */
} search;

static bool gather_series(void *data, size_t index, GError **error G_GNUC_UNUSED)
{
    search *work = data;
    const txs_series *series = work->series[index];
    size_t taxa = work->panel->num_taxa;
    g_autoptr(txs_history) history = txs_history_new(work->panel, (txs_lags){1, 1});
    for (size_t v = 1; v < series->num_visits; v++) {
        size_t row = work->first_rows[index] + v - 1;
        if (row % work->every == work->every / 2) {
            txs_history_seek(history, series, series->steps[v]);
            double *departures = work->departures + row / work->every * taxa;
            memcpy(departures, history->abundance, taxa * sizeof(double));
            txs_add_scaled(departures, -1, history->baseline, taxa);
        }
    }
    return true;
}

static bool multiply_block(void *data, size_t block, GError **error G_GNUC_UNUSED)
{
    search *work = data;
    size_t taxa = work->panel->num_taxa;
    size_t width = work->width;
    size_t first = block * work->num_rows / ROW_BLOCKS;
    size_t count = (block + 1) * work->num_rows / ROW_BLOCKS - first;
    const double *rows = work->departures + first * taxa;
    g_autofree double *scores = g_new(double, (count * width));
    txs_multiply(count, width, taxa, TXS_PLAIN(rows, taxa), TXS_PLAIN(work->basis, width), 0,
                 scores, width);
    txs_multiply(taxa, width, count, TXS_TRANSPOSED(rows, taxa), TXS_PLAIN(scores, width), 0,
                 work->partials + block * taxa * width, width);
    return true;
}

/* Leaves the scatter matrix times the basis at the start of `partials`. */
static bool multiply_by_scatter(search *work, txs_control control, GError **error)
{
    size_t size = work->panel->num_taxa * work->width;
    if (!txs_parallel_for(control, ROW_BLOCKS, multiply_block, work, error)) {
        return false;
    }
    for (size_t block = 1; block < ROW_BLOCKS; block++) {
        for (size_t i = 0; i < size; i++) {
            work->partials[i] += work->partials[block * size + i];
        }
    }
    return true;
}

/* Writes the at most `wanted` combinations of the columns of `left`, the largest first, for which
 * left' right is `norm` times the identity. Returns their number. */
static size_t whiten(const double *left, const double *right, size_t taxa, size_t width,
                     size_t wanted, double norm, double *out)
{
    g_autofree double *gram = g_new(double, (width * width));
    g_autofree double *values = g_new(double, width);
    g_autofree double *rotation = g_new(double, (width * width));
    txs_multiply(width, width, taxa, TXS_TRANSPOSED(left, width), TXS_PLAIN(right, width), 0, gram,
                 width);
    if (width == 0 || !txs_eigen_symmetric(gram, width, values)) {
        return 0;
    }
    size_t kept = 0;
    for (size_t k = width; k-- > 0 && kept < wanted; kept++) {
        if (!(values[k] > smallest_variance * values[width - 1])) {
            break;
        }
        for (size_t i = 0; i < width; i++) {
            rotation[kept * width + i] = gram[k * width + i] * sqrt(norm / values[k]);
        }
    }
    txs_multiply(taxa, kept, width, TXS_PLAIN(left, width), TXS_TRANSPOSED(rotation, width), 0, out,
                 kept);
    return kept;
}

bool txs_linear_find_components(txs_linear_terms *terms, const txs_panel *panel,
                                const txs_series *const *series, size_t num_series, size_t wanted,
                                txs_control control, GError **error)
{
    if (wanted == 0) {
        return true;
    }
    size_t taxa = panel->num_taxa;
    g_autofree size_t *first_rows = g_new0(size_t, num_series + 1);
    for (size_t i = 0; i < num_series; i++) {
        first_rows[i + 1] = first_rows[i] + series[i]->num_visits - 1;
    }
    size_t every = first_rows[num_series] / MAX_ROWS + 1;
    size_t num_rows = (first_rows[num_series] + (every - 1) / 2) / every;
    size_t width = MIN(wanted + EXTRA_DIRECTIONS, taxa);
    g_autofree double *departures = g_new(double, (num_rows * taxa));
    g_autofree double *basis = g_new0(double, (taxa * width));
    g_autofree double *partials = g_new0(double, (ROW_BLOCKS * taxa * width));
    search work = {panel, series, first_rows, every, num_rows, departures, width, basis, partials};
    txs_control silent = txs_control_part(control, 0);
    if (!txs_parallel_for(silent, num_series, gather_series, &work, error)) {
        return false;
    }

    /* The start is arbitrary, so it does not follow the job's seed. */
    g_autoptr(gsl_rng) stream = txs_random_new(0, "components", 0);
    for (size_t i = 0; i < taxa * width; i++) {
        basis[i] = width == taxa ? i / width == i % width : gsl_rng_uniform(stream) - 0.5;
    }
    for (int iteration = width == taxa ? ITERATIONS : 0;; iteration++) {
        if (!multiply_by_scatter(&work, silent, error)) {
            return false;
        }
        if (iteration == ITERATIONS) {
            break;
        }
        work.width = whiten(partials, partials, taxa, work.width, width, 1, basis);
    }
    terms->loadings = g_new(double, (taxa * width));
    terms->num_components =
        whiten(basis, partials, taxa, work.width, wanted, (double)num_rows, terms->loadings);
    txs_control_advance(control, 1);
    return true;
}
