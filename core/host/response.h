/* Whether the intervention moved one measurement: an outcome of the general model, under its
 * guards. */
#pragma once

#include "core/host/measured_design.h"
#include "core/host/scale.h"
#include "core/select/evidence.h"

/* What the values themselves show at one time. NaN where there are none. */
typedef struct {
    /* Of the treated, and of the controls or else the treated at their baselines. */
    double medians[2];
    double means[2];
    bool controlled; /* whether the second is the controls' */
    bool folds;      /* whether the effect is the log2 of a fold change */
} txs_seen_values;

typedef struct {
    txs_outcome_kind kind; /* it borrows the column's name */
    txs_measured_scale scale;
    bool usable; /* whether it is a quantity that varies */
    size_t num_values;
    size_t num_subjects;
    GPtrArray *findings;
    txs_analysis *analysis;
    txs_evidence *evidence; /* NULL if it cannot be tested; the findings then say why */
    txs_evidence *alternative;
    double before[2];      /* for TXS_CONTROL and TXS_TREATED: the baselines' mean, on the scale */
    txs_seen_values *seen; /* [reported time] */
} txs_response_test;

/* It borrows the design, which is NULL if nobody in question has a value. */
txs_response_test *txs_response_test_new(const txs_measured_design *measured,
                                         const txs_covariate *column, txs_scale_kind asked,
                                         txs_control control, GError **error);
void txs_response_test_free(txs_response_test *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_response_test, txs_response_test_free)

/* False for labels of more than two kinds, whose order is not known. */
bool txs_is_quantity(const txs_covariate *column);
