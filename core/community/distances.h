/* Distances between samples. Each turns a sample into a point, which is a sparse vector over the
 * taxa or the tree's branches, and follows from what two points share. So one loop serves all. */
#pragma once

#include "core/community/evened.h"

typedef struct {
    txs_entries entries;
    double sum;
    double own; /* what it shares with itself */
} txs_sample_point;

typedef struct {
    const char *name;
    const char *label; /* fits the middle of a sentence */
    bool on_tree;      /* whether the entries are branches, each multiplied by its length */
    bool multiplies;   /* whether points share the products of their entries, or else the smaller */
    double (*entry)(double share, const txs_evened *evened);
    double (*finish)(double shared, const txs_sample_point *one, const txs_sample_point *other,
                     const txs_evened *evened);
} txs_distance;

/* Ends with a row without a name. */
extern const txs_distance txs_distances[];

/* NULL if there is none of that name. */
const txs_distance *txs_distance_find(const char *name);

/* Both are borrowed. A distance on the tree needs a study that has one. */
typedef struct {
    const txs_distance *distance;
    const txs_evened *evened;
} txs_space;

/* A list of txs_sample_point, for `count` samples of the study. It is cut short by a cancellation.
 */
GArray *txs_points_of(txs_space space, const size_t *samples, size_t count, txs_control control,
                      GError **error);

/* A new [point][anchor] of distances, or NULL if cancelled. If the two lists are the same one, that
 * takes half the time. */
double *txs_distances_between(txs_space space, const GArray *points, const GArray *anchors,
                              txs_control control, GError **error);

/* The distances of the points from the first of them, in a new array. */
double *txs_distances_from_first(txs_space space, const GArray *points);
