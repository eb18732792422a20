/* The curves of the average subject, for forecasts: of each taxon's abundance, and of whether it is
 * present at all. Unlike the curves of a test, they are smoothed and shrunk, each taxon's as far as
 * its samples call for. */
#pragma once

#include "core/model/learner.h"
#include "core/model/noise.h"

/* A column is a taxon's abundance or, `num_taxa` further on, its presence. */
typedef struct {
    size_t num_taxa;
    size_t every; /* taxon j is the panel's taxon j * every */
    txs_noise noise;
    double *coefficients; /* [term][column] */
    double *within;       /* [column]: the variance of a subject's samples around its level */
    double *between;      /* [column]: the variance of the levels, in units of that */
    double *lowest;       /* [taxon], in training */
    double *highest;
} txs_population;

/* Fits every `every`-th taxon. Clearing is safe after a failure. */
bool txs_population_init(txs_population *population, const txs_training *training, size_t every,
                         txs_control control, GError **error);
void txs_population_clear(txs_population *population);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_population, txs_population_clear)
