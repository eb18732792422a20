#include "core/select/lists.h"

#include "core/base/numeric.h"
#include "core/select/mirror.h"
#include "core/select/multiplicity.h"
#include "core/select/thresholds.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

typedef struct {
    const txs_evidence *evidence;
    double fdr;
    txs_lists *lists;
} listing;

static void apply_mirror_rule(const listing *work, size_t time)
{
    size_t taxa = work->evidence->num_taxa;
    size_t splits = work->evidence->num_splits;
    const double *mirrors = work->evidence->mirrors + time * splits * taxa;
    g_autofree double *means = txs_zeros(taxa);
    g_autofree double *inclusion = txs_zeros(taxa);
    g_autofree bool *survives = g_new0(bool, taxa);
    for (size_t split = 0; split < splits; split++) {
        txs_add_scaled(means, 1 / (double)splits, mirrors + split * taxa, taxa);
    }
    if (splits > 0) {
        txs_mirror_select(mirrors, splits, taxa, work->fdr, inclusion, survives);
    }
    for (size_t j = 0; j < taxa; j++) {
        bool tested = !isnan(work->evidence->effects[time * taxa + j].p);
        work->lists->listings[time * taxa + j] =
            (txs_listing){false, survives[j], tested ? means[j] : NAN, inclusion[j]};
    }
}

static bool list_time(void *data, size_t time, GError **error G_GNUC_UNUSED)
{
    const listing *work = data;
    size_t taxa = work->evidence->num_taxa;
    apply_mirror_rule(work, time);
    g_autofree double *p_values = txs_zeros(taxa);
    g_autofree size_t *listed = g_new(size_t, taxa);
    size_t count = 0;
    for (size_t j = 0; j < taxa; j++) {
        if (work->lists->taxa[j].direction != 0) {
            listed[count] = j;
            double p = work->evidence->effects[time * taxa + j].p;
            p_values[count++] = isnan(p) ? p : MAX(p, TXS_OVERALL_SAY * work->lists->taxa[j].q);
        }
    }
    g_autofree double *q_values = txs_zeros(count);
    txs_q_values(p_values, count, q_values);
    for (size_t k = 0; k < count; k++) {
        work->lists->listings[time * taxa + listed[k]].selected =
            q_values[k] <= TXS_RATE_SHARE_PER_TIME * work->fdr;
    }
    return true;
}

/* A taxon has recovered from the first time at which it is shown to be back and does not leave
 * again. */
static void time_response(const txs_evidence *evidence, txs_lists *lists, size_t taxon)
{
    txs_headline *verdict = &lists->taxa[taxon];
    const txs_effect *peak = txs_evidence_peak(evidence, taxon);
    double back = TXS_RECOVERED_SHARE * fabs(peak->effect - peak->reference);
    verdict->peak = (long)evidence->overall[taxon].peak;
    bool shown = lists->listings[(size_t)verdict->peak * evidence->num_taxa + taxon].selected;
    for (long t = 0; t < (long)evidence->num_times; t++) {
        const txs_effect *own = &evidence->effects[(size_t)t * evidence->num_taxa + taxon];
        bool selected = lists->listings[(size_t)t * evidence->num_taxa + taxon].selected;
        double size = fabs(own->effect - own->reference);
        long *first = own->effect * verdict->direction > 0 ? &verdict->onset : &verdict->opposite;
        *first = selected && *first == TXS_NO_TIME ? t : *first;
        if (selected && size >= back) {
            verdict->recovery = TXS_NO_TIME;
        } else if (shown && t > verdict->peak && verdict->recovery == TXS_NO_TIME &&
                   !isnan(own->p) && size + TXS_RECOVERY_ERRORS * own->se < back) {
            verdict->recovery = t;
        }
    }
}

bool txs_lists_init(txs_lists *lists, const txs_evidence *evidence, double fdr, txs_control control,
                    GError **error)
{
    size_t taxa = evidence->num_taxa;
    *lists =
        (txs_lists){0, g_new(txs_headline, taxa), g_new(txs_listing, (evidence->num_times * taxa))};
    g_autofree double *p_values = txs_zeros(taxa);
    g_autofree double *q_values = txs_zeros(taxa);
    for (size_t j = 0; j < taxa; j++) {
        p_values[j] = evidence->overall[j].p;
    }
    txs_q_values(p_values, taxa, q_values);
    for (size_t j = 0; j < taxa; j++) {
        int direction = !(q_values[j] <= fdr)                        ? 0
                        : txs_evidence_peak(evidence, j)->effect > 0 ? 1
                                                                     : -1;
        lists->taxa[j] = (txs_headline){q_values[j], direction,   TXS_NO_TIME,
                                        TXS_NO_TIME, TXS_NO_TIME, TXS_NO_TIME};
        lists->num_selected += direction != 0;
    }
    listing work = {evidence, fdr, lists};
    if (!txs_parallel_for(control, evidence->num_times, list_time, &work, error)) {
        return false;
    }
    for (size_t j = 0; j < taxa; j++) {
        if (lists->taxa[j].direction != 0) {
            time_response(evidence, lists, j);
        }
    }
    return true;
}

void txs_lists_clear(txs_lists *lists)
{
    g_clear_pointer(&lists->taxa, g_free);
    g_clear_pointer(&lists->listings, g_free);
}

double txs_margin_factor(const txs_evidence *evidence, size_t time, double confidence)
{
    return gsl_cdf_tdist_Qinv((1 - confidence) / 2, evidence->times[time].freedom);
}

double txs_log2_factor(const txs_evidence *evidence, size_t taxon)
{
    bool comes_or_goes = evidence->overall[taxon].least_prevalence < TXS_PRESENT_SHARE;
    return evidence->logarithmic && !comes_or_goes ? 1 / G_LN2 : NAN;
}
