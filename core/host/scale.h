/* The scale on which a measurement is analysed. It is chosen from the values alone, blind to arms
 * and times. */
#pragma once

#include "core/study/column.h"

typedef enum {
    TXS_AS_GIVEN,
    TXS_LOG2,
    TXS_SHARE, /* of the values that are 1, or the second of two labels */
    TXS_ANY_SCALE,
} txs_scale_kind;

/* Indexed by txs_scale_kind, up to TXS_SHARE; ends with NULL. */
extern const char *const txs_scale_kind_names[];

typedef struct {
    txs_scale_kind kind;
    double offset; /* added before the logarithm: the smallest positive value, if there are zeros */
} txs_measured_scale;

/* Of values that may be NaN. TXS_LOG2 may be `asked` only if none is negative. */
txs_measured_scale txs_scale_choose(const double *values, size_t count, txs_scale_kind asked);

double txs_scale_apply(txs_measured_scale scale, double value);
double txs_scale_undo(txs_measured_scale scale, double value);

/* The unit of an effect on a column, as new text. */
char *txs_scale_unit(txs_measured_scale scale, const txs_covariate *column);
