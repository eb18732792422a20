/* A target per parser that we wrote. Each aborts if the input breaks a promise of the importer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `target` is "text", "xlsx", "biom_json", "r_data" or "profiles". Returns whether the input was
 * accepted. */
bool txs_fuzz(const char *target, const uint8_t *data, size_t size);
