/* One label spelt in two ways, such as Lyon and LYON. The rule is the same in every file. */
#pragma once

#include "core/base/error.h"

typedef enum {
    TXS_CASE_UNSTATED, /* merge words, and ask about short codes such as Aa and AA */
    TXS_CASE_MERGE,
    TXS_CASE_KEEP,
} txs_case_rule;

typedef struct {
    txs_case_rule rule;
    GPtrArray *notices;
    GError **error;
} txs_speller;

/* Points the labels that differ only in case or width, or by a final full stop, to their commonest
 * spelling. NULL and missing ones are passed over. The place's column names them in messages. */
void txs_unify_labels(txs_speller speller, const char **labels, size_t count, txs_place place);
