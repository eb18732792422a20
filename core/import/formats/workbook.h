/* One sheet of an .xlsx workbook, as rows of text. Dates come as 2024-03-09 or 2024-03-09T08:30:00,
 * durations as 36:00:00, and formulas as their stored values. */
#pragma once

#include "core/import/unpack.h"

typedef enum {
    TXS_SHOWS_NUMBER,
    TXS_SHOWS_DATE,
    TXS_SHOWS_DURATION,
} txs_cell_style;

typedef struct {
    txs_budget budget;
    GPtrArray *sheets; /* the names of the visible ones */
    char *sheet;       /* the one that is read */
    GBytes *xml;       /* its content */
    GPtrArray *strings;
    GStringChunk *store;
    GArray *styles; /* txs_cell_style */
    bool from_1904;
    bool stores_fractions; /* whether a scan has met one that is stored as a number */
} txs_workbook;

bool txs_is_workbook(const GPtrArray *paths);

/* Takes the upload's sheet, or else the only one that holds a table. Among several, an import asks
 * and a preview takes the first. */
txs_workbook *txs_workbook_open(GBytes *zip, const GPtrArray *paths, const txs_upload *upload,
                                txs_budget *budget, GError **error);
void txs_workbook_free(txs_workbook *workbook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_workbook, txs_workbook_free)

bool txs_workbook_scan(txs_workbook *workbook, txs_row_handler handler, void *context,
                       txs_control control, GError **error);
