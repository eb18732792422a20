/* What `taxashift run` says on standard error: sentences to a person, or a line of JSON per event
 * to a program. */
#pragma once

#include "api/base/json.h"

typedef struct {
    bool quiet; /* says nothing but errors */
    bool json;
} txs_voice;

typedef struct {
    const char *label; /* borrowed; NULL if nothing is to be drawn */
    bool json;
    gint64 began;
    gint64 drawn;
} txs_progress_bar;

/* For a person, the bar is drawn only on a terminal. */
txs_progress_bar txs_progress_bar_begin(const char *label, txs_voice voice);
void txs_progress_bar_show(txs_progress_bar *bar, double fraction);
void txs_progress_bar_end(const txs_progress_bar *bar);

/* In both, `parent` is the field that the diagnostics' own fields lie under, or NULL. */
void txs_print_notices(const json_t *result, const char *parent, txs_voice voice);
void txs_print_error(const GError *error, const char *parent, txs_voice voice);

/* Advice on the command line itself, which a program does not get. */
void txs_print_hint(const char *text, txs_voice voice);
