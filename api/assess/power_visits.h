/* The visits of a planned study that has a pilot, and no `times` of its own. */
#pragma once

#include "api/base/json.h"
#include "core/study/study.h"

/* Gives the spec the visits of the pilot's typical subject as its `times` or, in place of `visits`,
 * so many at that subject's usual gap. Unless the spec says otherwise, as many of them are
 * baselines as in the pilot. */
void txs_power_spec_take_visits(json_t *spec, const txs_study *pilot);
