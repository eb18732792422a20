/* Links between taxa: whose abundance precedes whose change. docs/guide/network.md gives the
 * method.
 *
 * The plan learns what the community shares, a task weighs the sources of some targets, and the
 * merge turns their evidence into p-values and a list. */
#pragma once

#include "core/network/background.h"
#include "core/network/support.h"

/* No link is selected with a smaller chance. */
#define TXS_LEAST_LINK_CHANCE 0.5

typedef struct {
    txs_link_support *support;
    txs_background background;
} txs_network;

/* Fails if the study cannot show links. `notices` may be NULL. */
txs_network *txs_network_plan(txs_network_options options, txs_control control, GPtrArray *notices,
                              GError **error);
void txs_network_free(txs_network *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_network, txs_network_free)

size_t txs_network_num_tasks(const txs_network *network);
GBytes *txs_network_run_task(const txs_network *network, size_t task, txs_control control,
                             GError **error);

typedef struct {
    size_t source; /* places in the recipe */
    size_t target;
    /* The change in the target's log growth per unit of time when the source gains its mean
     * abundance. It, `se`, `p` and `q` are NaN if the source cannot be told from the other terms.
     */
    double effect;
    double se;
    double chance; /* that the link is real, and has this direction: */
    int direction; /* 1 if the source speeds the target's growth, and -1 if it slows it */
    double p;
    double q; /* the least false discovery rate at which the link is selected */
} txs_link;

/* Every ordered pair of the linked taxa (txs_link), the likeliest first, in a new list. */
GArray *txs_network_merge(const txs_network *network, GBytes *const *outputs, GError **error);
