/* Requests are checked against the OpenAPI document itself, so the two cannot drift apart.
 *
 * The keywords understood are $ref, type, const, enum, default, minimum, maximum,
 * exclusiveMinimum, exclusiveMaximum, minLength, maxLength, items, minItems, maxItems,
 * uniqueItems, properties, required, additionalProperties and anyOf. The branches of an anyOf
 * must differ in `type`. */
#pragma once

#include "api/base/json.h"

/* The OpenAPI document, borrowed for the life of the program. */
GBytes *txs_openapi_text(void);

/* The schema of this name under components/schemas, borrowed, or NULL. Do not change it. */
const json_t *txs_schema_find(const char *name);

/* Fills in the defaults that `value` leaves out, and adds a fault for everything wrong with it.
 * `path` is where the value stands in the request; "" for the whole. */
bool txs_schema_apply(const char *name, json_t *value, const char *path, GError **error);
