#include "core/model/leverage.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

static const double least_leverage = 1e-10;

typedef struct {
    const txs_design *design;
    const double *axes;
    size_t rank;
    txs_leverages *leverages;
} searching;

static const double *axes_of(const searching *work, size_t unit)
{
    return work->axes + txs_unit_first_row(work->design, unit) * work->rank;
}

/* GLib's hash goes byte by byte, which would take longer than the fit. */
static guint hash_values(const void *bytes)
{
    size_t size = 0;
    const char *values = g_bytes_get_data((GBytes *)bytes, &size);
    uint64_t hash = 0;
    for (size_t k = 0; k < size; k += sizeof hash) {
        uint64_t bits = 0;
        memcpy(&bits, values + k, sizeof bits);
        hash += (k + 1) * (bits ^ bits >> 32);
    }
    return (guint)(hash ^ hash >> 32);
}

static void find_patterns(const searching *work)
{
    txs_leverages *found = work->leverages;
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(hash_values, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t u = 0; u < work->design->units.count; u++) {
        size_t rows = txs_unit_num_rows(work->design, u);
        g_autoptr(GBytes) own =
            g_bytes_new_static(axes_of(work, u), rows * work->rank * sizeof(double));
        /* Without axes, units of any size would look alike. */
        txs_unit_pattern *pattern = work->rank > 0 ? g_hash_table_lookup(seen, own) : NULL;
        if (pattern == NULL) {
            pattern = &found->patterns[found->num_patterns++];
            pattern->unit = u;
            g_hash_table_insert(seen, g_steal_pointer(&own), pattern);
        }
        pattern->num_units++;
        found->of_unit[u] = (size_t)(pattern - found->patterns);
    }
}

/* The eigenvectors of the unit's block of the hat matrix, from the smaller of its two Gram
 * matrices. */
static bool find_leverage(void *data, size_t pattern, GError **error)
{
    const searching *work = data;
    txs_unit_pattern *found = &work->leverages->patterns[pattern];
    size_t rank = work->rank;
    size_t rows = txs_unit_num_rows(work->design, found->unit);
    size_t size = found->count = MIN(rows, rank);
    const double *own = axes_of(work, found->unit);
    g_autofree double *vectors =
        rows > rank ? txs_gram(own, rows, rank) : txs_products(own, rows, rank);
    found->leverages = txs_zeros(size);
    if (!txs_eigen_symmetric(vectors, size, found->leverages)) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "The doses or covariates are too large to compute with.");
    }
    if (rows <= rank) {
        found->directions = g_steal_pointer(&vectors);
        return true;
    }
    for (size_t k = 0; k < size * size; k++) {
        double leverage = found->leverages[k / size];
        vectors[k] = leverage > least_leverage ? vectors[k] / sqrt(leverage) : 0;
    }
    found->directions = txs_zeros(size * rows);
    txs_multiply(size, rows, rank, TXS_PLAIN(vectors, rank), TXS_TRANSPOSED(own, rank), 0,
                 found->directions, rows);
    return true;
}

bool txs_leverages_init(txs_leverages *leverages, const txs_design *design, const double *axes,
                        size_t rank, txs_control control, GError **error)
{
    size_t units = design->units.count;
    *leverages = (txs_leverages){0, g_new0(txs_unit_pattern, units), g_new(size_t, units)};
    searching work = {design, axes, rank, leverages};
    find_patterns(&work);
    return txs_parallel_for(control, leverages->num_patterns, find_leverage, &work, error);
}

void txs_leverages_clear(txs_leverages *leverages)
{
    for (size_t k = 0; k < leverages->num_patterns; k++) {
        g_free(leverages->patterns[k].directions);
        g_free(leverages->patterns[k].leverages);
    }
    g_free(leverages->patterns);
    g_free(leverages->of_unit);
    *leverages = (txs_leverages){0};
}
