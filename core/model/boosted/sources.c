/* Interventions, covariates and time are regressed out of all lags and targets first, or taxa that
 * merely respond alike would fill each other's lists. */
#include "core/model/boosted/sources.h"

#include "core/base/numeric.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_sort_uint.h>
#include <math.h>
#include <string.h>

enum {
    TAXA_PER_STRIP = 64,
};
/* Less than this share of a column's length is rounding. */
static const double negligible = 1e-7;

typedef struct {
    const txs_rows *rows;
    txs_sources *sources;
    size_t num_axes;
    double *axes; /* [axis][row]: they span the intercept and the features after the lags */
    double *lags; /* [lag][taxon][row], off those axes and of length 1 or 0 */
} screening;

static size_t kept_per_taxon(size_t taxa, size_t others)
{
    return others > 0 ? MIN(others + 1, taxa) : taxa;
}

static void copy_column(const double *column, size_t stride, size_t count, double *out)
{
    for (size_t i = 0; i < count; i++) {
        out[i] = column[i * stride];
    }
}

/* Takes orthonormal axes out of a vector, and scales what is left to a length of 1. False, with
 * zeros, if nothing is. */
static bool keep_the_rest(double *vector, const double *axes, size_t num_axes, size_t count)
{
    double before = sqrt(txs_dot(vector, vector, count));
    for (const double *axis = axes; axis < axes + num_axes * count; axis += count) {
        txs_add_scaled(vector, -txs_dot(vector, axis, count), axis, count);
    }
    if (sqrt(txs_dot(vector, vector, count)) <= negligible * before) {
        memset(vector, 0, count * sizeof(double));
        return false;
    }
    txs_normalise_rows(vector, 1, count);
    return true;
}

static void add_axis(screening *screen, const double *column, size_t stride)
{
    size_t count = screen->rows->count;
    double *axis = screen->axes + screen->num_axes * count;
    copy_column(column, stride, count, axis);
    screen->num_axes += keep_the_rest(axis, screen->axes, screen->num_axes, count);
}

static bool adjust_lag(void *data, size_t column, GError **error G_GNUC_UNUSED)
{
    screening *screen = data;
    const txs_rows *rows = screen->rows;
    double *lag = screen->lags + column * rows->count;
    copy_column(rows->features + column, rows->width, rows->count, lag);
    keep_the_rest(lag, screen->axes, screen->num_axes, rows->count);
    return true;
}

static void write_unexplained(const screening *screen, size_t taxon, double *out)
{
    const txs_rows *rows = screen->rows;
    size_t count = rows->count;
    g_autofree double *own = txs_zeros(screen->sources->lags * count);
    for (size_t p = 0; p < screen->sources->lags; p++) {
        memcpy(own + p * count, screen->lags + (p * rows->taxa + taxon) * count,
               count * sizeof(double));
        keep_the_rest(own + p * count, own, p, count);
    }
    copy_column(rows->targets + taxon, rows->taxa, count, out);
    keep_the_rest(out, screen->axes, screen->num_axes, count);
    keep_the_rest(out, own, screen->sources->lags, count);
}

static bool screen_strip(void *data, size_t strip, GError **error G_GNUC_UNUSED)
{
    screening *screen = data;
    txs_sources *sources = screen->sources;
    size_t rows = screen->rows->count;
    size_t taxa = sources->taxa;
    size_t first = strip * TAXA_PER_STRIP;
    size_t count = MIN(TAXA_PER_STRIP, taxa - first);
    g_autofree double *unexplained = txs_zeros(count * rows);
    for (size_t j = 0; j < count; j++) {
        write_unexplained(screen, first + j, unexplained + j * rows);
    }
    g_autofree double *correlations = txs_zeros(count * taxa);
    g_autofree double *scores = txs_zeros(count * taxa);
    for (size_t p = 0; p < sources->lags; p++) {
        txs_multiply(count, taxa, rows, TXS_PLAIN(unexplained, rows),
                     TXS_TRANSPOSED(screen->lags + p * taxa * rows, rows), 0, correlations, taxa);
        txs_add_products(scores, 1, correlations, correlations, count * taxa);
    }
    g_autofree size_t *best = g_new(size_t, sources->count);
    for (size_t j = 0; j < count; j++) {
        uint32_t *chosen = sources->of_taxon + (first + j) * sources->count;
        scores[j * taxa + first + j] = INFINITY;
        gsl_sort_largest_index(best, sources->count, scores + j * taxa, 1, taxa);
        for (size_t k = 0; k < sources->count; k++) {
            chosen[k] = (uint32_t)best[k];
        }
        gsl_sort_uint(chosen, 1, sources->count);
    }
    return true;
}

