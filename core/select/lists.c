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

/* Storey's estimate of the share of the listed taxa that show nothing at a time. */
static double idle_share(const double *p_values, size_t count)
{
    double idle = 1;
    for (size_t k = 0; k < count; k++) {
        idle += p_values[k] >= TXS_NO_EVIDENCE;
    }
    return idle / ((1 - TXS_NO_EVIDENCE) * (double)MAX(count, 1));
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
        if (work->lists->taxa[j].q <= work->fdr) {
            listed[count] = j;
            double p = work->evidence->effects[time * taxa + j].p;
            p_values[count++] = isnan(p) ? p : MAX(p, TXS_OVERALL_SAY * work->lists->taxa[j].q);
        }
    }
    g_autofree double *q_values = txs_zeros(count);
    txs_q_values(p_values, count, q_values);
    double share =
        CLAMP(TXS_RATE_SHARE_PER_TIME / idle_share(p_values, count), TXS_RATE_SHARE_PER_TIME, 1);
    for (size_t k = 0; k < count; k++) {
        work->lists->listings[time * taxa + listed[k]].selected =
            q_values[k] <= share * work->fdr && p_values[k] < TXS_NO_EVIDENCE;
    }
    return true;
}

static size_t find_peak(const txs_evidence *evidence, const txs_lists *lists, size_t taxon)
{
    size_t peak = 0;
    for (size_t t = 1; t < evidence->num_times; t++) {
        const txs_peak_candidate *own = txs_evidence_candidate(evidence, t, taxon);
        const txs_peak_candidate *best = txs_evidence_candidate(evidence, peak, taxon);
        int selected = lists->listings[t * evidence->num_taxa + taxon].selected -
                       lists->listings[peak * evidence->num_taxa + taxon].selected;
        bool better = selected != 0 ? selected > 0
                      : own->priority != best->priority
                          ? own->priority > best->priority
                          : fabs(own->size) > fabs(best->size) + TXS_ROUNDED_ZERO;
        peak = better ? t : peak;
    }
    return peak;
}

/* A taxon has recovered from the first time at which it is shown to be back, if it is not selected
 * in its direction again, nor far off in the other. One that fell and is still absent has not. */
static void time_response(const txs_evidence *evidence, txs_lists *lists, size_t taxon)
{
    txs_headline *headline = &lists->taxa[taxon];
    double peak = txs_evidence_candidate(evidence, headline->peak, taxon)->size;
    double back = TXS_RECOVERED_SHARE * fabs(peak);
    headline->direction = peak > 0 ? 1 : -1;
    bool shown = lists->listings[headline->peak * evidence->num_taxa + taxon].selected;
    for (size_t t = 0; t < evidence->num_times; t++) {
        const txs_effect *own = txs_evidence_effect(evidence, t, taxon);
        bool selected = lists->listings[t * evidence->num_taxa + taxon].selected;
        double net = own->effect - own->reference;
        bool agrees = net * peak > 0;
        bool gone =
            peak < 0 && txs_evidence_candidate(evidence, t, taxon)->occurrence.prevalences[0] == 0;
        long *first = agrees ? &headline->onset : &headline->opposite;
        *first = selected && *first == TXS_NO_TIME ? (long)t : *first;
        if (selected && (agrees || fabs(net) >= back)) {
            headline->recovery = TXS_NO_TIME;
        } else if (shown && t > headline->peak && headline->recovery == TXS_NO_TIME && !gone &&
                   !isnan(own->p) && fabs(net) + TXS_RECOVERY_ERRORS * own->se < back) {
            headline->recovery = (long)t;
        }
    }
}

double *txs_listing_p_values(const txs_evidence *evidence)
{
    double *p_values = txs_zeros(evidence->num_taxa);
    for (size_t j = 0; j < evidence->num_taxa; j++) {
        p_values[j] = evidence->overall[j].p;
    }
    txs_clades_focus(evidence->clades, p_values);
    return p_values;
}

double *txs_evidence_q_values(const txs_evidence *evidence)
{
    g_autofree double *p_values = txs_listing_p_values(evidence);
    double *q_values = txs_zeros(evidence->num_taxa);
    txs_q_values(p_values, evidence->num_taxa, q_values);
    for (size_t j = 0; evidence->least_q != NULL && j < evidence->num_taxa; j++) {
        q_values[j] = MAX(q_values[j], evidence->least_q[j]);
    }
    return q_values;
}

bool txs_lists_init(txs_lists *lists, const txs_evidence *evidence, double fdr, txs_control control,
                    GError **error)
{
    size_t taxa = evidence->num_taxa;
    *lists =
        (txs_lists){0, g_new(txs_headline, taxa), g_new(txs_listing, (evidence->num_times * taxa))};
    g_autofree double *q_values = txs_evidence_q_values(evidence);
    for (size_t j = 0; j < taxa; j++) {
        lists->taxa[j] = (txs_headline){q_values[j], 0, 0, TXS_NO_TIME, TXS_NO_TIME, TXS_NO_TIME};
        lists->num_selected += q_values[j] <= fdr;
    }
    listing work = {evidence, fdr, lists};
    if (!txs_parallel_for(control, evidence->num_times, list_time, &work, error)) {
        return false;
    }
    for (size_t j = 0; j < taxa; j++) {
        lists->taxa[j].peak = find_peak(evidence, lists, j);
        if (q_values[j] <= fdr) {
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
    return gsl_cdf_tdist_Qinv((1 - confidence) / 2, evidence->times[time].df);
}

long txs_last_tested_time(const txs_evidence *evidence)
{
    long last = (long)evidence->num_times - 1;
    while (last != TXS_NO_TIME && isnan(txs_evidence_effect(evidence, (size_t)last, 0)->p)) {
        last--;
    }
    return last;
}
