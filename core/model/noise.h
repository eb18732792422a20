/* The noise around a subject's curve: a level of its own, a wander that fades exponentially with
 * time, and white noise. All taxa share the constants, so one matrix product fits them all. */
#pragma once

#include <stddef.h>

typedef struct {
    double wander; /* its share of the variance within a subject */
    double memory; /* the time in which its correlation falls to 1 / e */
    double level;  /* the levels' variance, in the same units; INFINITY differences them out */
} txs_noise;

/* Makes one series' rows uncorrelated, of equal variance and free of its level, in place. Returns
 * the log determinant of their covariance. */
double txs_noise_whiten(txs_noise noise, const double *times, size_t count, double *rows,
                        size_t width);

/* The same if the noise of each visit is divided by its `weight`. One of weight 0 is left out, and
 * its row becomes zero. */
double txs_noise_whiten_weighted(txs_noise noise, const double *times, const double *weights,
                                 size_t count, double *rows, size_t width);

/* Multiplies rows by the transpose of that map. The two together multiply by
 * the inverse covariance. */
void txs_noise_whiten_transposed(txs_noise noise, const double *times, const double *weights,
                                 size_t count, double *rows, size_t width);

/* Whitens rows that are uncorrelated but for a part of this variance, which each holds times its
 * `loading`. An infinite one is projected out. Returns what it adds to the log determinant. */
double txs_remove_shared(double variance, const double *loadings, size_t count, double *rows,
                         size_t width);

/* Writes the weights with which a series' visits give its level, and its wander at the last. */
void txs_noise_weigh(txs_noise noise, const double *times, size_t count, double *level,
                     double *wander);
