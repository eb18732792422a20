/* A study fitted for a question. Selections, counterfactuals and the design check all start here.
 *
 * The curves are fitted at once. What takes splits of the units comes in tasks: the effects in each
 * half, for the mirror statistics, and what a boosted learner adds. */
#pragma once

#include "core/design/guards.h"
#include "core/design/splits.h"
#include "core/model/estimates.h"
#include "core/model/learner.h"
#include "core/select/safeguards.h"

/* Pointers are borrowed, and must outlive the analysis. */
typedef struct {
    const txs_study *study;
    const txs_prepare_options *prepare;
    const txs_question *question;
    const txs_model_options *model; /* or NULL for the curves alone */
    size_t splits;
    bool mirrors;
    uint64_t seed;
    const txs_outcome_kind *outcome; /* with a column per taxon; NULL for the abundances */
} txs_analysis_options;

typedef struct {
    txs_analysis_options options;
    txs_design *design;
    txs_review review;
    txs_outcome *outcome; /* NULL if a finding blocks all effects, like the curves */
    txs_curves *curves;
    txs_taxon_review *taxa; /* [taxon] */
    txs_panel *remainder;   /* for a boosted learner, or NULL */
    txs_splits splits;
} txs_analysis;

/* Leaves the review's findings to the caller. `notices` may be NULL. */
txs_analysis *txs_analysis_review(txs_analysis_options options, txs_control control,
                                  GPtrArray *notices, GError **error);

/* The same for a design that is there, with the curves alone. It takes over the outcome. */
txs_analysis *txs_analysis_of(const txs_design *design, txs_outcome *outcome, txs_control control,
                              GError **error);

/* Obeys them: fails on those from `refused` up, and adds the warnings to the notices. */
txs_analysis *txs_analysis_new(txs_analysis_options options, txs_severity refused,
                               txs_control control, GPtrArray *notices, GError **error);
void txs_analysis_free(txs_analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_analysis, txs_analysis_free)

/* A selection's contrasts at the design's times, in a new [time][axis]; zero where there is none.
 * Writes their estimability, which an outcome with missing values may lower. */
double *txs_analysis_contrasts(const txs_analysis *analysis, txs_estimability *estimabilities);

size_t txs_analysis_num_tasks(const txs_analysis *analysis);
GBytes *txs_analysis_run_task(const txs_analysis *analysis, size_t task, txs_control control,
                              GError **error);

/* The outputs of all tasks, in a new list of GBytes *. */
GPtrArray *txs_analysis_run_tasks(const txs_analysis *analysis, txs_control control,
                                  GError **error);

/* Fails unless the outputs have the sizes that the two calls below rely on. */
bool txs_analysis_check_outputs(const txs_analysis *analysis, GBytes *const *outputs,
                                GError **error);

/* One half's effects of the curves, [reported time][taxon], borrowed. It takes `mirrors`. */
const double *txs_half_effects(const txs_analysis *analysis, GBytes *const *outputs, size_t half);

/* Adds `weight` times what a boosted learner adds to a scenario in one half, to values[taxon]. */
void txs_half_add_remainder(const txs_analysis *analysis, GBytes *const *outputs, size_t half,
                            size_t scenario, size_t time, double weight, double *values);

/* Adds the halves' mean remainder to a row of estimates, and their variance to its own. `weights`
 * is [scenario][time]. Does nothing for the curves alone. */
void txs_estimates_add_remainder(txs_estimates *estimates, size_t row, const txs_analysis *analysis,
                                 GBytes *const *outputs, const double *weights);
