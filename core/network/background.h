/* What the community as a whole did in each interval: the error of the load, noise that moves many
 * taxa at once, and where each taxon was heading. Every target's regression leans on it, and it is
 * refined from those regressions' errors. */
#pragma once

#include "core/network/intervals.h"

#include <math.h>

typedef struct {
    const txs_intervals *intervals; /* borrowed */
    double *starts;                 /* [taxon][interval], less the load's error */
    double *innovations;            /* an end, less what its start predicted */
    double *noises;                 /* [taxon]: its own variance over an endless gap */
    /* How much of an innovation that all taxa share is the load's error. */
    double load_share;
    /* A factor's score is the sum over taxa of their weights times their innovations. The first is
     * the mean. */
    size_t num_factors;
    double *weights;      /* [factor][taxon] */
    double *loadings;     /* [factor][taxon]: the correlation with the score */
    double *scores;       /* [factor][interval] */
    double *persistences; /* [factor] */
    double *correlations; /* [taxon][taxon], of the innovations less their mean */
    double *expected;     /* [taxon][interval]: the felt abundance that the start predicted */
    double density;       /* the share of pairs that seem linked */
    /* Whether sources act by their abundance at an interval's start alone, as where the taxa grow
     * in steps, or respond a visit late. */
    bool delayed;
} txs_background;

/* A first guess, without links. */
txs_background txs_background_of(const txs_intervals *intervals);
void txs_background_clear(txs_background *background);

/* Takes new innovations, which it copies. */
void txs_background_refine(txs_background *background, const double *innovations);

/* The variance of a taxon's own noise in an interval. */
double txs_background_variance(const txs_background *background, size_t taxon, size_t interval);

/* The bias that a test of two unlinked taxa may have, in standard errors. It has two causes: shared
 * noise that lasts lets one taxon predict the other, and so does being a second measurement of it,
 * as with two sequences of one organism. */
double txs_background_bias(const txs_background *background, size_t one, size_t other);

/* The weight of an interval's start, against its end, in a source's effect on a target that returns
 * to its level. `span` is the gap times the pace. */
double txs_early_share(double span);

/* The same for one of the intervals, or 1 if sources are delayed. */
double txs_background_early_share(const txs_background *background, size_t interval);

/* The intervals' slowness, or 0 if sources are delayed: the regression of slow.h has no delay. */
static inline double txs_background_slowness(const txs_background *background)
{
    return background->delayed ? 0 : background->intervals->slowness;
}

/* A source's weighted geometric mean abundance in an interval, from its logs at the two ends. */
static inline double txs_felt_abundance(double start, double end, double early_share)
{
    return exp(early_share * start + (1 - early_share) * end);
}
