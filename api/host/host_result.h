/* The parts of a host job's result that a query can change. */
#pragma once

#include "api/base/output.h"
#include "api/host/host_state.h"

typedef struct {
    double fdr;
    double confidence;
    /* Narrows the lists to this measurement and adds its `series`, or NULL. With a taxon, narrows
     * them to that pair and adds its `points`. */
    const char *measurement;
    const char *taxon;
} txs_host_view;

/* Sets or replaces those parts of the result. Keeps a reference to the state. */
bool txs_host_result_write(txs_output *output, txs_host_state *state, txs_host_view view,
                           GError **error);
