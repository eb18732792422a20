#include "core/community/distances.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

/* GCC would interleave a point's entries, which keeps the lanes out of vector registers. */
#ifndef __clang__
#pragma GCC optimize("no-loop-unroll-and-jam")
#endif

enum {
    CACHE_LINE = 64,
    LANES = 32 /* anchors whose sums fit in the processor's registers */
};
static const double rounding = 1e-12;

static double share_entry(double share, const txs_evened *evened G_GNUC_UNUSED)
{
    return share;
}

static double presence_entry(double share, const txs_evened *evened)
{
    return share > evened->detection.least_share;
}

/* The log of the count plus a half, less that of a half, so that zeros stay zeros. */
static double log_entry(double share, const txs_evened *evened)
{
    return share > evened->detection.least_share ? log(1 + 2 * share / evened->smallest) : 0;
}

/* Two points with nothing in them are alike. */
static double unshared(double shared, double whole)
{
    return whole - shared > rounding * whole ? 1 - shared / whole : 0;
}

static double of_the_mean(double shared, const txs_sample_point *one, const txs_sample_point *other,
                          const txs_evened *evened G_GNUC_UNUSED)
{
    return unshared(shared, (one->sum + other->sum) / 2);
}

static double of_the_union(double shared, const txs_sample_point *one,
                           const txs_sample_point *other, const txs_evened *evened G_GNUC_UNUSED)
{
    return unshared(shared, one->sum + other->sum - shared);
}

static double centred_euclidean(double shared, const txs_sample_point *one,
                                const txs_sample_point *other, const txs_evened *evened)
{
    double gap = one->sum - other->sum;
    double square = one->own + other->own - 2 * shared - gap * gap / (double)evened->num_seen;
    return square > rounding * (one->own + other->own) ? sqrt(square) : 0;
}

const txs_distance txs_distances[] = {
    {"bray_curtis", "Bray-Curtis distance", false, false, share_entry, of_the_mean},
    {"jaccard", "Jaccard distance", false, false, presence_entry, of_the_union},
    {"aitchison", "Aitchison distance", false, true, log_entry, centred_euclidean},
    {"unifrac", "unweighted UniFrac distance", true, false, presence_entry, of_the_union},
    {"weighted_unifrac", "normalised weighted UniFrac distance", true, false, share_entry,
     of_the_mean},
    {0},
};

const txs_distance *txs_distance_find(const char *name)
{
    for (const txs_distance *row = txs_distances; row->name != NULL; row++) {
        if (g_strcmp0(row->name, name) == 0) {
            return row;
        }
    }
    return NULL;
}

static size_t width_of(txs_space space)
{
    return space.distance->on_tree ? space.evened->study->tree->num_nodes
                                   : space.evened->groups.count;
}

static txs_sample_point point_of(txs_space space, size_t sample)
{
    const txs_evened *evened = space.evened;
    const txs_distance *distance = space.distance;
    txs_entries own =
        distance->on_tree
            ? txs_sum_up_tree(evened->shares[sample], evened->study)
            : txs_sum_to_columns(evened->shares[sample], evened->groups.columns, width_of(space));
    /* On the tree, shares are of the reads that have a tip. */
    double scale = distance->on_tree && own.count > 0 ? 1 / own.values[own.count - 1] : 1;
    for (size_t e = 0; e < own.count; e++) {
        own.values[e] = distance->entry(scale * own.values[e], evened) *
                        (distance->on_tree ? evened->study->tree->lengths[own.columns[e]] : 1);
    }
    double sum = txs_sum(own.values, own.count);
    return (txs_sample_point){
        own, sum, distance->multiplies ? txs_dot(own.values, own.values, own.count) : sum};
}

static void point_clear(void *point)
{
    txs_entries_clear(&((txs_sample_point *)point)->entries);
}

GArray *txs_points_of(txs_space space, const size_t *samples, size_t count, txs_control control,
                      GError **error)
{
    GArray *points = g_array_sized_new(FALSE, FALSE, sizeof(txs_sample_point), (guint)count);
    g_array_set_clear_func(points, point_clear);
    for (size_t k = 0; k < count && (k % LANES != 0 || txs_control_check(control, error)); k++) {
        txs_sample_point point = point_of(space, samples[k]);
        g_array_append_val(points, point);
    }
    return points;
}

/* `tile` is [column][lane]. */
static inline void sum_shared(const double *tile, size_t lanes, txs_entries point, bool multiplies,
                              double *shared)
{
    double sums[LANES] = {0};
    for (size_t e = 0; e < point.count; e++) {
        const double *row = tile + point.columns[e] * lanes;
        double value = point.values[e];
        for (size_t k = 0; k < lanes; k++) {
            sums[k] += multiplies ? row[k] * value : MIN(row[k], value);
        }
    }
    memcpy(shared, sums, lanes * sizeof(double));
}

TXS_VECTORISED static void sum_shared_by_lanes(const double *tile, txs_entries point,
                                               bool multiplies, double *shared)
{
    if (multiplies) {
        sum_shared(tile, LANES, point, true, shared);
    } else {
        sum_shared(tile, LANES, point, false, shared);
    }
}

/* Writes the anchors into their lanes, or with a factor of 0 wipes them again. */
static void fill_tile(double *tile, size_t lanes, const txs_sample_point *anchors, size_t count,
                      double factor)
{
    for (size_t k = 0; k < count; k++) {
        txs_entries own = anchors[k].entries;
        for (size_t e = 0; e < own.count; e++) {
            tile[own.columns[e] * lanes + k] = factor * own.values[e];
        }
    }
}

double *txs_distances_between(txs_space space, const GArray *points, const GArray *anchors,
                              txs_control control, GError **error)
{
    size_t count = anchors->len;
    bool square = points == anchors;
    g_autofree double *distances = txs_zeros(points->len * count);
    double *tile = g_aligned_alloc0(width_of(space) * LANES, sizeof(double), CACHE_LINE);
    for (size_t first = 0; first < count && txs_control_check(control, error); first += LANES) {
        const txs_sample_point *held = &g_array_index(anchors, txs_sample_point, first);
        size_t lanes = MIN(LANES, count - first);
        fill_tile(tile, LANES, held, lanes, 1);
        for (size_t i = square ? first : 0; i < points->len; i++) {
            const txs_sample_point *point = &g_array_index(points, txs_sample_point, i);
            double shared[LANES];
            sum_shared_by_lanes(tile, point->entries, space.distance->multiplies, shared);
            for (size_t k = 0; k < lanes && (!square || first + k < i); k++) {
                double distance = space.distance->finish(shared[k], point, &held[k], space.evened);
                distances[i * count + first + k] = distance;
                if (square) {
                    distances[(first + k) * count + i] = distance;
                }
            }
        }
        fill_tile(tile, LANES, held, lanes, 0);
    }
    g_aligned_free(tile);
    return *error == NULL ? g_steal_pointer(&distances) : NULL;
}

double *txs_distances_from_first(txs_space space, const GArray *points)
{
    const txs_sample_point *all = (const txs_sample_point *)(const void *)points->data;
    g_autofree double *tile = txs_zeros(width_of(space));
    double *distances = txs_zeros(points->len);
    fill_tile(tile, 1, all, MIN(points->len, 1), 1);
    for (size_t i = 1; i < points->len; i++) {
        double shared = 0;
        sum_shared(tile, 1, all[i].entries, space.distance->multiplies, &shared);
        distances[i] = space.distance->finish(shared, &all[i], all, space.evened);
    }
    return distances;
}
