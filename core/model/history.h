/* All that a model may know of a subject when it predicts one step.
 *
 * Training and forecasting both get their features from here, so they cannot disagree on which
 * step a value belongs to. A history never reads a sample at or after the step it predicts. */
#pragma once

#include "core/study/panel.h"

typedef struct {
    size_t abundance;    /* P: y[t-1] to y[t-P] */
    size_t intervention; /* Q: w[t] to w[t-Q+1] */
} txs_lags;

/* The taxa `first` to `first + count - 1` of a panel. */
typedef struct {
    size_t first;
    size_t count;
} txs_taxon_range;

typedef struct {
    const txs_panel *panel; /* borrowed */
    const txs_series *series;
    txs_lags lags;
    txs_taxon_range taxa;

    long step;          /* t, the step to predict */
    double *abundance;  /* [p][taxon]: y[t-1-p] */
    double *exposure;   /* [q][intervention]: w[t-q] */
    double *covariates; /* [column]; a scenario may overwrite them */
    size_t num_past;    /* the visits and forecast steps before t */
    double *baseline;   /* [taxon]: the mean abundance over those */
    double *recent;     /* [taxon]: the same, but each new value weighs at least 30% */
    double
        *past_exposure; /* [intervention]: the mean of w over those steps; it follows `exposure` */
    size_t visits_seen;
} txs_history;

txs_history *txs_history_new(const txs_panel *panel, txs_lags lags);
txs_history *txs_history_new_for_taxa(const txs_panel *panel, txs_lags lags, txs_taxon_range taxa);
void txs_history_free(txs_history *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_history, txs_history_free)

/* Shows the history a subject's visits before `step`, which must follow the first, and the
 * recorded interventions up to `step`. Lags between those visits are interpolated, lags after the
 * last repeat it, and lags before the first repeat that. Walking forwards costs one visit each.
 *
 * The training rows of a series are seek(steps[v]), with visit v as the target, for v >= 1. */
void txs_history_seek(txs_history *history, const txs_series *series, long step);

/* Replaces w[t], the interventions at the step to predict. */
void txs_history_expose(txs_history *history, const double *exposure);

/* Takes `abundance` as y[t] and moves on one step, with the interventions held. */
void txs_history_push(txs_history *history, const double *abundance);

/* Both histories must have the same shape. */
void txs_history_copy(txs_history *history, const txs_history *source);
