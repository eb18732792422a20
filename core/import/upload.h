/* A user's file and the settings for reading it. All pointers are borrowed. */
#pragma once

#include "core/base/control.h"
#include "core/import/inputs.h"
#include "core/import/limits.h"
#include "core/import/text/cells.h"
#include "core/import/text/names.h"
#include "core/import/text/numbers.h"

typedef struct {
    GBytes *bytes;        /* NULL for a file that was not given */
    const char *name;     /* for messages */
    const char *field;    /* of the request, such as "samples"; NULL in a preview */
    txs_input_kind kind;  /* the abundances in a preview */
    const char *sheet;    /* of a workbook, or the object in an R workspace; or NULL */
    const char *encoding; /* NULL for UTF-8 */
} txs_upload;

typedef struct {
    txs_mark mark;     /* settles the files that read both ways */
    const char *level; /* of a table that stacks several, or NULL */
    bool empty_as_zero;
    const char *value_column;    /* of a long table or a profile, or NULL */
    bool holds_metadata;         /* whether no other file describes the samples */
    const char *const *metadata; /* columns known to hold no abundances; ends with NULL, or NULL */
    bool metadata_listed;        /* whether no others are to be guessed from their place */
    /* The stated columns that tell the samples apart in a table without their ids. */
    const char *const *subject_columns; /* ends with NULL, or NULL */
    const char *sample_column;          /* these may be NULL */
    const char *time_column;
    const char *period_column;
    const char *site_column;
    const char *time_zone;     /* of R's instants that name none, or NULL */
    const txs_upload *uploads; /* [kind]: all those of the import; NULL in a preview */
    size_t memory_limit;       /* lowers the limits of size; 0 for none */
} txs_read_options;

/* What a file declares of a column, beside its cells. The texts are the file's. */
typedef struct {
    bool categorical;
    bool zoneless;      /* instants, shown in UTC for want of a time zone */
    const char *unit;   /* of elapsed times, such as "day"; static, or NULL */
    const char *unread; /* the class of an R vector that cannot be shown, or NULL */
} txs_column_traits;

/* A row of a table, valid during the call. Cells are valid UTF-8, without spaces around them. */
typedef struct {
    size_t number; /* from 1, as in a spreadsheet */
    size_t count;
    const char *const *cells;
} txs_row;

/* Returns false to stop the scan. */
typedef bool (*txs_row_handler)(void *context, const txs_row *row);

#define TXS_NO_COLUMN SIZE_MAX

static inline const char *txs_row_cell(const txs_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

/* The most bytes that a file may inflate to, and the most abundances that it may hold. */
size_t txs_max_file_bytes(const txs_read_options *options);
size_t txs_max_entries(const txs_read_options *options);

/* The `most` things of so many bytes each, or as many as fit the memory limit. */
size_t txs_max_count(const txs_read_options *options, size_t most, size_t bytes_each);
size_t txs_max_side(const txs_read_options *options);

/* Fails with TXS_ERROR_LIMIT: "FILE has more than LIMIT THINGS". Returns false. */
bool txs_fail_limit(GError **error, const char *file, size_t limit, const char *things);

/* Adds the fault that a file is damaged, for the reason given. Returns false. */
bool txs_fail_damaged(GError **error, const char *file, const char *reason);

/* Adds the fault that a file is not in its encoding. Returns false. */
bool txs_ask_for_encoding(const txs_upload *upload, const char *encoding, GError **error);

/* Adds a fault that offers the sheets or objects of a file, which `problem` describes. Returns
 * false. */
bool txs_ask_for_sheet(const txs_upload *upload, const char *code, const char *problem,
                       GPtrArray *choices, GError **error);
