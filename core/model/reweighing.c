/* Each arm's weights are scaled to a mean of 1. The weighted terms then have about the same
 * cross-products as the plain ones, so the plain fit of the weighted residuals is Newton's step. */
#include "core/model/reweighing.h"

#include "core/base/numeric.h"
#include "core/model/residuals.h"

#include <math.h>

enum {
    STEPS = 2
};

/* Numbers the arms in arms[unit], and returns their count. */
static size_t find_arms(const txs_design *design, size_t *arms)
{
    g_autofree double *codes = txs_zeros(design->units.count);
    size_t count = 0;
    for (size_t u = 0; u < design->units.count; u++) {
        codes[count] = 0;
        for (size_t d = 0; d < design->study->num_interventions; d++) {
            const txs_dosing *dosing = &design->dosings[d];
            double peak = 0;
            for (size_t m = design->first_members[u];
                 design->asked[d] && !dosing->continuous && m < design->first_members[u + 1]; m++) {
                txs_courses own = dosing->of_subject[design->members[m]->subject];
                bool levelled = design->terms.transfers[d].doses.count > 0;
                peak = MAX(peak, levelled ? txs_courses_peak(own, dosing->rest) : own.count > 0);
            }
            codes[count] = G_PI * codes[count] + peak;
        }
        for (arms[u] = 0; codes[arms[u]] != codes[count];) {
            arms[u]++;
        }
        count += arms[u] == count;
    }
    return count;
}

typedef struct {
    double size;
    double *sums; /* [taxon], like the next two */
    double *squares;
    double *carriers;
} arm;

/* Scales the weights, and returns the factors by which the residuals make up for their leverage. */
static double *scale_weights(txs_curves *curves, double *weights)
{
    size_t taxa = curves->num_taxa;
    size_t units = curves->design->units.count;
    g_autofree size_t *places = g_new(size_t, units);
    size_t count = find_arms(curves->design, places);
    g_autofree arm *arms = g_new(arm, count);
    g_autofree double *tallies = txs_zeros(3 * count * taxa);
    for (size_t a = 0; a < count; a++) {
        arms[a] = (arm){0, tallies + 3 * a * taxa, tallies + (3 * a + 1) * taxa,
                        tallies + (3 * a + 2) * taxa};
    }
    for (size_t u = 0; u < units; u++) {
        arm *own = &arms[places[u]];
        own->size++;
        txs_add_scaled(own->sums, 1, weights + u * taxa, taxa);
        txs_add_products(own->squares, 1, weights + u * taxa, weights + u * taxa, taxa);
        for (size_t j = 0; j < taxa; j++) {
            own->carriers[j] += weights[u * taxa + j] > 0;
        }
    }
    g_autofree bool *even = g_new0(bool, taxa);
    for (size_t j = 0; j < taxa; j++) {
        double plain = 0;
        double weighted = 0;
        for (const arm *own = arms; own < arms + count; own++) {
            if (own->size >= TXS_FEWEST_EXPOSED_UNITS) {
                even[j] |= own->carriers[j] < TXS_FEWEST_EXPOSED_UNITS;
                plain += own->size - 1;
                weighted += own->sums[j] * own->sums[j] / own->squares[j] - 1;
            }
        }
        curves->unit_shares[j] = even[j] || plain == 0 ? 1 : weighted / plain;
    }
    double *factors = txs_zeros(units * taxa);
    for (size_t u = 0; u < units; u++) {
        const arm *own = &arms[places[u]];
        bool few = own->size < TXS_FEWEST_EXPOSED_UNITS;
        for (size_t j = 0, cell = u * taxa; j < taxa; j++, cell++) {
            double weight = weights[cell] =
                even[j] || few ? 1 : weights[cell] * own->size / own->sums[j];
            factors[cell] = few ? 1 : weight * sqrt((own->size - 1) / (own->size - weight));
        }
    }
    return factors;
}

bool txs_curves_reweigh(txs_curves *curves, double *weights, txs_control control, GError **error)
{
    txs_control part = txs_control_part(control, 1.0 / (STEPS + 1));
    curves->unit_shares = txs_zeros(curves->num_taxa);
    double *factors = scale_weights(curves, weights);
    curves->unit_factors = weights;
    for (int step = 0; step < STEPS && *error == NULL; step++) {
        txs_residuals_fit(curves, part, error);
    }
    curves->unit_factors = factors;
    return *error == NULL && txs_residuals_measure(curves, part, error);
}
