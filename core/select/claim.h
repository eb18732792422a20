/* What a result may claim, from its design and from how many taxa moved. */
#pragma once

#include "core/design/design.h"

typedef struct {
    bool causal;
    bool relative; /* whether change is known only against the other taxa */
    char *phrase;  /* completes "These taxa ..." */
    txs_reference reference;
} txs_claim;

/* `crowded` says that the typical taxon may have moved too, and `rivalled` that it was dropped as
 * the reference. Adds a notice if the claim is relative.
 */
txs_claim txs_claim_of(const txs_design *design, bool crowded, bool rivalled, GPtrArray *notices);
void txs_claim_clear(txs_claim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_claim, txs_claim_clear)
