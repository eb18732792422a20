/* The words in a cell: nothing, a yes or no, or a name in any of its spellings. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Empty, NA and the like. */
bool txs_is_missing(const char *text);

/* 1 for yes, true, on and the like; 0 for their opposites; otherwise NaN. */
double txs_parse_switch(const char *text);

/* Lower case, with only letters and digits, so that "Sample ID" equals "#sample_id". */
char *txs_fold_name(const char *name);

/* Whether `word` is one of `words`, which single spaces separate. */
bool txs_is_one_of(const char *word, const char *words);

/* Whether the folded `name` is one of `words`. */
bool txs_name_is(const char *name, const char *words);

/* Stores valid UTF-8 composed and with plain spaces, so that equal-looking ids are equal. */
const char *txs_keep_text(GStringChunk *store, const char *text);

/* Narrows a text to leave out the white space around it, no-break spaces included. */
void txs_trim(const char **text, size_t *length);
