/* Trials with a known truth, written out arm by arm. */
#pragma once

#include "core/simulate/trial.h"

#include <math.h>

/* A list of arms ends with one that has no subjects, and a list of courses with a dose of 0. */
typedef struct {
    size_t subjects;
    const char *visits; /* such as "0 7 14" */
    txs_planned_course courses[4];
} txs_arm;

#define TXS_UNTREATED                                                                              \
    {                                                                                              \
        {                                                                                          \
            .dose = 0                                                                              \
        }                                                                                          \
    }

/* Of 24 common taxa, three respond to each intervention by 1.5, up or down. The noise is so slight
 * that ten subjects give an effect to within 0.1 or so, but the shared drift is strong. */
txs_trial_settings txs_test_quiet(void);

txs_trial *txs_test_enrol(txs_trial_settings settings, const txs_arm *arms);
txs_trial *txs_test_enrol_seeded(txs_trial_settings settings, const txs_arm *arms, uint64_t seed);
txs_study *txs_test_arms(txs_trial_settings settings, const txs_arm *arms);

/* The index of a taxon that the first intervention moves and the second does not. */
size_t txs_test_responder(const txs_trial *trial);

/* Adds a column by subject or by sample, all zeros, and returns its values. `levels` is such as
 * "A B", or NULL for numbers. */
double *txs_test_add_covariate(txs_study *study, const char *name, const char *levels);
double *txs_test_add_sample_column(txs_study *study, const char *name, const char *levels);

/* Multiplies a sample's reads of the taxa from `first` to `end` - 1. None falls below one. */
void txs_test_scale_reads(txs_study *study, size_t sample, size_t first, size_t end, double factor);
