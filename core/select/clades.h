/* The clades of a selection at all ranks, and which of them may be listed: a set without overlap.
 */
#pragma once

#include "core/base/record.h"
#include "core/study/prepare.h"

/* A parent comes after its children. */
typedef struct {
    size_t count;
    uint32_t *parents; /* [taxon], or TXS_NO_PARENT */
    char **ranks;      /* [taxon]; empty for an uploaded taxon */
    size_t num_members;
    char **members;  /* the ids of the uploaded taxa that some taxon holds */
    uint32_t *homes; /* [member]: the lowest that does */
} txs_clades;

/* For the `tested` places (size_t, ascending) of a recipe; NULL unless that has all ranks. */
txs_clades *txs_clades_new(const txs_recipe *recipe, const txs_study *study, const GArray *tested,
                           GError **error);
void txs_clades_free(txs_clades *clades);

/* Reading gives NULL if the record has none. */
void txs_clades_put(GVariantDict *record, const txs_clades *clades);
txs_clades *txs_clades_read(txs_reader *reader, size_t count);

/* Focused BH: all count as tests, and only those without overlap as findings. Sets the p-values of
 * the others to 1. Does nothing if `clades` is NULL. */
void txs_clades_focus(const txs_clades *clades, double *p_values);

/* A new list with each taxon's members, as lists of borrowed ids. */
GPtrArray *txs_clades_members(const txs_clades *clades);
