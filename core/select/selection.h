/* From the effects in each half of each split to a selection. No step here needs a refit. */
#pragma once

#include "core/base/control.h"

typedef struct {
    size_t num_splits;
    size_t horizon;
    size_t num_taxa;
    double *effects; /* [split][half][lag][taxon] */
    double *slopes;  /* [taxon] for the composition shift, or NULL for none */
    double first_share;
    double degrees_of_freedom;
    /* The excess variance, as a share of the noise, of a drift too weak to get time terms. */
    double drift;
    size_t agree_from; /* the lag from which the scenarios are the same; `horizon` if never */
} txs_halves;

void txs_halves_free(txs_halves *halves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_halves, txs_halves_free)

GBytes *txs_halves_encode(const txs_halves *halves);
txs_halves *txs_halves_decode(GBytes *bytes, GError **error);

typedef struct {
    double effect;    /* unshifted */
    double reference; /* what the shift alone would give; the effect is tested against it */
    double se;
    double margin; /* half the width of the 90% interval */
    double p;
    double mirror; /* the mean over the splits */
    double inclusion;
    bool mirror_selected;
    bool selected;
} txs_effect;

#define TXS_NO_LAG (-1)

typedef struct {
    bool selected;
    double p;
    size_t largest; /* the lag at which the effect is furthest from its reference */
    long onset;     /* these three are TXS_NO_LAG unless the taxon is selected */
    long peak;
    long recovery;
} txs_verdict;

typedef struct {
    size_t num_splits;
    size_t horizon;
    size_t num_taxa;
    txs_effect *effects; /* [lag][taxon] */
    txs_verdict *taxa;
    double *shift;   /* [lag] */
    double *mirrors; /* [lag][split][taxon] */
    size_t num_selected;
    /* Whether so many taxa move one way that the unmoved ones cannot be told with confidence. */
    bool majority_unclear;
} txs_selection;

txs_selection *txs_selection_new(const txs_halves *halves, double fdr, txs_control control,
                                 GError **error);
void txs_selection_free(txs_selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_selection, txs_selection_free)
