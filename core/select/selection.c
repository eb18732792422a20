#include "core/select/selection.h"

#include "core/base/numeric.h"
#include "core/select/mirror.h"
#include "core/select/moderation.h"
#include "core/select/shift.h"
#include "core/select/splits.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

/* A first discovery rests on the far tail of t, where the approximation is weakest, so it must
 * clear two thirds of the usual bar. Longer lists hardly notice. */
static const double caution = 0.5;
static const double recovered_share = 0.25;
/* Of all taxa, selected in one direction. With the misses, about 40% then move that way. */
static const double unclear_share = 0.35;
static const double rival_share = 0.25;
static const double rival_p = 0.05;

typedef struct {
    const txs_halves *halves;
    double fdr;
    txs_selection *selection;
} selecting;

/* Writes each taxon's mean effect and standard error from one lag's [split][half][taxon]. */
static void summarise(const txs_halves *halves, const double *values, double *means, double *errors)
{
    size_t taxa = halves->num_taxa;
    double splits = (double)halves->num_splits;
    memset(means, 0, taxa * sizeof *means);
    memset(errors, 0, taxa * sizeof *errors);
    for (size_t split = 0; split < halves->num_splits; split++) {
        const double *first = values + 2 * split * taxa;
        const double *second = first + taxa;
        for (size_t j = 0; j < taxa; j++) {
            means[j] += (second[j] + halves->first_share * (first[j] - second[j])) / splits;
            errors[j] += (first[j] - second[j]) * (first[j] - second[j]) / splits;
        }
    }
    for (size_t j = 0; j < taxa; j++) {
        errors[j] = txs_split_standard_error(halves->first_share, errors[j]);
    }
}

/* Subtracts the shift from each half in place, and returns its mean. The taxa that make up the
 * mode are found once, from all the data; each half then has its own weighted mean of them. */
static double remove_shift(const txs_halves *halves, double *values, double *means, double *errors)
{
    size_t taxa = halves->num_taxa;
    g_autofree double *weights = g_new(double, taxa);
    g_autofree double *effects = g_memdup2(means, taxa * sizeof(double));
    double shift = 0;
    /* The second round has errors that are free of the noise common to all taxa. */
    for (int round = 0; round < 2; round++) {
        shift = txs_shift_mode(effects, errors, halves->slopes, taxa, weights);
        for (size_t half = 0; half < 2 * halves->num_splits; half++) {
            double *row = values + half * taxa;
            double own = 0;
            for (size_t j = 0; j < taxa; j++) {
                own += weights[j] * row[j];
            }
            for (size_t j = 0; j < taxa; j++) {
                row[j] -= own * halves->slopes[j];
            }
        }
        summarise(halves, values, means, errors);
    }
    return shift;
}

static void apply_mirror_rule(const selecting *work, size_t lag, const double *values)
{
    size_t taxa = work->halves->num_taxa;
    size_t splits = work->halves->num_splits;
    txs_effect *effects = work->selection->effects + lag * taxa;
    double *mirrors = work->selection->mirrors + lag * splits * taxa;
    for (size_t split = 0; split < splits; split++) {
        const double *first = values + 2 * split * taxa;
        for (size_t j = 0; j < taxa; j++) {
            mirrors[split * taxa + j] = txs_mirror_statistic(first[j], first[taxa + j]);
            effects[j].mirror += mirrors[split * taxa + j] / (double)splits;
        }
    }
    g_autofree double *inclusion = g_new(double, taxa);
    g_autofree bool *survives = g_new(bool, taxa);
    txs_mirror_select(mirrors, splits, taxa, work->fdr, inclusion, survives);
    for (size_t j = 0; j < taxa; j++) {
        effects[j].inclusion = inclusion[j];
        effects[j].mirror_selected = survives[j];
    }
}

static bool select_at_lag(void *data, size_t lag, GError **error G_GNUC_UNUSED)
{
    const selecting *work = data;
    const txs_halves *halves = work->halves;
    size_t taxa = halves->num_taxa;
    txs_effect *effects = work->selection->effects + lag * taxa;
    g_autofree double *values = g_new(double, (2 * halves->num_splits * taxa));
    g_autofree double *means = g_new(double, taxa);
    g_autofree double *errors = g_new(double, taxa);
    for (size_t half = 0; half < 2 * halves->num_splits; half++) {
        memcpy(values + half * taxa, halves->effects + (half * halves->horizon + lag) * taxa,
               taxa * sizeof(double));
    }
    summarise(halves, values, means, errors);
    for (size_t j = 0; j < taxa; j++) {
        effects[j].effect = means[j];
    }
    if (halves->slopes != NULL) {
        work->selection->shift[lag] = remove_shift(halves, values, means, errors);
    }
    apply_mirror_rule(work, lag, values);

    double freedom = txs_moderate_errors(errors, taxa, halves->degrees_of_freedom);

    double quantile = gsl_cdf_tdist_Pinv(0.95, freedom);
    g_autofree double *p_values = g_new(double, taxa);
    for (size_t j = 0; j < taxa; j++) {
        errors[j] *= txs_drift_inflation(halves->drift, lag);
        effects[j].reference = effects[j].effect - means[j];
        effects[j].se = errors[j];
        effects[j].margin = quantile * errors[j];
        p_values[j] = errors[j] > 0 ? 2 * gsl_cdf_tdist_Q(fabs(means[j]) / errors[j], freedom) : 1;
        effects[j].p = p_values[j];
    }
    double largest_p = txs_benjamini_hochberg(p_values, taxa, work->fdr, caution);
    for (size_t j = 0; j < taxa; j++) {
        effects[j].selected = effects[j].mirror_selected && effects[j].p <= largest_p;
    }
    return true;
}

