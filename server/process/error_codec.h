/* An error as bytes, with its faults and their remedies, to pass between processes. */
#pragma once

#include "core/base/error.h"

GBytes *txs_error_encode(const GError *error);

/* Sets *error to what was encoded, unless it is already set. Returns false. */
bool txs_error_decode(GBytes *bytes, GError **error);
