/* How sure a comparison of two forecasts is. A subject's errors go together, and so do a cage's, so
 * only whole units count as evidence. */
#pragma once

#include <stddef.h>

#define TXS_RATIO_CONFIDENCE 0.9

/* The bounds are NaN with fewer than two units. */
typedef struct {
    double value;
    double lower;
    double upper;
} txs_error_ratio;

/* One method's total error over another's, from their errors by unit. */
txs_error_ratio txs_error_ratio_of(const double *errors, const double *others, size_t units);

typedef enum {
    TXS_VERDICT_BETTER,
    TXS_VERDICT_WORSE,
    TXS_VERDICT_UNCLEAR,
} txs_verdict;

/* Indexed by txs_verdict. */
extern const char *const txs_verdict_names[];

txs_verdict txs_verdict_of(txs_error_ratio ratio);
