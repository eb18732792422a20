/* The paragraph of a paper's methods that describes a community's analysis. */
#pragma once

#include "core/community/community.h"

/* The caller frees it. */
char *txs_community_methods(const txs_community *community);
