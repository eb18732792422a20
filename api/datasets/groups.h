/* What a figure of series needs beside the samples: exposures, groups, starts and medians. */
#pragma once

#include "api/datasets/view.h"

/* Adds them to a Series, and to each subject's entry in it. `series` is by subject of the study,
 * with NULL for those not shown. */
bool txs_series_add_groups(json_t *reply, json_t *const *series, const txs_view *view,
                           const json_t *request, GError **error);
