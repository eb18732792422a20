/* Files in the binary formats, made in memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>

GBytes *txs_test_text(const char *text);
GBytes *txs_test_gzip(GBytes *content);

/* A zip archive. The lists end together, at a NULL path. */
GBytes *txs_test_zip(const char *const *paths, GBytes *const *contents, bool deflate);

/* A workbook from the XML inside <sheetData> of each sheet; the list ends with NULL. Sheets are
 * named Sheet1 and so on. Style 1 is a built-in date, 2 a custom date, 3 a number, 4 and 5
 * durations. Shared string 0 is "sample", and 1 is "subject" in two runs. */
GBytes *txs_test_workbook(const char *const *sheets, bool from_1904);

/* The XML of comma-separated lines, with numbers stored as numbers. The caller frees it. */
char *txs_test_sheet_xml(const char *csv);
