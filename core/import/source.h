/* An upload with its wrappers taken off. The content decides what it is, never the name. */
#pragma once

#include "core/import/formats/workbook.h"

typedef enum {
    TXS_CONTENT_TEXT,
    TXS_CONTENT_WORKBOOK,
    TXS_CONTENT_JSON,
    TXS_CONTENT_HDF5,
} txs_content;

typedef struct {
    const char *name;                /* borrowed from the upload */
    const txs_read_options *options; /* borrowed */
    txs_content content;
    bool gzipped;
    bool artifact; /* from a QIIME 2 .qza */
    GBytes *bytes; /* text is UTF-8, without a byte order mark */
    char separator;
    txs_workbook *workbook;
} txs_source;

txs_source *txs_source_open(const txs_upload *upload, const txs_read_options *options,
                            txs_control control, GError **error);
void txs_source_free(txs_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_source, txs_source_free)

bool txs_source_has_rows(const txs_source *source);

/* Hands over the rows of text or of a workbook. Stopping early is no failure. */
bool txs_source_scan(const txs_source *source, txs_row_handler handler, void *context,
                     txs_control control, GError **error);

/* The decimal mark that the votes show. `may_be_counts` says that 1.234 could well be 1234. */
txs_mark txs_source_mark(const txs_source *source, txs_mark_votes votes, bool may_be_counts);
