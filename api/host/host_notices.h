/* The findings about single measurements, as the notices of a whole result. */
#pragma once

#include "api/base/json.h"
#include "api/host/host_state.h"

/* Appends a notice for each finding, which names its measurements unless it holds of all. Those
 * that hold of all leave the entries (txs_host_entry *). */
bool txs_host_gather_notices(GPtrArray *entries, json_t *notices, GError **error);
