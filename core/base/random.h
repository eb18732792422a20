/* Random streams. Each is seeded from (seed, purpose, index), so work can run in any order. */
#pragma once

#include <glib.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_rng.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)

/* A seed for an independent stream. */
uint64_t txs_random_derive(uint64_t seed, const char *purpose, uint64_t index);

gsl_rng *txs_random_new(uint64_t seed, const char *purpose, uint64_t index);
