/* The inverse of the noise's covariance, for one series. Whitening both the values and the terms
 * would fill the terms in; this, applied to the values alone, leaves them sparse. */
#pragma once

#include "core/model/noise.h"

/* One visit's step of Kalman's filter, which takes out the wander. */
typedef struct {
    double kept;
    double gain;
    double weight; /* one over the variance of its surprise */
    double share;  /* its part in the series' mean */
} txs_filter_step;

typedef struct {
    size_t count;
    txs_filter_step *steps;
    double of_mean;  /* the precision of the series' mean, without its level's own variance ... */
    double of_level; /* ... and with it */
} txs_noise_inverse;

txs_noise_inverse txs_noise_inverse_of(txs_noise noise, const double *times, size_t count);
void txs_noise_inverse_clear(txs_noise_inverse *precision);

/* Multiplies the rows, [visit][column], by it in place. Writes each column's weighted mean, and
 * adds its whitened squares to `squares`. */
void txs_noise_inverse_apply(const txs_noise_inverse *precision, double *rows, size_t width,
                             double *means, double *squares);