bool txs_sources_screen(txs_sources *sources, const txs_rows *rows, size_t lags, size_t others,
                        txs_control control, GError **error)
{
    *sources = (txs_sources){rows->taxa, lags, kept_per_taxon(rows->taxa, others), NULL};
    if (sources->count == rows->taxa) {
        return true;
    }
    sources->of_taxon = g_new(uint32_t, rows->taxa * sources->count);
    size_t columns = lags * rows->taxa;
    g_autofree double *axes = txs_zeros((1 + rows->width - columns) * rows->count);
    g_autofree double *adjusted = txs_zeros(columns * rows->count);
    screening screen = {rows, sources, 0, axes, adjusted};
    add_axis(&screen, &(double){1}, 0);
    for (size_t f = columns; f < rows->width; f++) {
        if (!txs_control_check(control, error)) {
            return false;
        }
        add_axis(&screen, rows->features + f, rows->width);
    }
    txs_control quiet = txs_control_part(control, 0);
    size_t strips = (rows->taxa + TAXA_PER_STRIP - 1) / TAXA_PER_STRIP;
    return txs_parallel_for(quiet, columns, adjust_lag, &screen, error) &&
           txs_parallel_for(quiet, strips, screen_strip, &screen, error);
}

void txs_sources_clear(txs_sources *sources)
{
    g_clear_pointer(&sources->of_taxon, g_free);
}

size_t txs_sources_width(const txs_sources *sources, size_t width)
{
    return width - sources->lags * (sources->taxa - sources->count);
}

size_t txs_sources_column(const txs_sources *sources, size_t taxon, size_t feature)
{
    size_t count = sources->count;
    return sources->of_taxon != NULL && feature < sources->lags * count
               ? feature / count * sources->taxa +
                     sources->of_taxon[taxon * count + feature % count]
               : feature + sources->lags * (sources->taxa - count);
}

txs_rows txs_sources_rows(const txs_sources *sources, const txs_rows *rows, size_t taxon)
{
    size_t width = txs_sources_width(sources, rows->width);
    txs_rows own = {rows->count, width, 1, g_new(double, rows->count *width),
                    g_new(double, rows->count)};
    g_autofree size_t *columns = g_new(size_t, width);
    for (size_t f = 0; f < width; f++) {
        columns[f] = txs_sources_column(sources, taxon, f);
    }
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t f = 0; f < width; f++) {
            own.features[i * width + f] = rows->features[i * rows->width + columns[f]];
        }
    }
    copy_column(rows->targets + taxon, rows->taxa, rows->count, own.targets);
    return own;
}

void txs_sources_add_lags(const txs_sources *sources, const double *row, const double *slopes,
                          double *sums)
{
    size_t taxa = sources->taxa;
    size_t count = sources->count;
    for (size_t f = 0; sources->of_taxon != NULL && f < sources->lags * count; f++) {
        const double *lag = row + f / count * taxa;
        const uint32_t *source = sources->of_taxon + f % count;
        for (size_t j = 0; j < taxa; j++) {
            sums[j] += slopes[f * taxa + j] * lag[source[j * count]];
        }
    }
}

void txs_sources_put(const txs_sources *sources, GVariantDict *record)
{
    if (sources->of_taxon != NULL) {
        txs_record_put_size(record, "num_sources", sources->count);
        txs_record_put_indices(record, "sources", sources->of_taxon,
                               sources->taxa * sources->count);
    }
}

void txs_sources_get(txs_sources *sources, const txs_features *features, txs_reader *reader)
{
    *sources = (txs_sources){features->taxa, features->lags.abundance, features->taxa, NULL};
    if (!txs_reader_has(reader, "sources")) {
        return;
    }
    sources->count = txs_reader_size(reader, "num_sources");
    sources->of_taxon = txs_reader_indices(reader, "sources", sources->taxa * sources->count);
    reader->damaged |= sources->count == 0 || sources->count > sources->taxa;
    for (size_t k = 0; !reader->damaged && k < sources->taxa * sources->count; k++) {
        reader->damaged = sources->of_taxon[k] >= sources->taxa;
    }
}

double txs_sources_estimate(const txs_model_options *options, txs_shape shape, double width,
                            txs_cost *cost)
{
    size_t count = kept_per_taxon(shape.taxa, (size_t)txs_model_setting(options, "sources"));
    double values = count < shape.taxa ? (double)shape.rows * width : 0;
    cost->bytes += sizeof(double) * values;
    cost->operations += values * (2 * (double)shape.taxa + 300);
    return width - (double)(options->lags.abundance * (shape.taxa - count));
}
