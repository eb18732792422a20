/* Shared by the files of the simulator. */
#pragma once

#include "core/base/random.h"
#include "core/simulate/simulate.h"

static inline double txs_draw_normal(const gsl_rng *stream, double sd)
{
    return sd > 0 ? gsl_ran_gaussian_ziggurat(stream, sd) : 0;
}

/* The prefix with 1 to `count`, in a list that ends with NULL. */
char **txs_numbered(const char *prefix, size_t count);

/* Adds the group that fills cages in the subjects' order. The covariates must have room for it. */
void txs_put_in_cages(txs_study *study, size_t cage_size);

double txs_draw_poisson(const gsl_rng *stream, double rate);

/* A negative binomial count. */
double txs_draw_count(const gsl_rng *stream, double mean, double size);

/* The count, or 0 if a denoiser loses it, as it does half of those at the limit. With a limit of 0
 * it loses none, and leaves the stream alone. */
double txs_denoise(const gsl_rng *stream, double count, double limit);

/* Whether an amount that the denoiser kept is lost once it has fallen. */
bool txs_draw_loss(const gsl_rng *stream, double before, double after, double limit);

typedef struct {
    double depth; /* the expected reads; NaN records the abundances as they are */
    double detection_limit;
} txs_sequencing;

/* Appends a sample to a table with room, with reads in proportion to the abundances. */
void txs_draw_reads(const gsl_rng *stream, const double *abundances, size_t taxa,
                    txs_sequencing sequencing, txs_abundance *table, size_t sample);

/* Adds to one step of `count` series what their earlier steps and the links give. `theta` points
 * to that step, in an array [step][series][taxon] that has `past` steps before it. */
void txs_world_propagate(const txs_world *world, double *theta, size_t count, size_t past);

/* What the taxa see of a dose. */
double txs_world_stimulus(const txs_world *world, double dose);

/* Replaces the design's courses, and the covariate unless `z` is NaN, for every subject. */
typedef struct {
    const double *doses; /* [step] */
    double z;
} txs_override;

/* `override` may be NULL. With or without it, a subject has the same noise. */
txs_study *txs_world_draw(const txs_world *world, const txs_override *override, txs_control control,
                          GError **error);
