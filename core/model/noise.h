/* The noise around a subject's curve: a level of its own, a wander that fades exponentially with
 * time, and white noise. All taxa share the constants, so one matrix product fits them all. */
#pragma once

#include "core/design/design.h"

typedef struct {
    double wander; /* its share of the variance within a subject */
    double memory; /* the time in which its correlation falls to 1 / e */
    double level;  /* the levels' variance, in the same units; INFINITY differences them out */
} txs_noise;

/* Makes one series' rows uncorrelated, of equal variance and free of its level, in place. Returns
 * the log determinant of their covariance. */
double txs_noise_whiten(txs_noise noise, const double *times, size_t count, double *rows,
                        size_t width);

/* The same for the design's rows. */
double txs_noise_whiten_all(txs_noise noise, const txs_design *design, double *rows, size_t width);

/* The rows that are left once the levels are taken out. */
size_t txs_noise_free_rows(txs_noise noise, const txs_design *design);

/* Writes the weights with which a series' visits give its level, and its wander at the last. */
void txs_noise_weigh(txs_noise noise, const double *times, size_t count, double *level,
                     double *wander);

/* The constants of greatest restricted likelihood, with the design's matrix as the terms. */
bool txs_noise_learn(txs_noise *noise, const txs_design *design, const double *matrix,
                     txs_control control, GError **error);

/* What the terms span once they are whitened, which they are in place. */
bool txs_noise_span(txs_span *span, txs_noise noise, const txs_design *design, double *matrix,
                    size_t width, txs_control control, GError **error);
