/* The chance that a link is real.
 *
 * A regression's posterior holds only if its model does, and no community follows the model. So the
 * two regressions' evidence is tempered, and weighed with that of the test, by a logistic rule. Its
 * weights were fitted to the calibration's worlds, other than those that are held out. */
#pragma once

#include "core/network/confirm.h"

/* As a share of the pace. The model only approximates what happens between visits, and a very large
 * or quiet study would otherwise prove those errors to be links. */
#define TXS_LEAST_LINK_ERROR 0.135

/* One pair. Pointers are borrowed. */
typedef struct {
    const txs_link_evidence *evidence;
    double bias; /* from txs_background_bias */
    double z;    /* of its test; 0 if it has none */
} txs_pair;

/* Writes each pair's chance, with the sign of the link. It depends on the other pairs too. */
void txs_link_chances(const txs_background *background, const txs_pair *pairs, size_t count,
                      double *chances);
