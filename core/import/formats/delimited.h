/* Text with a tab, semicolon, comma, bar or spaces between its cells. */
#pragma once

#include "core/import/upload.h"

char txs_find_separator(GBytes *text);

/* Hands over each row that has a cell. Stopping early is no failure. */
bool txs_delimited_scan(GBytes *text, char separator, const char *file, txs_row_handler handler,
                        void *context, txs_control control, GError **error);
