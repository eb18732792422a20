/* The design of the visits at which hosts were measured. Those need not be the samples', so it is
 * that of a study without taxa: the same subjects and courses, seen at these visits. */
#pragma once

#include "core/host/measured_table.h"

typedef struct {
    txs_study visits; /* it borrows all that is by subject */
    size_t *rows;     /* [sample of the visits]: its row of the table */
    txs_question question;
    txs_prepare_options options;
    txs_design *design;
    /* The same under the other choice of columns to adjust for (txs_covariate *), or NULL. */
    txs_design *alternative;
    GPtrArray *alternative_columns;
} txs_measured_design;

/* For the kept rows at which `values` are known, or for all with NULL. It borrows the table. Fails
 * with TXS_ERROR_INVALID if none of them is from a subject in question. */
txs_measured_design *txs_measured_design_new(const txs_measured_table *measured,
                                             const double *values, txs_control control,
                                             GError **error);
void txs_measured_design_free(txs_measured_design *measured);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_measured_design, txs_measured_design_free)

/* A new [row of the design], from [row of the table]. */
double *txs_measured_values(const txs_measured_design *measured, const double *values);

/* Whether a column's gaps leave each arm so much at each visit that the design's guards hold for it
 * too. */
bool txs_measured_design_suits(const txs_measured_design *measured, const double *values);
