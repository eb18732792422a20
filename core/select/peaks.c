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

bool txs_shape_bears_out(txs_peak_source source, size_t shape, size_t taxon, double height)
{
    size_t contrast = source.curves->design->num_reported + shape;
    double net = txs_effects_net(source.effects, contrast, taxon);
    double reference = txs_effects_reference(source.effects, contrast, taxon);
    double p = source.effects->p_values[contrast * source.curves->num_taxa + taxon];
    return height * net > 0 && p < TXS_NO_EVIDENCE &&
           txs_moved_by_itself(net + reference, reference) && !is_implausible(source, shape, taxon);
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
        chances[s] = source.shapes->variances[s];
        noise += source.effects->estimates.variances[(first + s) * taxa + taxon] / chances[s] /
                 (double)count;
    }
    double best = -INFINITY;
    for (size_t s = 0; s < count; s++) {
        double height = txs_effects_net(source.effects, first + s, taxon);
        chances[s] = log(weights[s]) + height * height / (2 * chances[s] * noise);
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

/* The average of the shapes at one time. A taxon gets on a list partly by luck, so each height is
 * shrunk as under a prior with heavy tails, which leaves a sure one as it is. */
static txs_peak_candidate average_shapes(txs_peak_source source, size_t taxon,
                                         const double *chances, size_t time)
{
    size_t taxa = source.curves->num_taxa;
    size_t first = source.curves->design->num_reported;
    double mean = 0;
    double square = 0;
    for (size_t s = 0; s < source.shapes->count; s++) {
        double value = weight_at(source, source.shapes->values, s, time);
        double height = txs_effects_net(source.effects, first + s, taxon);
        double variance = source.effects->estimates.variances[(first + s) * taxa + taxon];
        double lost = MIN(TXS_LUCK_VARIANCES * variance / (height * height + 1e-20), TXS_MOST_LUCK);
        height *= 1 - lost;
        variance *= 1 + lost;
        mean += chances[s] * value * height;
        square += chances[s] * value * value * (height * height + variance);
    }
    return (txs_peak_candidate){.size = mean, .se = sqrt(MAX(square - mean * mean, 0))};
}

/* The square of a size's distance from the time's own estimate, in standard errors. */
static double misfit_of(txs_peak_source source, size_t taxon, size_t time, double size)
{
    size_t cell = time * source.curves->num_taxa + taxon;
    double gap = txs_effects_net(source.effects, time, taxon) - size;
    return isnan(source.effects->p_values[cell])
               ? NAN
               : gap * gap / (source.effects->estimates.variances[cell] + 1e-20);
}

/* Each time goes back towards its own estimate as far as the shapes miss that, or all times. */
static void find_sizes(txs_peak_source source, size_t taxon, const double *chances,
                       txs_peak_candidate *candidates, size_t stride)
{
    size_t times = source.curves->design->num_reported;
    double usual = 0;
    for (size_t t = 0, count = 0; t < times; t++) {
        candidates[t * stride] = average_shapes(source, taxon, chances, t);
        double misfit = misfit_of(source, taxon, t, candidates[t * stride].size);
        usual += isnan(misfit) ? 0 : (misfit - usual) / (double)++count;
    }
    for (size_t t = 0; t < times; t++) {
        txs_peak_candidate *shaped = &candidates[t * stride];
        double own = txs_effects_net(source.effects, t, taxon);
        double variance = source.effects->estimates.variances[t * source.curves->num_taxa + taxon];
        double misfit = misfit_of(source, taxon, t, shaped->size);
        double taken = isnan(misfit) || own * shaped->size <= 0
                           ? 0
                           : MIN(1, MIN(TXS_SHAPE_REACH * TXS_SHAPE_REACH / misfit, 1 / usual));
        shaped->size = own + taken * (shaped->size - own);
        shaped->se =
            sqrt((1 - taken) * variance + (taken > 0 ? taken * shaped->se * shaped->se : 0));
    }
}

/* The effect at the time that gives the surest shape most of its height; 0 if none is reported. */
static double listing_sign(txs_peak_source source, size_t taxon)
{
    size_t first = source.curves->design->num_reported;
    const double *p_values = source.best_p + taxon;
    size_t best = 0;
    for (size_t s = 1; s < source.shapes->count; s++) {
        best = p_values[s * source.curves->num_taxa] < p_values[best * source.curves->num_taxa]
                   ? s
                   : best;
    }
    double largest = 0;
    double sign = 0;
    for (size_t t = 0; source.shapes->count > 0 && t < first; t++) {
        double net = txs_effects_net(source.effects, t, taxon);
        double part = weight_at(source, source.shapes->weights, best, t) * net *
                      txs_effects_net(source.effects, first + best, taxon);
        sign = part > largest ? net : sign;
        largest = MAX(part, largest);
    }
    return sign;
}

bool txs_peak_candidates(txs_peak_source source, size_t taxon, const double *weights,
                         txs_peak_candidate *candidates, size_t stride)
{
    const txs_census *census = source.census;
    size_t taxa = source.curves->num_taxa;
    g_autofree double *chances = txs_zeros(source.shapes->count);
    weigh_shapes(source, taxon, weights, chances);
    find_sizes(source, taxon, chances, candidates, stride);
    double sign = listing_sign(source, taxon);
    bool borne_out = false;
    for (size_t t = 0; t < census->sides.count; t++) {
        txs_peak_candidate *own = &candidates[t * stride];
        own->to_log2 = txs_census_to_log2(census, t, taxon);
        own->bounded = isnan(census->carried[taxon]) || source.curves->design->hosts != NULL
                           ? 0
                           : txs_census_bounded(census, t, taxon);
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
