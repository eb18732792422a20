/* Whom and when each row of the host measurements is about. */
#pragma once

#include "core/import/join/join.h"

typedef struct {
    size_t subject;
    double time; /* NaN by subject */
    size_t row;
} txs_measured_row;

/* A list of txs_measured_row, by subject, time and row; NULL after a fault. The columns that told
 * this are marked as used. */
GArray *txs_join_place_measurements(txs_join *join, txs_measured_by *by);
