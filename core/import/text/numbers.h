/* Numbers as people and spreadsheets spell them. */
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
