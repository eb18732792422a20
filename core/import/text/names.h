/* Sets and lists of a user's names, and how messages quote them. */
#pragma once

#include "core/base/error.h"

/* The start of a long text, for a message. */
typedef struct {
    char text[256];
} txs_excerpt;
txs_excerpt txs_excerpt_of(const char *text);

/* Sorts an array of strings by txs_compare_names. */
void txs_sort_names(GPtrArray *names);

/* Unless `names` is empty, sorts it and adds the notice "LEAD (3): a, b and c." */
void txs_note_names(GPtrArray *notices, const char *file, const char *code, GPtrArray *names,
                    const char *lead);

/* "a, b and 4 more", from the names in sorted order. */
char *txs_name_examples(GPtrArray *names);

/* Attaches up to 200 of the names to the last fault. */
void txs_offer_names(GError *error, const GPtrArray *names);

/* The names as a list, for txs_recommend; floating. */
GVariant *txs_list_value(const GPtrArray *names);

/* The same for a list that ends with NULL, or is NULL, and one more name. */
GVariant *txs_list_value_with(const char *const *names, const char *last);

/* A table keyed by borrowed text. Its hash has a secret seed, so that no file can make all its ids
 * collide; nothing may depend on the order of its keys. */
GHashTable *txs_name_table_new(void);

/* The set of the names that occur more than once. */
GHashTable *txs_repeated_names(char *const *names, size_t count);
