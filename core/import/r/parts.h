/* What an R file holds that an import can use, and which of it a field of the request means. */
#pragma once

#include "core/import/r/table.h"

/* A table, a tree, or a whole study: a phyloseq object, or an assay of a SummarizedExperiment. What
 * it lacks is NULL, or a table without values. */
typedef struct {
    char *name;               /* as R would reach it, such as data$counts */
    const txs_r_value *owner; /* the list or workspace that it is in */
    txs_r_table table;        /* of a study, its abundances */
    const txs_r_value *tree;  /* a phylo object */

    bool study;
    bool derived; /* an assay beside the only one of counts */
    bool taxa_in_rows;
    txs_r_table samples;
    txs_r_table taxonomy;
    txs_r_table links;    /* the tree's node for each taxon; without it, the tips' labels tell */
    const char *left_out; /* words for what else the study holds */
} txs_r_part;

typedef struct {
    txs_r_data *data;
    GArray *parts;
    const txs_r_part *chosen;
} txs_r_file;

/* Takes the part that the upload's sheet names, or else the only one that suits its kind. Among
 * several, an import asks and a preview takes the first. The bytes must outlive the result. */
txs_r_file *txs_r_open(GBytes *bytes, const txs_upload *upload, txs_budget *budget, GError **error);
void txs_r_file_free(txs_r_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_r_file, txs_r_file_free)

/* The table that a part has for a kind of input, which may be without values. */
const txs_r_table *txs_r_part_table(const txs_r_part *part, txs_input_kind kind);

/* How well a part suits a kind of input, judged by itself. */
typedef enum {
    TXS_R_UNFIT,
    TXS_R_POSSIBLE,
    TXS_R_LIKELY,
    TXS_R_CERTAIN,
} txs_r_fit;
txs_r_fit txs_r_part_fit(const txs_r_part *part, txs_input_kind kind);
