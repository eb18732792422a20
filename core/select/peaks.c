#include "core/select/peaks.h"

#include "core/base/numeric.h"
#include "core/select/shift.h"
#include "core/select/thresholds.h"

#include <math.h>

static double weight_at(txs_peak_source source, const double *by_time, size_t shape,
                        size_t reported)
{
    const txs_design *design = source.curves->design;
    return by_time[shape * design->times.count + design->reported[reported]];
}

/* Whether most of a shape's height comes from times that cannot show it. */
static bool is_implausible(txs_peak_source source, size_t shape, size_t taxon)
{
    size_t times = source.curves->design->num_reported;
    double doubtful = 0;
    for (size_t t = 0; t < times; t++) {
        double net = txs_effects_net(source.effects, t, taxon);
        if (!txs_census_allows(source.census, t, taxon, net)) {
            doubtful += weight_at(source, source.shapes->weights, shape, t) * net;
        }
    }
    return doubtful / txs_effects_net(source.effects, times + shape, taxon) > 0.5;
}

void txs_withdraw_implausible(txs_peak_source source)
{
    size_t taxa = source.curves->num_taxa;
    size_t times = source.curves->design->num_reported;
    /* Between hosts, a sign does not say who has the taxon. */
    for (size_t c = 0; source.curves->design->hosts == NULL && c < source.effects->estimates.count;
         c++) {
        double *p_values = source.effects->p_values + c * taxa;
        for (size_t j = 0; j < taxa; j++) {
            if (p_values[j] < TXS_NO_EVIDENCE &&
                (c < times ? !txs_census_allows(source.census, c, j,
                                                txs_effects_net(source.effects, c, j))
                           : is_implausible(source, c - times, j))) {
                p_values[j] = TXS_NO_EVIDENCE;
            }
        }
    }
}

static double model_variance(txs_peak_source source, size_t shape)
{
    size_t rank = source.curves->span.rank;
    return txs_dot(source.shapes->contrasts + shape * rank, source.shapes->contrasts + shape * rank,
                   rank);
}

/* Writes the chance that each shape is the taxon's. One estimate of the noise serves them all, or
 * the chance differences between theirs would decide. */
static void weigh_shapes(txs_peak_source source, size_t taxon, const double *weights,
                         double *chances)
{
    size_t count = source.shapes->count;
    size_t first = source.curves->design->num_reported;
    size_t taxa = source.curves->num_taxa;
    double noise = 1e-20;
    for (size_t s = 0; s < count; s++) {
        chances[s] = model_variance(source, s);
        noise += source.effects->estimates.variances[(first + s) * taxa + taxon] / chances[s] /
                 (double)count;
    }
    double best = -INFINITY;
    for (size_t s = 0; s < count; s++) {
        double height = txs_effects_net(source.effects, first + s, taxon);
        chances[s] =
            log(weights[s] * sqrt(chances[s])) + height * height / (2 * chances[s] * noise);
        best = MAX(best, chances[s]);
    }
    for (size_t s = 0; s < count; s++) {
        chances[s] = exp(chances[s] - best);
    }
    double total = txs_sum(chances, count);
    for (size_t s = 0; s < count; s++) {
        chances[s] /= total;
    }
}

/* The shapes' average, unless the time's own estimate lies too far from it. */
static txs_peak_candidate size_at(txs_peak_source source, size_t taxon, const double *chances,
                                  size_t time)
{
    size_t taxa = source.curves->num_taxa;
    size_t first = source.curves->design->num_reported;
    const double *variances = source.effects->estimates.variances + taxon;
    double own = txs_effects_net(source.effects, time, taxon);
    double variance = variances[time * taxa];
    double mean = 0;
    double square = 0;
    for (size_t s = 0; s < source.shapes->count; s++) {
        double value = weight_at(source, source.shapes->values, s, time);
        double height = txs_effects_net(source.effects, first + s, taxon);
        mean += chances[s] * value * height;
        square += chances[s] * value * value * (height * height + variances[(first + s) * taxa]);
    }
    double gap = own - mean;
    bool shaped =
        !isnan(source.effects->p_values[time * taxa + taxon]) && own * mean > 0 && gap != 0;
    double kept =
        shaped ? MAX(1 - TXS_SHAPE_REACH * TXS_SHAPE_REACH * variance / (gap * gap), 0) : 1;
    return (txs_peak_candidate){
        .size = kept < 1 ? mean + kept * gap : own,
        .se = sqrt(kept < 1 ? kept * variance + (1 - kept) * MAX(square - mean * mean, 0)
                            : variance)};
}

/* The sign that the surest shape has where it is largest; 0 if that is at no reported time. */
static double listing_sign(txs_peak_source source, size_t taxon)
{
    size_t first = source.curves->design->num_reported;
    const double *p_values = source.effects->p_values + first * source.curves->num_taxa + taxon;
    size_t best = 0;
    for (size_t s = 1; s < source.shapes->count; s++) {
        best = p_values[s * source.curves->num_taxa] < p_values[best * source.curves->num_taxa]
                   ? s
                   : best;
    }
    double largest = 0;
    for (size_t t = 0; source.shapes->count > 0 && t < first; t++) {
        double value = weight_at(source, source.shapes->values, best, t);
        largest = fabs(value) > fabs(largest) ? value : largest;
    }
    return largest != 0 ? largest * txs_effects_net(source.effects, first + best, taxon) : 0;
}

bool txs_peak_candidates(txs_peak_source source, size_t taxon, const double *weights,
                         txs_peak_candidate *candidates, size_t stride)
{
    const txs_census *census = source.census;
    size_t taxa = source.curves->num_taxa;
    g_autofree double *chances = txs_zeros(source.shapes->count);
    weigh_shapes(source, taxon, weights, chances);
    double sign = listing_sign(source, taxon);
    bool borne_out = false;
    for (size_t t = 0; t < census->sides.count; t++) {
        txs_peak_candidate *own = &candidates[t * stride];
        *own = size_at(source, taxon, chances, t);
        own->to_log2 = txs_census_to_log2(census, t, taxon);
        own->unadjusted = NAN;
        own->occurrence = census->at[t * taxa + taxon];
        double reference = txs_effects_reference(source.effects, t, taxon);
        double net = txs_effects_net(source.effects, t, taxon);
        bool tested = !isnan(source.effects->p_values[t * taxa + taxon]);
        bool plausible =
            txs_moved_by_itself(net + reference, reference) &&
            (source.curves->design->hosts != NULL || txs_census_allows(census, t, taxon, net));
        own->priority =
            tested ? 1 + 4 * plausible + 2 * (net * sign >= 0) + census->sides.at[t].well_sampled
                   : 0;
        borne_out |= tested && plausible;
    }
    return borne_out;
}
