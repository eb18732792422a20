/* The parts of a select result that depend on the false discovery rate or the confidence. */
#pragma once

#include "api/base/output.h"
#include "core/select/evidence.h"

#define TXS_DEFAULT_CONFIDENCE 0.9

/* For the size of a result, and the refusal of one that is too large. */
#define TXS_VALUES_PER_EFFECT 16
#define TXS_FEWER_EFFECTS "Ask for fewer times, splits or taxa."

/* All that is needed to write them again: a select job's state. */
typedef struct {
    txs_evidence *evidence;
    char *methods; /* up to the sentences on the lists */
} txs_select_state;

void txs_select_state_clear(txs_select_state *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_select_state, txs_select_state_clear)

GBytes *txs_select_state_encode(const txs_select_state *state);
bool txs_select_state_decode(txs_select_state *state, GBytes *bytes, GError **error);

/* A new result that says what was asked, of which design, and what may be claimed. */
json_t *txs_question_result_new(const txs_analysis *analysis, const txs_evidence *evidence,
                                const GPtrArray *notices);

/* Sets the state from the outputs of the analysis' tasks, and checks it. Returns a new result with
 * all that does not depend on the view. */
json_t *txs_select_conclude(txs_select_state *state, const txs_analysis *analysis,
                            GBytes *const *outputs, txs_control control, GPtrArray *notices,
                            GError **error);

typedef struct {
    double fdr;
    double confidence;
    bool mirrors; /* whether to add each split's */
} txs_select_view;

/* What a query asks for, and else what the result has. */
txs_select_view txs_select_view_read(const json_t *query, const json_t *result);

/* Sets or replaces those parts of the result. Takes the state's evidence. */
bool txs_select_result_write(txs_output *output, txs_select_state *state, txs_select_view view,
                             txs_control control, GError **error);
