/* The columns of a table that say which taxon a row is about. */
#pragma once

#include "core/import/matrix.h"
#include "core/import/text/roles.h"

/* Each is TXS_NO_COLUMN where the table lacks it. */
typedef struct {
    size_t id; /* the reader's choice; without one, the lineage is the id */
    size_t tax_id;
    size_t name;
    size_t rank; /* holds "species" or "S" */
    size_t lineage;
    size_t lineage_ranks; /* the rank of each name in the lineage */
    size_t ranks[sizeof TXS_RANK_LETTERS - 1];
    size_t num_ranks;
} txs_taxon_columns;

txs_taxon_columns txs_no_taxon_columns(void);
txs_taxon_columns txs_find_taxon_columns(const txs_layout *layout);

bool txs_is_taxon_column(const txs_taxon_columns *columns, size_t column);
bool txs_has_lineages(const txs_taxon_columns *columns);

/* These may return the text of `scratch`. */
const char *txs_taxon_id(const txs_taxon_columns *columns, const txs_row *row, GString *scratch);
const char *txs_taxon_lineage(const txs_taxon_columns *columns, const txs_row *row,
                              GString *scratch);

/* Gives the names inside each lineage the ranks that other rows state for them. */
void txs_complete_ranks(txs_matrix *matrix);
