/* A table of abundances as its file has it: sparse, and not yet turned so that samples are rows. */
#pragma once

#include "core/import/layout.h"

#include <stdint.h>

typedef enum {
    TXS_ROWS,
    TXS_COLUMNS,
    TXS_EITHER_SIDE,
} txs_side;

static inline txs_side txs_other_side(txs_side side)
{
    return side == TXS_ROWS ? TXS_COLUMNS : TXS_ROWS;
}

typedef struct {
    uint32_t at[2]; /* [side] */
    double value;
} txs_entry;

/* A cell that is no number. It is a fault only if its sample and taxon are used. */
typedef struct {
    uint32_t at[2];
    const char *text;
} txs_flaw;

typedef struct {
    const char *name;   /* borrowed from the upload */
    const char *format; /* as a preview names it */
    txs_side sample_side;
    GPtrArray *ids[2];
    GArray *numbers[2];      /* size_t: the row or column of each id in a table; else empty */
    GPtrArray *lineages;     /* [row], or empty */
    GPtrArray *levels;       /* those that the file stacks */
    GPtrArray *text_columns; /* the names of those that were skipped */
    txs_entry *entries;
    size_t num_entries;
    size_t capacity;
    size_t max_entries;
    size_t max_side;
    GArray *flaws;
    GStringChunk *store;
} txs_matrix;

txs_matrix *txs_matrix_from_source(const txs_source *source, txs_control control,
                                   GPtrArray *notices, GError **error);
txs_matrix *txs_matrix_read(const txs_upload *upload, const txs_read_options *options,
                            txs_control control, GPtrArray *notices, GError **error);
void txs_matrix_free(txs_matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_matrix, txs_matrix_free)

/* Drops the rows or columns that `keep` does not mark. */
void txs_matrix_keep(txs_matrix *matrix, txs_side side, const bool *keep);

txs_place txs_matrix_place(const txs_matrix *matrix, const uint32_t at[2]);

/* Adds a fault for each flaw. */
bool txs_matrix_check_cells(const txs_matrix *matrix, GError **error);

/* Adds a fault for each id that is empty or repeated. False if a side holds no ids at all. */
bool txs_matrix_check_ids(const txs_matrix *matrix, GError **error);

/* Whether a column is named as one that stands beside the samples, such as NCBI_tax_id. */
bool txs_names_annotation(const char *name);

/* For the readers. */

bool txs_matrix_grow(txs_matrix *matrix, GError **error);

static inline bool txs_matrix_add(txs_matrix *matrix, size_t row, size_t column, double value,
                                  GError **error)
{
    if (value == 0) {
        return true;
    }
    if (matrix->num_entries == matrix->capacity && !txs_matrix_grow(matrix, error)) {
        return false;
    }
    matrix->entries[matrix->num_entries++] = (txs_entry){{(uint32_t)row, (uint32_t)column}, value};
    return true;
}

void txs_matrix_add_id(txs_matrix *matrix, txs_side side, const char *id);

/* Adds the fault that `level` is none of the matrix's levels. Returns false. */
bool txs_matrix_refuse_level(const txs_matrix *matrix, const char *level, GError **error);

typedef bool txs_matrix_reader(txs_matrix *matrix, const txs_source *source, txs_control control,
                               GPtrArray *notices, GError **error);
txs_matrix_reader txs_read_table, txs_read_biom_json, txs_read_biom_hdf5;

/* Where the taxa are clades at several ranks, as MetaPhlAn writes them, keeps those of one. */
bool txs_matrix_unstack(txs_matrix *matrix, const char *level, GPtrArray *notices, GError **error);

/* g_try_realloc_n for the large arrays of an import. It asks for huge pages, since faulting in
 * small ones would take as long as parsing. */
void *txs_resize_large(void *memory, size_t count, size_t size);
