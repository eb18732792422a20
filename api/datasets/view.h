/* What the design check, the series and the prepared table share: a request's recipe. */
#pragma once

#include "api/analysis/training.h"

typedef struct {
    const txs_study *study;
    txs_prepare_options options;
    txs_recipe *recipe;
    GPtrArray *notices;
    bool as_tsv;
} txs_view;

/* Checks the request against its schema, and learns the recipe of its `prepare`. The request must
 * outlive the view. Clearing a zeroed view is safe, also after a failure. */
bool txs_view_open(txs_view *view, const txs_study *study, const char *schema, json_t *request,
                   txs_control control, GError **error);
void txs_view_clear(txs_view *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_view, txs_view_clear)

txs_shape txs_view_shape(const txs_view *view);

/* Refuses a panel of the training samples that would hold more than `limit` values. */
bool txs_view_check_size(const txs_view *view, double limit, GError **error);

/* The panel of the training samples. It is on the grid only if the request gives a step. */
txs_panel *txs_view_panel(const txs_view *view, txs_control control, GError **error);

double txs_view_time(const txs_panel *panel, const txs_series *series, size_t visit);

/* A new reply with `scale`, `step`, `time_unit`, `version` and `notices`. */
json_t *txs_view_reply(const txs_view *view);
