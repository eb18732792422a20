/* A select spec as the core's question. Other jobs that repeat a selection start here too. */
#pragma once

#include "api/analysis/scenario.h"
#include "core/select/effects.h"

/* `question` points into the struct, so do not copy or move it. A caller may change `setup`. */
typedef struct {
    txs_setup setup;
    txs_scenario scenarios[4];
    txs_question question;
    double fdr;
    bool shift;
} txs_select_setup;

/* For a job's check. The spec has the fields of a SelectSpec and fits its schema. Fills in the
 * horizon, the group, the learner's settings, and the moderator among the covariates. */
bool txs_select_setup_check(txs_select_setup *select, json_t *spec, const txs_host *host,
                            GError **error);

/* Reads a checked spec, which must outlive the setup. Clearing is safe after a failure. */
bool txs_select_setup_read(txs_select_setup *select, const json_t *spec, const txs_host *host,
                           GError **error);
void txs_select_setup_clear(txs_select_setup *select);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_select_setup, txs_select_setup_clear)

txs_cost txs_select_cost(const txs_select_setup *select, txs_shape shape);
