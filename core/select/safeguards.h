/* The findings that take a look at the abundances: whether the arms were alike before the start. */
#pragma once

#include "core/design/guards.h"
#include "core/model/curves.h"

/* Adds to the review. Returns for each taxon whether a cause can be claimed, in a new array. */
bool *txs_safeguards_run(txs_review *review, const txs_curves *curves);
