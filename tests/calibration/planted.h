/* Known effects, planted in a real study's reads. Its subjects are dealt into new arms, so its own
 * interventions become part of the noise. */
#pragma once

#include "tests/calibration/plans.h"

/* A study of random subjects on the plan's visits, of whom the first get its first course. It has
 * the real counts and lineages, and taxa that are named as simulated ones are. */
txs_study *deal_real_study(const txs_study *real, const trial_plan *plan, const gsl_rng *stream);

/* The share of the samples that hold each taxon, in a new array. */
double *prevalences_of(const txs_study *study);

/* A log fold change of either sign, within 40% of `size`. */
double draw_planted_effect(double size, const gsl_rng *stream);

/* Changes each taxon by its log fold change during the course, in each subject by 1 ± 0.3 times
 * that. Reads are only ever thinned, so that their noise stays real: a rise is a fall in all other
 * samples. A count that falls to the study's smallest ones may be lost. */
void plant_effects(txs_study *study, const double *effects, const gsl_rng *stream);
