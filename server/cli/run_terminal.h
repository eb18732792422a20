/* What `taxashift run` says to a person, on standard error. */
#pragma once

#include "api/base/json.h"

typedef struct {
    const char *label; /* borrowed; NULL if nothing is to be drawn */
    gint64 began;
    gint64 drawn;
} txs_progress_bar;

/* The bar is drawn only on a terminal. */
txs_progress_bar txs_progress_bar_begin(const char *label, bool quiet);
void txs_progress_bar_show(txs_progress_bar *bar, double fraction);
void txs_progress_bar_end(const txs_progress_bar *bar);

void txs_print_notices(const json_t *result);

/* A line per fault. `parent` is the field that the faults' fields lie under, or NULL. */
void txs_print_error(const GError *error, const char *parent);
