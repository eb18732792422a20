/* The core's values as JSON. Functions that return json_t * give a new reference. */
#pragma once

#include "core/base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A number, or null if it is not finite. Use it for every double: json_real(NaN) is NULL. */
json_t *txs_json_number(double value);
void txs_json_set_number(json_t *object, const char *key, double value);
json_t *txs_json_numbers(const double *values, size_t count);
json_t *txs_json_size(size_t value);
json_t *txs_json_texts(char *const *texts, size_t count);
json_t *txs_json_diagnostics(const GPtrArray *diagnostics);

/* Fields of a checked spec. A missing or null field gives 0, or NULL. */
double txs_json_get_number(const json_t *object, const char *key);
size_t txs_json_get_size(const json_t *object, const char *key);
const char *txs_json_get_text(const json_t *object, const char *key);
/* A new list of the borrowed texts, which ends with NULL. */
const char **txs_json_get_texts(const json_t *object, const char *key);

/* Parses a request or a spec; duplicate keys are an error. */
json_t *txs_json_parse(GBytes *text, GError **error);

/* At least the memory that parsing this text takes. */
double txs_json_tree_bytes(GBytes *text);

/* The problem document for an error, with the HTTP status that suits its code. */
json_t *txs_json_problem(const GError *error);
