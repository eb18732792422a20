/* A select spec as the core's question. */
#pragma once

#include "api/analysis/scenario.h"
#include "core/select/evidence.h"

typedef struct {
    txs_setup setup;
    txs_question question;
    size_t splits;
    double fdr;
    const txs_outcome_kind *outcome;
} txs_select_spec;

/* For a job's check. The spec fits its schema, which has a SelectSpec's question. Fills in the
 * treated scenario, the group, the learner's settings, and the moderator among the covariates. */
bool txs_select_spec_check(txs_select_spec *select, json_t *spec, const txs_host *host,
                           GError **error);

/* Reads a checked spec, which must outlive it. Clearing is safe after a failure. */
bool txs_select_spec_read(txs_select_spec *select, const json_t *spec, const txs_host *host,
                          GError **error);
void txs_select_spec_clear(txs_select_spec *select);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_select_spec, txs_select_spec_clear)

/* The options point into the spec. */
txs_analysis_options txs_select_options(const txs_select_spec *select);

/* `cells` gets the number of effects that the result may hold. */
txs_cost txs_select_cost(const txs_select_spec *select, double *cells);
