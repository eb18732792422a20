#include "core/select/analysis.h"

#include "core/base/numeric.h"
#include "core/model/halves.h"
#include "core/model/remainder.h"
#include "core/select/nested.h"
#include "core/select/safeguards.h"

#include <string.h>

enum {
    SPLITS_PER_QUICK_TASK = 25
};

/* Leaves the curves out if a finding blocks all effects. */
static bool fit_curves(txs_analysis *analysis, txs_control control, GError **error)
{
    txs_design *design = analysis->design;
    if (design == NULL || txs_diagnostics_worst(design->findings, TXS_BLOCKER) != NULL) {
        return design != NULL;
    }
    g_autofree double *matrix = txs_design_matrix(design, 0);
    txs_control third = txs_control_part(control, 1.0 / 3);
    txs_control silent = txs_control_part(control, 0);
    txs_noise noise;
    txs_own_curves needed = analysis->question.own_curves;
    if (!txs_noise_learn(&noise, design, matrix, third, error) ||
        !txs_find_own_curves(design, noise, silent, &needed, error)) {
        return false;
    }
    g_clear_pointer(&matrix, g_free);
    if (memcmp(&needed, &analysis->question.own_curves, sizeof needed) != 0) {
        /* The first design has given the notices on the preparation. */
        txs_design_free(design);
        analysis->question.own_curves = needed;
        analysis->design = txs_design_new(analysis->options.study, analysis->options.prepare,
                                          &analysis->question, silent, NULL, error);
        return fit_curves(analysis, txs_control_part(control, 2.0 / 3), error);
    }
    if (!txs_trim_host_drift(design, noise, silent, error)) {
        return false;
    }
    matrix = txs_design_matrix(design, 0);
    analysis->curves = txs_curves_fit(design, noise, matrix, design->terms.width, third, error);
    analysis->causal = g_new0(bool, design->panel->num_taxa);
    return analysis->curves != NULL &&
           txs_safeguards_apply(design, analysis->curves, third, analysis->causal, error);
}

txs_analysis *txs_analysis_review(txs_analysis_options options, txs_control control,
                                  GPtrArray *notices, GError **error)
{
    txs_control half = txs_control_part(control, 0.5);
    g_autoptr(txs_analysis) analysis = g_new0(txs_analysis, 1);
    analysis->options = options;
    analysis->question = *options.question;
    analysis->design =
        txs_design_new(options.study, options.prepare, &analysis->question, half, notices, error);
    return fit_curves(analysis, half, error) ? g_steal_pointer(&analysis) : NULL;
}

txs_analysis *txs_analysis_new(txs_analysis_options options, txs_severity refused,
                               txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_analysis) analysis = txs_analysis_review(options, control, notices, error);
    if (analysis == NULL ||
        !txs_obey_findings(analysis->design->findings, refused, notices, error)) {
        return NULL;
    }
    bool boosted = options.model != NULL && options.model->learner->adds_to_curves;
    if (boosted) {
        analysis->remainder = txs_remainder_panel(analysis->curves, options.prepare,
                                                  txs_control_part(control, 0), error);
    }
    /* A boosted learner's findings rest on the splits, so there the seed has no say in them. */
    analysis->splits =
        txs_splits_of(analysis->design, boosted || options.mirrors ? options.splits : 0,
                      boosted ? 1 : options.seed);
    return *error == NULL ? g_steal_pointer(&analysis) : NULL;
}

void txs_analysis_free(txs_analysis *analysis)
{
    g_clear_pointer(&analysis->curves, txs_curves_free);
    g_clear_pointer(&analysis->remainder, txs_panel_free);
    g_clear_pointer(&analysis->design, txs_design_free);
    txs_splits_clear(&analysis->splits);
    g_free(analysis->causal);
    g_free(analysis);
}

double *txs_analysis_contrasts(const txs_analysis *analysis)
{
    const txs_design *design = analysis->design;
    const txs_span *span = &analysis->curves->span;
    double *contrasts = txs_zeros(design->times.count * span->rank);
    for (size_t t = 0; t < design->times.count; t++) {
        g_autofree double *row = txs_zeros(span->width);
        if (design->standings[TXS_TREATED * design->times.count + t] <= TXS_EXTRAPOLATED) {
            txs_design_add_contrast(design, TXS_TREATED, design->usual_host, design->times.at[t],
                                    row);
            txs_span_express(span, row, contrasts + t * span->rank);
        }
    }
    return contrasts;
}

static size_t splits_per_task(const txs_analysis *analysis)
{
    return analysis->remainder != NULL ? 1 : SPLITS_PER_QUICK_TASK;
}

static size_t splits_in(const txs_analysis *analysis, size_t task)
{
    return MIN(splits_per_task(analysis),
               analysis->splits.count - task * splits_per_task(analysis));
}

/* A task's output holds its halves' effects, and then their remainders. These are one half's sizes.
 */
static size_t effects_size(const txs_analysis *analysis)
{
    return analysis->options.mirrors ? analysis->design->num_reported * analysis->curves->num_taxa
                                     : 0;
}

static size_t remainder_size(const txs_analysis *analysis)
{
    const txs_design *design = analysis->design;
    return analysis->remainder != NULL
               ? design->num_scenarios * design->times.count * design->panel->num_taxa
               : 0;
}

