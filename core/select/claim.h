/* What a result may claim, from its design and from how many taxa moved. */
#pragma once

#include "core/select/analysis.h"
#include "core/select/effects.h"

typedef struct {
    bool causal;
    bool relative; /* whether change is known only against the other taxa */
    char *phrase;  /* completes "These taxa ..." */
    txs_reference reference;
} txs_claim;

/* Adds a notice if the claim is relative. */
txs_claim txs_claim_of(const txs_analysis *analysis, const txs_effects *effects,
                       GPtrArray *notices);
void txs_claim_clear(txs_claim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_claim, txs_claim_clear)
