#include "core/select/effects.h"

#include "core/base/numeric.h"
#include "core/select/shift.h"
#include "core/select/thresholds.h"

#include <math.h>
#include <string.h>

const char *const txs_reference_names[] = {"none", "typical_taxon", "total", NULL};

typedef struct {
    txs_effects *effects;
    const txs_contrast_kind *kinds;
    double *shift_variances; /* [contrast] */
    bool *rivalled;          /* likewise */
    bool *crowded;
} testing;

static txs_reference reference_of(const txs_curves *curves)
{
    const txs_design *design = curves->design;
    const txs_recipe *recipe = curves->outcome->recipe;
    if (recipe != NULL && recipe->transform == TXS_TRANSFORM_SHARE_ASINH) {
        return TXS_REFERENCE_TOTAL;
    }
    bool has_mode = recipe != NULL && design->question->shift && !design->collapse.happened &&
                    txs_recipe_is_compositional(recipe) &&
                    curves->num_taxa >= TXS_FEWEST_COLUMNS_TO_POOL;
    return has_mode ? TXS_REFERENCE_TYPICAL_TAXON : TXS_REFERENCE_NONE;
}

static bool find_shift(void *data, size_t c, GError **error G_GNUC_UNUSED)
{
    const testing *work = data;
    txs_effects *all = work->effects;
    size_t taxa = all->estimates.num_taxa;
    const double *effects = all->estimates.effects + c * taxa;
    const double *variances = all->estimates.variances + c * taxa;
    g_autofree double *slopes = g_memdup2(all->slopes, taxa * sizeof(double));
    for (size_t j = 0; all->voters != NULL && j < taxa; j++) {
        slopes[j] *= all->voters[c * taxa + j] > 0;
    }
    txs_shift shift =
        txs_shift_mode(effects, variances, slopes, taxa, all->shift_weights + c * taxa);
    all->shifts[c] = shift.value;
    work->shift_variances[c] = shift.variance;
    work->rivalled[c] = work->kinds[c] == TXS_AT_A_TIME &&
                        txs_shift_has_rival(effects, variances, all->slopes, taxa, shift.value,
                                            all->estimates.dfs[c]);
    return true;
}

static bool test_contrast(void *data, size_t c, GError **error G_GNUC_UNUSED)
{
    const testing *work = data;
    txs_effects *all = work->effects;
    size_t taxa = all->estimates.num_taxa;
    double *variances = all->estimates.variances + c * taxa;
    double *p_values = all->p_values + c * taxa;
    txs_add_products(variances, work->shift_variances[c], all->slopes, all->slopes, taxa);
    for (size_t j = 0; j < taxa; j++) {
        p_values[j] = work->kinds[c] == TXS_UNTESTED
                          ? NAN
                          : txs_shift_test(all->estimates.effects[c * taxa + j],
                                           txs_effects_reference(all, c, j), variances[j],
                                           txs_estimates_df(&all->estimates, c, j));
    }
    work->crowded[c] = work->kinds[c] == TXS_AT_A_TIME && txs_is_crowded(p_values, taxa);
    return true;
}

txs_effects txs_effects_for(const txs_curves *curves)
{
    txs_reference reference = reference_of(curves);
    return (txs_effects){.reference = reference,
                         .slopes = reference == TXS_REFERENCE_TYPICAL_TAXON
                                       ? txs_shift_slopes(curves->design)
                                       : txs_zeros(curves->num_taxa)};
}

bool txs_effects_test(txs_effects *effects, const txs_contrast_kind *kinds, txs_control control,
                      GError **error)
{
    size_t count = effects->estimates.count;
    size_t taxa = effects->estimates.num_taxa;
    bool shifted = effects->reference == TXS_REFERENCE_TYPICAL_TAXON;
    effects->shifts = txs_zeros(count);
    effects->shift_weights = txs_zeros(count * taxa);
    effects->p_values = txs_zeros(count * taxa);
    g_autofree double *shift_variances = txs_zeros(count);
    g_autofree bool *flags = g_new0(bool, 2 * count + 1);
    testing work = {effects, kinds, shift_variances, flags, flags + count};
    txs_control half = txs_control_part(control, 0.5);
    if (!txs_parallel_for(half, shifted ? count : 0, find_shift, &work, error)) {
        return false;
    }
    if (memchr(work.rivalled, true, count) != NULL) {
        effects->reference = TXS_REFERENCE_NONE;
        effects->crowded = true;
        memset(effects->slopes, 0, taxa * sizeof(double));
        memset(effects->shifts, 0, count * sizeof(double));
    }
    bool done = txs_parallel_for(half, count, test_contrast, &work, error);
    effects->crowded |= memchr(work.crowded, true, count) != NULL &&
                        effects->reference == TXS_REFERENCE_TYPICAL_TAXON;
    return done;
}

void txs_effects_clear(txs_effects *effects)
{
    txs_estimates_clear(&effects->estimates);
    g_free(effects->slopes);
    g_free(effects->shifts);
    g_free(effects->shift_weights);
    g_free(effects->p_values);
}
