/* Effects: the forecast under one scenario minus that under another, averaged over the histories
 * of the subjects that trained the model.
 *
 * An experiment for a selection has the scenarios treated and control. With a moderator it has
 * four: those two at the moderator's second value, then those two at its first. */
#pragma once

#include "core/select/experiment.h"
#include "core/select/selection.h"

#define TXS_FEWEST_EXPOSED_UNITS 3

/* txs_experiment_new, and a refusal if the scenarios agree or too few units are exposed. */
txs_experiment *txs_effects_plan(const txs_question *question, txs_control control,
                                 GPtrArray *notices, GError **error);

GBytes *txs_effects_run_batch(const txs_experiment *experiment, size_t batch, txs_control control,
                              GError **error);

/* `shift` asks for the composition shift, where the data allow one. */
txs_halves *txs_effects_join(const txs_experiment *experiment, GBytes *const *batches, bool shift,
                             GError **error);

/* Runs every batch and joins them. */
txs_halves *txs_effects_run(const txs_experiment *experiment, bool shift, txs_control control,
                            GError **error);
