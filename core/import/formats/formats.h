/* The formats of abundances. A new one is a file in this folder, and a row in core/import/file.c.
 */
#pragma once

#include "core/import/matrix.h"

typedef struct txs_format txs_format;

/* An upload whose format is known. */
typedef struct {
    txs_source *source;
    txs_layout *layout; /* NULL unless the format is one of tables */
    const txs_format *format;
} txs_file;

/* What is done to a file before a format gets to see it. */
typedef enum {
    TXS_SEES_BYTES,
    TXS_SEES_TEXT,
    TXS_SEES_TABLE,
} txs_format_stage;

struct txs_format {
    const char *name; /* the matrix's format, unless the reader knows a closer one */
    txs_format_stage stage;
    bool (*fits)(const txs_file *file);
    bool (*read)(txs_matrix *matrix, const txs_file *file, txs_control control, GPtrArray *notices,
                 GError **error);
};

extern const txs_format txs_format_biom_hdf5, txs_format_r_matrix, txs_format_profiles,
    txs_format_biom_json, txs_format_kraken, txs_format_long_table, txs_format_wide_table;

/* For an archive of profiles: these add a file that holds one sample, which has this `column`.
 * `kind` gets words for the values that were read, or NULL if there are none. */
bool txs_read_kraken_profile(txs_matrix *matrix, const txs_file *file, size_t column,
                             txs_control control, GError **error);
bool txs_read_plain_profile(txs_matrix *matrix, const txs_file *file, size_t column,
                            const char **kind, txs_control control, GError **error);

/* Where taxa are listed beside their own parts, keeps each read once: at one rank or, if it was
 * resolved no further, above it. */
bool txs_matrix_unstack(txs_matrix *matrix, const char *level, GPtrArray *notices, GError **error);
