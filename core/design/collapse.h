/* Whether the typical taxon fell out of sight under an intervention, so that it is no reference. */
#pragma once

#include "core/design/design.h"

/* It reads the design's scope and dosings. */
txs_collapse txs_collapse_find(const txs_design *design, const bool *used);
