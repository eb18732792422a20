/* A table of abundances as its file has it: sparse, and not yet turned so that samples are rows.
 *
 * Once it is read, nothing leaves it without an entry in its ledger. So the file's total is always
 * what remains plus what the ledger lists. */
#pragma once

#include "core/import/phylogeny.h"
#include "core/import/sheet.h"
#include "core/study/study.h"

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
    txs_place place; /* without a file where `at` says it */
} txs_flaw;

/* What was left out for one reason. */
typedef struct {
    const char *reason; /* static, such as "unassigned reads" */
    size_t counts[2];   /* [side] */
    double total;
} txs_loss;

typedef struct {
    const char *name;   /* borrowed from the upload */
    const char *format; /* as a preview names it */
    txs_side sample_side;
    GPtrArray *ids[2];
    GArray *numbers[2];  /* size_t: the row or column of each id in a table; else empty */
    GPtrArray *lineages; /* by the ids of `lineage_side`, or empty */
    txs_side lineage_side;
    txs_sheet *samples;      /* the file's own metadata, with the ids first; or NULL */
    txs_sheet *taxonomy;     /* of an R object, or NULL */
    txs_phylogeny *tree;     /* the same */
    GPtrArray *other_ids;    /* another reading of the samples' ids, which are columns; or empty */
    GPtrArray *levels;       /* those that the file stacks */
    GPtrArray *text_columns; /* the names of those that were skipped */
    const char *corner;      /* the name of the column of ids, or NULL */
    const char *artifact;    /* the semantic type of a .qza, or NULL */
    bool clades;             /* whether each taxon is known to count those below it too */
    bool unstacked;          /* whether such sums were taken out */
    bool tax_ids;            /* whether the taxa are NCBI's, which may be of any rank */
    txs_entry *entries;
    size_t num_entries;
    size_t capacity;
    size_t max_entries;
    size_t max_side;
    GArray *flaws;
    txs_loss read;  /* all that the file holds */
    GArray *ledger; /* txs_loss */
    GStringChunk *store;

    /* While cells are read. */
    txs_mark mark;
    txs_mark_votes votes;
    bool empty_is_zero;
    size_t num_empty;
    GHashTable *places[2];
    GHashTable *known_taxa; /* a Kraken report's tax id and name, to their row plus one */
} txs_matrix;

txs_matrix *txs_matrix_new(const txs_source *source);
void txs_matrix_free(txs_matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_matrix, txs_matrix_free)

double txs_matrix_total(const txs_matrix *matrix);

/* Drops the rows or columns that `keep` does not mark. Only a reader may give no `reason`, for
 * what holds no values. */
void txs_matrix_keep(txs_matrix *matrix, txs_side side, const bool *keep, const char *reason);

/* The same, with a notice that lists them after `lead`. */
void txs_matrix_drop(txs_matrix *matrix, txs_side side, bool (*test)(const char *id),
                     const char *reason, GPtrArray *notices, const char *code, const char *lead);

/* The ledger's entry for a reason, for values that are left out in another way. */
txs_loss *txs_matrix_loss(txs_matrix *matrix, const char *reason);

txs_place txs_matrix_place(const txs_matrix *matrix, const uint32_t at[2]);

/* Adds a fault for each flaw. */
bool txs_matrix_check_cells(const txs_matrix *matrix, GError **error);

/* Adds a fault for each id that is empty or repeated. False if a side holds no ids at all. */
bool txs_matrix_check_ids(const txs_matrix *matrix, GError **error);

/* For the readers. Those that return false have set the error. */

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

/* Adds a cell's number, or a flaw. `place` is NULL where the row and column say it; its texts must
 * last as long as the matrix. */
bool txs_matrix_add_cell(txs_matrix *matrix, size_t row, size_t column, const char *cell,
                         const txs_place *place, GError **error);

void txs_matrix_add_id(txs_matrix *matrix, txs_side side, const char *id);

/* The index of an id, which is added if it is new; SIZE_MAX past the limit. */
size_t txs_matrix_find_id(txs_matrix *matrix, txs_side side, const char *id, GError **error);

/* Forgets all cells and the ids of a side, for another pass over the file. */
void txs_matrix_restart(txs_matrix *matrix, txs_side side);

/* The `level` that reads every row as it stands. */
#define TXS_ALL_LEVELS "all"

/* Adds the fault that `level` is none of the matrix's levels. Returns false. */
bool txs_matrix_refuse_level(const txs_matrix *matrix, const char *level, GError **error);

/* g_try_realloc_n for the large arrays of an import. It asks for huge pages, since faulting in
 * small ones would take as long as parsing. */
void *txs_resize_large(void *memory, size_t count, size_t size);
