/* The first sentences of a community's result. */
#pragma once

#include "core/community/community.h"

/* Whether the taxa responded, and whether the sides lie apart. The caller frees it. */
GString *txs_community_summary(const txs_community *community);
