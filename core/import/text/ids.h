/* Joining two lists of ids. Ids are text, and only equal ones match unless the user says how they
 * were changed. */
#pragma once

#include "core/import/text/names.h"

#include <stdint.h>

#define TXS_NO_MATCH SIZE_MAX

typedef enum {
    TXS_MATCH_EXACT, /* whatever the leftovers look like */
    TXS_MATCH_R_NAMES,
    TXS_MATCH_NUMBERS,
    TXS_MATCH_CASE,
    TXS_MATCH_SUFFIX,
    TXS_MATCH_PUNCTUATION,
    TXS_MATCH_PATH,
    TXS_MATCH_UNSTATED, /* exact, with a fault if another rule would match more */
} txs_match_rule;

/* Indexed by txs_match_rule; ends with NULL. */
extern const char *const txs_match_rule_names[];

typedef struct {
    const GPtrArray *ids;
    const char *file;
} txs_id_list;

/* The length of the ending, from a separator on, that all the ids share. */
size_t txs_shared_suffix(const GPtrArray *ids);

/* The most ids that `rule` would match or, if it is unstated, that any rule would. */
size_t txs_count_matches(const GPtrArray *ids, const GPtrArray *others, txs_match_rule rule);

/* For each of `ours`, its index among `theirs` or TXS_NO_MATCH; the caller frees it. NULL, with a
 * fault that offers the rule, if the leftovers look like changed forms of each other. */
size_t *txs_match_ids(txs_id_list ours, txs_id_list theirs, txs_match_rule rule, GPtrArray *notices,
                      GError **error);

/* Adds the fault that the lists share no id. `what` is such as "sample". Returns false. */
bool txs_refuse_unmatched(txs_id_list ours, txs_id_list theirs, const char *what, const char *field,
                          GError **error);
