/* A community's result as JSON. */
#pragma once

#include "api/base/json.h"
#include "core/community/community.h"

json_t *txs_community_result(const txs_community *community, const GPtrArray *notices);

/* Sets the bounds of all its effects. */
void txs_community_result_bound(json_t *result, double confidence);