static double departure(const txs_selection *selection, size_t lag, size_t taxon)
{
    const txs_effect *effect = &selection->effects[lag * selection->num_taxa + taxon];
    return effect->effect - effect->reference;
}

static void time_response(txs_selection *selection, size_t taxon, size_t agree_from)
{
    txs_verdict *verdict = &selection->taxa[taxon];
    double peak = fabs(departure(selection, verdict->largest, taxon));
    verdict->peak = (long)verdict->largest;
    for (size_t lag = selection->horizon; lag-- > agree_from;) {
        if (selection->effects[lag * selection->num_taxa + taxon].selected ||
            fabs(departure(selection, lag, taxon)) >= recovered_share * peak) {
            break;
        }
        verdict->recovery = (long)lag;
    }
}

static void judge_taxa(const selecting *work)
{
    txs_selection *selection = work->selection;
    size_t taxa = selection->num_taxa;
    g_autofree double *by_lag = g_new(double, selection->horizon);
    g_autofree double *combined = g_new(double, taxa);
    for (size_t j = 0; j < taxa; j++) {
        txs_verdict *verdict = &selection->taxa[j];
        *verdict = (txs_verdict){.onset = TXS_NO_LAG, .peak = TXS_NO_LAG, .recovery = TXS_NO_LAG};
        for (size_t lag = 0; lag < selection->horizon; lag++) {
            const txs_effect *effect = &selection->effects[lag * taxa + j];
            by_lag[lag] = effect->p;
            if (effect->selected && verdict->onset == TXS_NO_LAG) {
                verdict->onset = (long)lag;
            }
            if (fabs(departure(selection, lag, j)) >
                fabs(departure(selection, verdict->largest, j))) {
                verdict->largest = lag;
            }
        }
        combined[j] = verdict->p = txs_simes(by_lag, selection->horizon);
    }
    double largest_p = txs_benjamini_hochberg(combined, taxa, work->fdr, caution);
    size_t risen = 0;
    for (size_t j = 0; j < taxa; j++) {
        txs_verdict *verdict = &selection->taxa[j];
        verdict->selected = verdict->onset != TXS_NO_LAG && verdict->p <= largest_p;
        if (verdict->selected) {
            time_response(selection, j, work->halves->agree_from);
            selection->num_selected++;
            risen += departure(selection, verdict->largest, j) > 0;
        } else {
            verdict->onset = TXS_NO_LAG;
        }
    }
    size_t one_way = MAX(risen, selection->num_selected - risen);
    selection->majority_unclear = (double)one_way > unclear_share * (double)taxa;
}

/* Whether, at some lag, many taxa stand out from the shift only by having stayed where they were.
 * Then the mode may just as well be the responders, and these the unmoved ones. */
static bool shift_has_a_rival(const txs_selection *selection)
{
    for (size_t lag = 0; lag < selection->horizon; lag++) {
        size_t rivals = 0;
        for (size_t j = 0; j < selection->num_taxa; j++) {
            const txs_effect *effect = &selection->effects[lag * selection->num_taxa + j];
            rivals += effect->p < rival_p &&
                      2 * fabs(effect->effect) < fabs(departure(selection, lag, j));
        }
        if ((double)rivals >= rival_share * (double)selection->num_taxa) {
            return true;
        }
    }
    return false;
}

txs_selection *txs_selection_new(const txs_halves *halves, double fdr, txs_control control,
                                 GError **error)
{
    size_t cells = halves->horizon * halves->num_taxa;
    g_autoptr(txs_selection) selection = g_new(txs_selection, 1);
    *selection = (txs_selection){.num_splits = halves->num_splits,
                                 .horizon = halves->horizon,
                                 .num_taxa = halves->num_taxa,
                                 .effects = g_new0(txs_effect, cells),
                                 .taxa = g_new0(txs_verdict, halves->num_taxa),
                                 .shift = g_new0(double, halves->horizon),
                                 .mirrors = g_new(double, (halves->num_splits * cells))};
    selecting work = {halves, fdr, selection};
    if (!txs_parallel_for(control, halves->horizon, select_at_lag, &work, error)) {
        return NULL;
    }
    if (shift_has_a_rival(selection)) {
        txs_halves unshifted = *halves;
        unshifted.slopes = NULL;
        txs_selection *plain =
            txs_selection_new(&unshifted, fdr, txs_control_part(control, 0), error);
        if (plain != NULL) {
            plain->majority_unclear = true;
        }
        return plain;
    }
    judge_taxa(&work);
    return g_steal_pointer(&selection);
}

void txs_selection_free(txs_selection *selection)
{
    g_free(selection->effects);
    g_free(selection->taxa);
    g_free(selection->shift);
    g_free(selection->mirrors);
    g_free(selection);
}
