/* The parts of a select result that depend on the false discovery rate. */
#pragma once

#include "api/base/json.h"
#include "core/select/selection.h"

/* All that is needed to write them again at another rate: a select job's state. */
typedef struct {
    txs_halves *halves;
    char **taxa;
    char **labels;
    char *contrast;  /* the interventions, as words */
    char *moderator; /* or NULL */
    bool causal;
    bool compositional;
} txs_select_state;

void txs_select_state_clear(txs_select_state *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_select_state, txs_select_state_clear)

GBytes *txs_select_state_encode(const txs_select_state *state);
bool txs_select_state_decode(txs_select_state *state, GBytes *bytes, GError **error);

/* Selects at `fdr`, and sets or replaces those parts of `result`. */
bool txs_select_result_write(json_t *result, const txs_select_state *state, double fdr,
                             bool with_mirrors, txs_control control, GError **error);
