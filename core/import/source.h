/* An upload with its wrappers taken off. The content decides what it is, never the name. */
#pragma once

#include "core/import/formats/workbook.h"
#include "core/import/r/parts.h"

typedef struct {
    txs_upload upload; /* what it points to is borrowed */
    const char *name;
    const txs_read_options *options; /* borrowed */
    bool gzipped;                    /* or packed in another way */
    char *artifact;                  /* the semantic type of a QIIME 2 .qza, or NULL */
    GPtrArray *members;              /* the paths of the data in a zip of several files, or NULL */
    txs_workbook *workbook;          /* or NULL */
    txs_r_file *r_file;              /* or NULL */
    const txs_r_table *r_table;      /* the one of it that is scanned */
    GBytes *bytes;
    char separator;
    bool may_be_empty; /* as the profile of a blank is: its layout needs no rows */
} txs_source;

txs_source *txs_source_open(const txs_upload *upload, const txs_read_options *options,
                            txs_control control, GError **error);
void txs_source_free(txs_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_source, txs_source_free)

/* Whether a member of a zip archive is data, and not a folder, a note or a system's own file. */
bool txs_is_data_member(const char *path);

/* Turns the bytes into UTF-8 without a byte order mark, and finds the separator. A workbook or an R
 * file needs neither, and passes. */
bool txs_source_decode(txs_source *source, GError **error);

/* Hands over the rows of decoded text, a workbook or an R table. Stopping early is no failure. */
bool txs_source_scan(const txs_source *source, txs_row_handler handler, void *context,
                     txs_control control, GError **error);

/* The decimal mark that the votes show. `may_be_counts` says that 1.234 could well be 1234. */
txs_mark txs_source_mark(const txs_source *source, txs_mark_votes votes, bool may_be_counts);
