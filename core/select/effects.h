/* Estimates held against what the composition alone would give. Selections and counterfactuals
 * both judge their contrasts here. */
#pragma once

#include "core/model/estimates.h"

/* What an effect is judged against. */
typedef enum {
    TXS_REFERENCE_NONE,
    TXS_REFERENCE_TYPICAL_TAXON,
    TXS_REFERENCE_TOTAL,
} txs_reference;

/* Indexed by txs_reference; ends with NULL. */
extern const char *const txs_reference_names[];

typedef enum {
    TXS_UNTESTED,
    TXS_AT_A_TIME,
    TXS_OVER_TIME, /* such a contrast has no say in the reference */
} txs_contrast_kind;

typedef struct {
    txs_estimates estimates; /* their variances include the shift's */
    txs_reference reference;
    bool crowded;   /* whether so many taxa moved that the typical one may have too */
    double *slopes; /* [taxon]: how much of a shift it feels */
    /* [contrast][taxon], borrowed: only taxa with a value above 0 have a say in a shift. Or NULL.
     */
    const double *voters;
    double *shifts;        /* [contrast] */
    double *shift_weights; /* [contrast][taxon]: by which a sum of the effects gives the shift */
    double *p_values;      /* likewise; NaN if it is untested */
} txs_effects;

/* Has only the reference that suits a fit, and its slopes. */
txs_effects txs_effects_for(const txs_curves *curves);

/* Fills the rest, once the estimates are there. `kinds` has one per contrast. */
bool txs_effects_test(txs_effects *effects, const txs_contrast_kind *kinds, txs_control control,
                      GError **error);
void txs_effects_clear(txs_effects *effects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_effects, txs_effects_clear)

/* What the shift alone would give. */
static inline double txs_effects_reference(const txs_effects *effects, size_t contrast,
                                           size_t taxon)
{
    return effects->shifts[contrast] * effects->slopes[taxon];
}

static inline double txs_effects_net(const txs_effects *effects, size_t contrast, size_t taxon)
{
    return effects->estimates.effects[contrast * effects->estimates.num_taxa + taxon] -
           txs_effects_reference(effects, contrast, taxon);
}
