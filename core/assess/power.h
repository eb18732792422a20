/* One repeat of a planned trial: a simulated study, a selection, and what that found. */
#pragma once

#include "core/model/learner.h"
#include "core/simulate/simulate.h"

typedef struct {
    const txs_model_options *model;
    size_t horizon;
    size_t splits;
    double fdr;
} txs_planned_analysis;

typedef struct {
    double power; /* the share of the responders that were selected, in the right direction */
    double false_share;
    double selected;
} txs_yield;

bool txs_power_repeat(const txs_world *world, txs_planned_analysis planned, txs_control control,
                      txs_yield *found, GError **error);
