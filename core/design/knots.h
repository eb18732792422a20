/* Piecewise linear functions: one term per knot, constant beyond the outer ones. */
#pragma once

#include <glib.h>

typedef struct {
    double least;
    double most;
} txs_range;

typedef struct {
    size_t count;
    double *at; /* ascending */
} txs_knots;

/* Takes over an array of doubles, in any order and with repeats. */
txs_knots txs_knots_take(GArray *values);

/* A knot at each distinct value, or at `most` quantiles if there are more. */
txs_knots txs_knots_at_quantiles(const double *values, size_t count, size_t most);

txs_knots txs_knots_copy(const txs_knots *knots);
void txs_knots_clear(txs_knots *knots);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_knots, txs_knots_clear)

/* Adds `weight` times the terms at `value`, which sum to 1. Does nothing without knots. */
void txs_knots_add(const txs_knots *knots, double value, double weight, double *terms);

/* The same as `count - 1` ramps, each rising between two knots to the root of its share of the
 * range. With independent coefficients, they make a random walk. */
void txs_knots_add_ramps(const txs_knots *knots, double value, double weight, double *terms);

/* The number of knots below `value`. */
size_t txs_knots_below(const txs_knots *knots, double value);

/* There must be knots. */
size_t txs_knots_nearest(const txs_knots *knots, double value);

/* to - from, without the rounding that makes 0.3 - 0.1 differ from 0.2. */
double txs_elapsed(double from, double to);
