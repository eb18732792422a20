/* What was measured in the hosts, such as weight, a fatty acid or a count of tumours. */
#pragma once

#include "core/study/column.h"

/* What a row of the owner's table stood for. */
typedef enum {
    TXS_MEASURED_BY_SAMPLE,
    TXS_MEASURED_BY_TIME, /* a subject at a time, which need not be that of a sample */
    TXS_MEASURED_BY_SUBJECT,
} txs_measured_by;

/* Indexed by txs_measured_by; ends with NULL. */
extern const char *const txs_measured_by_names[];

/* One row per subject and time, in that order: replicates are averaged already. Every row has a
 * value in some column, and every column in some row. A time may have no sample, even by sample,
 * since a sample that was never sequenced still tells its subject and time. */
typedef struct {
    txs_measured_by by;
    size_t num_rows;
    size_t *subjects; /* [row] */
    double *times;    /* [row] on the axis of the study's samples; NaN by subject */
    size_t num_columns;
    txs_covariate *columns; /* by name, with values by row; labels such as a grade have levels */
} txs_measurements;

void txs_measurements_free(txs_measurements *table);

/* The row of a subject at exactly this time, or its only row if the table is by subject; or -1. */
gssize txs_measurements_find_row(const txs_measurements *table, size_t subject, double time);

/* As fields of the study's record. Reading gives NULL if there are none, and checks every index. */
void txs_measurements_put(GVariantDict *record, const txs_measurements *table);
txs_measurements *txs_measurements_read(txs_reader *reader, size_t num_subjects);
