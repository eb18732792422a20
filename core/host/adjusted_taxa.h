/* The taxa with the nuisance taken out, ready to be related to any number of measurements. */
#pragma once

#include "core/host/nuisance.h"

typedef struct {
    txs_relation relation;
    size_t num_rows; /* the design's, or between whole subjects one for each */
    size_t num_taxa;
    size_t *subjects; /* [row] */
    double *times;    /* [row]: of the sample, or the subject's last */
    double *values;   /* [row][taxon] */
    double *slopes;   /* [taxon]: how much of a composition shift it feels; 0 if none applies */

    /* The rest is not stored. */
    size_t num_units;
    size_t *first_rows; /* [unit + 1] */
    txs_nuisance nuisance;
    double *leverages; /* [row]: under the nuisance's axes */
    double *squares;   /* [taxon] */
} txs_adjusted_taxa;

/* Whether zeros and the smallest amounts are raised to a floor first. */
bool txs_floors_taxa(const txs_design *design);

/* `slopes` are copied. */
txs_adjusted_taxa *txs_adjusted_taxa_new(const txs_measured_table *measured, txs_relation relation,
                                         const double *slopes, txs_control control, GError **error);
void txs_adjusted_taxa_free(txs_adjusted_taxa *taxa);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_adjusted_taxa, txs_adjusted_taxa_free)

GBytes *txs_adjusted_taxa_encode(const txs_adjusted_taxa *taxa);
/* Checks the subjects against their number. */
txs_adjusted_taxa *txs_adjusted_taxa_decode(GBytes *bytes, size_t num_subjects, GError **error);
