/* What the text of a cell means: a number, a yes or no, or nothing. */
#pragma once

#include "core/base/error.h"

/* How numbers are spelled. With a point or a comma, the other may separate thousands. */
typedef enum {
    TXS_MARK_UNKNOWN, /* either, as long as only one reading is possible */
    TXS_MARK_POINT,
    TXS_MARK_COMMA,
    TXS_MARK_PLAIN, /* a point, and no thousands */
} txs_mark;

/* A finite number, or NaN. */
double txs_parse_number(const char *text, txs_mark mark);

/* Counts of the cells that only one mark can read, and of those that the two read differently. */
typedef struct {
    size_t point;
    size_t comma;
    size_t unsure_points;
    size_t unsure_commas;
} txs_mark_votes;

void txs_mark_vote(txs_mark_votes *votes, const char *text);

/* Whether it is a number whose value depends on the mark, such as 1,234. */
bool txs_is_ambiguous_number(const char *text);

/* Adds the fault for a cell that should be a number. `what` is such as "an abundance". */
bool txs_add_number_fault(GError **error, txs_place place, const char *text, const char *what);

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

/* A table keyed by borrowed text. Its hash has a secret seed, so that no file can make all its ids
 * collide; nothing may depend on the order of its keys. */
GHashTable *txs_name_table_new(void);

/* The set of the names that occur more than once. */
GHashTable *txs_repeated_names(char *const *names, size_t count);

/* Those of the distinct `names` that differ from another only in case, or by a final full stop. */
GPtrArray *txs_case_twins(const GPtrArray *names);
