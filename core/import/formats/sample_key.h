/* The columns that tell the samples apart in a table that has no ids for them. */
#pragma once

#include "core/import/layout.h"

/* The subject's columns, then any of the site and the period, and last the time. */
typedef struct {
    size_t count; /* 0 where a column of ids serves */
    size_t subject_parts;
    size_t columns[12];
} txs_sample_key;

/* By the stated columns, else by usual names. `subject` serves if neither finds one, and may be
 * TXS_NO_COLUMN. */
txs_sample_key txs_find_sample_key(const txs_layout *layout, size_t subject);

/* Such as m1_7, or A:1_7; the text of `scratch`. */
const char *txs_sample_key_text(const txs_sample_key *key, const txs_row *row, GString *scratch);

/* The column of a name that the request states; TXS_NO_COLUMN if there is none, or for NULL. */
size_t txs_find_stated_column(const txs_layout *layout, const char *name);
