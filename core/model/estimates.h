/* Contrasts of the curves, with errors from whole units: Bell and McCaffrey's CR2 and its degrees
 * of freedom, pulled towards the model's own variance as far as the taxa bear that out. No seed
 * enters. */
#pragma once

#include "core/model/curves.h"

typedef struct {
    size_t count;
    size_t num_taxa;
    double *effects;   /* [contrast][taxon] */
    double *variances; /* likewise */
    double *dfs;       /* [contrast] */
    double *df_shares; /* [taxon]: of those that it has; NULL for all */
} txs_estimates;

/* `contrasts` is [contrast][axis]. Clearing is safe after a failure. */
bool txs_estimates_init(txs_estimates *estimates, const txs_curves *curves, const double *contrasts,
                        size_t count, txs_control control, GError **error);
void txs_estimates_clear(txs_estimates *estimates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_estimates, txs_estimates_clear)

static inline double txs_estimates_df(const txs_estimates *estimates, size_t contrast, size_t taxon)
{
    return estimates->dfs[contrast] *
           (estimates->df_shares != NULL ? estimates->df_shares[taxon] : 1);
}

/* Satterthwaite's degrees of freedom, under the model, for a variance that sums the squares of the
 * units' weighted residuals. `squares` is each unit's sum of squared weights, and `fitted` is
 * [unit][axis]: its weights on the fit's orthonormal axes. It is used up. Each unit stands
 * for so many `copies` of itself, unless that is NULL. */
double txs_units_df(const double *squares, double *fitted, const double *copies, size_t units,
                    size_t rank);

/* The two-sided p-value of Student's t; 1 for a value that is mere rounding. */
double txs_t_test(double value, double variance, double df);
