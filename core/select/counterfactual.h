/* Trajectories of chosen subjects under each scenario of an experiment. The model of all training
 * subjects gives the values, and the models of the halves their uncertainty. */
#pragma once

#include "core/model/forecast.h"
#include "core/select/experiment.h"
#include "core/select/selection.h"

/* Pointers are borrowed. */
typedef struct {
    const txs_experiment *experiment;
    const txs_panel *panel;
    const txs_path *paths; /* one per series of the panel */
} txs_counterfactual;

size_t txs_counterfactual_num_tasks(const txs_counterfactual *counterfactual);
GBytes *txs_counterfactual_run_task(const txs_counterfactual *counterfactual, size_t index,
                                    txs_control control, GError **error);

typedef struct {
    txs_counterfactual counterfactual;
    double *values;  /* [subject][scenario][lag][taxon] */
    double *halves;  /* [split][half][scenario][lag][taxon]: means over the subjects */
    double quantile; /* of t, for 90% bounds; NaN without splits */
} txs_trajectories;

txs_trajectories *txs_trajectories_join(const txs_counterfactual *counterfactual,
                                        GBytes *const *task_outputs, GError **error);
void txs_trajectories_free(txs_trajectories *trajectories);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_trajectories, txs_trajectories_free)

/* Quartiles are across subjects; the bounds are for the mean. */
typedef struct {
    double mean;
    double median;
    double q25;
    double q75;
    double lower;
    double upper;
} txs_summary;

#define TXS_NO_SCENARIO SIZE_MAX

/* One scenario's values, less those of `against` unless that is TXS_NO_SCENARIO. */
txs_summary txs_trajectories_summarise(const txs_trajectories *trajectories, size_t scenario,
                                       size_t against, size_t lag, size_t taxon);

/* The halves' differences between two scenarios, as for a selection. There must be splits. */
txs_halves *txs_trajectories_halves(const txs_trajectories *trajectories, size_t scenario,
                                    size_t against);
