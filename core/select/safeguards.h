/* The findings that take a look at the abundances: whether the arms were alike before the start. */
#pragma once

#include "core/design/guards.h"
#include "core/model/curves.h"

typedef struct {
    bool causal;         /* whether a cause can be claimed */
    bool differs_before; /* whether the arms' first samples differ in it */
} txs_taxon_review;

/* Adds to the review, and returns a new [taxon]. */
txs_taxon_review *txs_safeguards_run(txs_review *review, const txs_curves *curves);
