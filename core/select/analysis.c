#include "core/select/analysis.h"

#include "core/base/numeric.h"
#include "core/model/halves.h"
#include "core/model/remainder.h"

#include <string.h>

enum {
    SPLITS_PER_QUICK_TASK = 25
};

static txs_analysis *review_design(const txs_design *design)
{
    txs_analysis *analysis = g_new(txs_analysis, 1);
    *analysis = (txs_analysis){.options = {design->study, &design->options, design->question},
                               .design = txs_design_ref(design),
                               .review = txs_review_of(design)};
    return analysis;
}

static bool is_blocked(const txs_analysis *analysis)
{
    return txs_diagnostics_worst(analysis->review.findings, TXS_BLOCKER) != NULL;
}

static bool fit_outcome(txs_analysis *analysis, txs_control control, GError **error)
{
    analysis->curves = txs_curves_fit(analysis->design, analysis->outcome, control, error);
    if (analysis->curves != NULL) {
        analysis->taxa = txs_safeguards_run(&analysis->review, analysis->curves);
    }
    return analysis->curves != NULL;
}

txs_analysis *txs_analysis_of(const txs_design *design, txs_outcome *outcome, txs_control control,
                              GError **error)
{
    g_autoptr(txs_analysis) analysis = review_design(design);
    analysis->outcome = outcome;
    return is_blocked(analysis) || fit_outcome(analysis, control, error)
               ? g_steal_pointer(&analysis)
               : NULL;
}

txs_analysis *txs_analysis_review(txs_analysis_options options, txs_control control,
                                  GPtrArray *notices, GError **error)
{
    txs_control half = txs_control_part(control, 0.5);
    g_autoptr(txs_design) design =
        txs_design_new(options.study, options.prepare, options.question, half, notices, error);
    if (design == NULL) {
        return NULL;
    }
    g_autoptr(txs_analysis) analysis = review_design(design);
    analysis->options = options;
    if (is_blocked(analysis)) {
        return g_steal_pointer(&analysis);
    }
    analysis->outcome = txs_outcome_of_taxa(
        options.outcome != NULL ? options.outcome : &txs_outcome_abundance,
        txs_design_prepared(design), txs_control_part(control, 0), notices, error);
    return analysis->outcome != NULL && fit_outcome(analysis, half, error)
               ? g_steal_pointer(&analysis)
               : NULL;
}

txs_analysis *txs_analysis_new(txs_analysis_options options, txs_severity refused,
                               txs_control control, GPtrArray *notices, GError **error)
{
    g_autoptr(txs_analysis) analysis = txs_analysis_review(options, control, notices, error);
    if (analysis == NULL ||
        !txs_obey_findings(analysis->review.findings, refused, notices, error)) {
        return NULL;
    }
    bool boosted = options.model != NULL && options.model->learner->adds_to_curves;
    if (boosted) {
        analysis->remainder =
            txs_remainder_panel(analysis->curves, txs_control_part(control, 0), error);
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
    g_clear_pointer(&analysis->outcome, txs_outcome_free);
    txs_review_clear(&analysis->review);
    g_clear_pointer(&analysis->design, txs_design_free);
    txs_splits_clear(&analysis->splits);
    g_free(analysis->taxa);
    g_free(analysis);
}

double *txs_analysis_contrasts(const txs_analysis *analysis, txs_estimability *estimabilities)
{
    const txs_design *design = analysis->design;
    size_t rank = analysis->curves->span.rank;
    double *contrasts = txs_zeros(design->times.count * rank);
    for (size_t t = 0; t < design->times.count; t++) {
        g_autofree double *row = txs_zeros(design->terms.width);
        estimabilities[t] = design->form.estimabilities[TXS_TREATED * design->times.count + t];
        if (estimabilities[t] <= TXS_EXTRAPOLATED) {
            txs_design_add_contrast(design, TXS_TREATED, design->times.at[t], row);
            bool known = txs_curves_express(analysis->curves, row, contrasts + t * rank);
            estimabilities[t] = known ? estimabilities[t] : TXS_UNKNOWN;
            memset(contrasts + t * rank, 0, known ? 0 : rank * sizeof(double));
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
    g_autofree txs_estimability *estimabilities = g_new(txs_estimability, design->times.count);
    g_autofree double *contrasts = txs_analysis_contrasts(analysis, estimabilities);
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
