#include "core/select/agreement.h"

#include "core/base/numeric.h"
#include "core/select/lists.h"
#include "core/select/thresholds.h"

#include <math.h>

static const char *likely_cause(const txs_design *design)
{
    bool complete = txs_design_num_rows(design) == design->num_members * design->num_occasions;
    return design->form.levels == TXS_LEVELS_RANDOM && design->question->randomised
               ? "as the arms were randomised, the model does not take their baselines at face "
                 "value"
           : isfinite(design->form.period) ? "responses linger into later periods"
           : !complete                     ? "different subjects came to different visits"
                                           : "the responses do not have the model's form";
}

void txs_check_agreement(const txs_analysis *analysis, const txs_evidence *evidence,
                         GPtrArray *notices)
{
    /* The plain change of a continuous input is between other levels than those asked. */
    if (analysis->design->dosings[txs_design_first_asked(analysis->design)].continuous) {
        return;
    }
    size_t cells = evidence->num_times * evidence->num_taxa;
    g_autofree double *q_values = txs_evidence_q_values(evidence);
    g_autofree double *effects = txs_zeros(cells);
    g_autofree double *observed = txs_zeros(cells);
    size_t count = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        const txs_effect *own = &evidence->effects[cell];
        effects[count] = own->effect;
        observed[count] = own->observed;
        count += q_values[cell % evidence->num_taxa] <= TXS_CHECKED_RATE &&
                 !isnan(own->p + own->observed);
    }
    /* Not a correlation, which is low wherever the taxa all move alike. */
    double agreement = txs_dot(effects, observed, count) /
                       sqrt(txs_dot(effects, effects, count) * txs_dot(observed, observed, count));
    if (count >= TXS_FEWEST_COLUMNS_TO_POOL && agreement < TXS_LEAST_AGREEMENT) {
        txs_warn(
            notices, "effects_unlike_samples",
            "The effects of the taxa that moved agree poorly with the plain changes in the samples "
            "(%.2f, where 1 is full agreement). The likely cause is that %s. Compare each effect "
            "with its observed change before you report it.",
            agreement, likely_cause(analysis->design));
    }
}

txs_evidence *txs_evidence_on(const txs_design *design, txs_outcome *outcome, txs_control control,
                              GPtrArray *notices, GError **error)
{
    txs_control half = txs_control_part(control, 0.5);
    g_autoptr(txs_analysis) analysis = txs_analysis_of(design, outcome, half, error);
    const txs_diagnostic *obstacle =
        analysis != NULL ? txs_diagnostics_worst(analysis->review.findings, TXS_BLOCKS_SELECTION)
                         : NULL;
    if (obstacle != NULL) {
        txs_warn(notices, "outcome_untested", "%s could not be tested. %s", outcome->kind->label,
                 obstacle->message);
    }
    return analysis != NULL && obstacle == NULL
               ? txs_evidence_new(analysis, NULL, half, NULL, error)
               : NULL;
}

bool txs_check_adjustment(const txs_analysis *analysis, txs_evidence *evidence, txs_control control,
                          GPtrArray *notices, GError **error)
{
    static const char *const none[] = {NULL};
    g_autofree char *columns =
        txs_factor_words(analysis->design, TXS_FACTOR_NUMBER, TXS_FACTOR_BATCH);
    txs_control third = txs_control_part(control, 1.0 / 3);
    g_autoptr(txs_design) design =
        columns != NULL && !analysis->design->form.batch_repeats
            ? txs_design_adjusted_for(analysis->design, none, third, error)
            : NULL;
    txs_outcome *outcome =
        design != NULL ? txs_outcome_of_taxa(analysis->outcome->kind, txs_design_prepared(design),
                                             third, NULL, error)
                       : NULL;
    g_autoptr(txs_evidence) other =
        outcome != NULL ? txs_evidence_on(design, outcome, third, NULL, error) : NULL;
    if (other == NULL) {
        return *error == NULL;
    }
    for (size_t cell = 0;
         other->num_times == evidence->num_times && cell < evidence->num_times * evidence->num_taxa;
         cell++) {
        evidence->candidates[cell].unadjusted = other->effects[cell].effect;
    }
    g_autofree double *with = txs_evidence_q_values(evidence);
    g_autofree double *without = txs_evidence_q_values(other);
    size_t counts[2] = {0};
    size_t disputed = 0;
    for (size_t j = 0; j < evidence->num_taxa; j++) {
        evidence->overall[j].unadjusted_q = without[j];
        counts[0] += with[j] <= TXS_CHECKED_RATE;
        counts[1] += without[j] <= TXS_CHECKED_RATE;
        disputed += MIN(with[j], without[j]) <= TXS_CHECKED_RATE &&
                    !(MAX(with[j], without[j]) <= 2 * TXS_CHECKED_RATE);
    }
    if ((double)disputed <= (1 - TXS_LEAST_AGREEMENT) * (double)MAX(counts[0], counts[1])) {
        return true;
    }
    txs_recommend_no_adjustment(
        txs_warn(notices, "adjustment_matters",
                 "At a false discovery rate of %g, the list has %zu taxa when adjusted for %s, and "
                 "%zu when not. Where "
                 "batches follow time, the study can hardly tell them from the intervention.",
                 TXS_CHECKED_RATE, counts[0], columns, counts[1]));
    return true;
}
