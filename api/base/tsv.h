/* Tab-separated text that is safe to open in a spreadsheet. */
#pragma once

#include "api/base/json.h"

/* Appends one cell. Text that a spreadsheet would run as a formula gets a leading apostrophe, and
 * text with a tab, a line end or a quote is quoted. */
void txs_tsv_append_text(GString *out, const char *text);

/* Appends one cell; NA if the value is not finite. */
void txs_tsv_append_number(GString *out, double value);

/* A table from a list of flat objects. The first object's keys are the columns; null is NA. */
GBytes *txs_tsv_from_rows(const json_t *rows);
