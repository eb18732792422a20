/* How far the two sides lie apart at one visit, and whether one is more spread out: PERMANOVA and a
 * test of dispersion. Both describe the samples, and neither shows a cause. */
#pragma once

#include "core/community/arrangements.h"
#include "core/community/distances.h"
#include "core/community/visits.h"

/* It holds doubles only, so that a task can give it as bytes. Whatever is not known is NaN. */
typedef struct {
    double samples[2]; /* for TXS_CONTROL and TXS_TREATED, like the spreads */
    double spreads[2]; /* the mean distance between a side's samples from different units */
    double r2;
    double p;
    double q;          /* left to the caller, who knows the other visits */
    double adjusted_p; /* allowing for the columns that the model is adjusted for */
    double least_p;
    double dispersion_p;
    double arranging; /* a txs_arranging */
    double complete;  /* 1 if every arrangement was tried */
} txs_separation;

bool txs_separation_at(txs_separation *separation, const txs_visit *visit, const txs_design *design,
                       txs_space space, size_t permutations, txs_control control, GError **error);

/* Its first two steps. The distances are a new [weight of the contrast][the same], or NULL if
 * cancelled. Without references there is no test. */
double *txs_distances_in(const txs_unit_contrast *contrast, txs_space space, txs_control control,
                         GError **error);
bool txs_permanova(txs_separation *separation, const txs_unit_contrast *contrast,
                   const txs_references *references, const double *distances, txs_control control,
                   GError **error);
