/* Tab-separated text that is safe to open in a spreadsheet. */
#pragma once

#include "api/base/json.h"

/* Appends one cell. Text that a spreadsheet would run as a formula gets a leading apostrophe, and
 * text with a tab, a line end or a quote is quoted. */
void txs_tsv_append_text(GString *out, const char *text);

/* Appends one cell; NA if the value is not finite. */
void txs_tsv_append_number(GString *out, double value);