static size_t output_size(const txs_analysis *analysis, size_t task)
{
    return 2 * splits_in(analysis, task) * (effects_size(analysis) + remainder_size(analysis));
}

size_t txs_analysis_num_tasks(const txs_analysis *analysis)
{
    return (analysis->splits.count + splits_per_task(analysis) - 1) / splits_per_task(analysis);
}

static bool fit_halves(const txs_analysis *analysis, const bool *first_halves, size_t splits,
                       txs_control control, double *effects, GError **error)
{
    const txs_design *design = analysis->design;
    size_t rank = analysis->curves->span.rank;
    g_autofree double *contrasts = txs_analysis_contrasts(analysis);
    for (size_t k = 0; k < design->num_reported; k++) {
        memmove(contrasts + k * rank, contrasts + design->reported[k] * rank,
                rank * sizeof(double));
    }
    return txs_curves_in_halves(analysis->curves, first_halves, splits, contrasts,
                                design->num_reported, control, effects, error);
}

typedef struct {
    const txs_analysis *analysis;
    const bool *first_half;
    txs_control control;
    double *additions;
} boosting;

static bool boost_half(void *data, size_t half, GError **error)
{
    const boosting *work = data;
    const txs_analysis *analysis = work->analysis;
    return txs_remainder_learn(analysis->design, analysis->remainder, analysis->options.model,
                               work->first_half, half == 0, work->control,
                               work->additions + half * remainder_size(analysis), error);
}

GBytes *txs_analysis_run_task(const txs_analysis *analysis, size_t task, txs_control control,
                              GError **error)
{
    size_t splits = splits_in(analysis, task);
    const bool *first_halves = analysis->splits.first_halves +
                               task * splits_per_task(analysis) * analysis->design->units.count;
    g_autofree double *values = txs_zeros(output_size(analysis, task));
    txs_control silent = txs_control_part(control, 0);
    boosting work = {analysis, first_halves, txs_control_part(control, 0.5),
                     values + 2 * splits * effects_size(analysis)};
    bool boosted = analysis->remainder != NULL;
    if ((analysis->options.mirrors &&
         !fit_halves(analysis, first_halves, splits, boosted ? silent : control, values, error)) ||
        (boosted && !txs_parallel_for(silent, 2, boost_half, &work, error))) {
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&values), output_size(analysis, task) * sizeof(double));
}

GPtrArray *txs_analysis_run_tasks(const txs_analysis *analysis, txs_control control, GError **error)
{
    size_t count = txs_analysis_num_tasks(analysis);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t task = 0; task < count && *error == NULL; task++) {
        g_ptr_array_add(outputs,
                        txs_analysis_run_task(analysis, task,
                                              txs_control_part(control, 1 / (double)count), error));
    }
    return *error == NULL ? g_steal_pointer(&outputs) : NULL;
}

bool txs_analysis_check_outputs(const txs_analysis *analysis, GBytes *const *outputs,
                                GError **error)
{
    for (size_t task = 0; task < txs_analysis_num_tasks(analysis); task++) {
        if (g_bytes_get_size(outputs[task]) != output_size(analysis, task) * sizeof(double)) {
            return txs_fail(error, TXS_ERROR_CORRUPT, "A task's output has the wrong size.");
        }
    }
    return true;
}

const double *txs_half_effects(const txs_analysis *analysis, GBytes *const *outputs, size_t half)
{
    size_t halves = 2 * splits_per_task(analysis);
    return (const double *)g_bytes_get_data(outputs[half / halves], NULL) +
           half % halves * effects_size(analysis);
}

void txs_half_add_remainder(const txs_analysis *analysis, GBytes *const *outputs, size_t half,
                            size_t scenario, size_t time, double weight, double *values)
{
    size_t taxa = analysis->curves->num_taxa;
    if (analysis->remainder != NULL && weight != 0) {
        const double *own = (const double *)g_bytes_get_data(outputs[half / 2], NULL) +
                            2 * effects_size(analysis) + half % 2 * remainder_size(analysis);
        txs_add_scaled(values, weight,
                       own + (scenario * analysis->design->times.count + time) * taxa, taxa);
    }
}

void txs_estimates_add_remainder(txs_estimates *estimates, size_t row, const txs_analysis *analysis,
                                 GBytes *const *outputs, const double *weights)
{
    size_t taxa = estimates->num_taxa;
    size_t times = analysis->design->times.count;
    double splits = (double)analysis->splits.count;
    for (size_t split = 0; analysis->remainder != NULL && split < analysis->splits.count; split++) {
        g_autofree double *halves = txs_zeros(2 * taxa);
        for (size_t k = 0; k < 2 * analysis->design->num_scenarios * times; k++) {
            txs_half_add_remainder(analysis, outputs, 2 * split + k % 2, k / 2 / times,
                                   k / 2 % times, weights[k / 2], halves + k % 2 * taxa);
        }
        for (size_t j = 0; j < taxa; j++) {
            double gap = halves[j] - halves[taxa + j];
            estimates->effects[row * taxa + j] += (halves[j] + halves[taxa + j]) / (2 * splits);
            estimates->variances[row * taxa + j] += gap * gap / (4 * splits);
        }
    }
}
