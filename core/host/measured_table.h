/* A study's host measurements, placed on the clock of its interventions. */
#pragma once

#include "core/design/design.h"

typedef struct {
    const txs_design *taxa; /* borrowed: the design of the samples */
    const txs_measurements *table;
    txs_dosing *dosings; /* as the samples recorded them: neither aligned nor pooled */
    /* Whether each subject has one value of no known time, beside a series of samples. It then
     * counts as from the end of the study, and all subjects as having started together. */
    bool once;
    double *delays; /* [subject]: how much earlier its courses are moved for that */
    double *times;  /* [row of the table] */
    double gap;     /* the usual time between a subject's samples */
    bool *kept;     /* likewise: whether the options keep it */
} txs_measured_table;

/* The design's study has measurements. Clearing a zeroed one is safe. */
txs_measured_table txs_measured_table_of(const txs_design *taxa);
void txs_measured_table_clear(txs_measured_table *measured);

/* The sample nearest to a time among a subject's, which it must have; the later one on a tie. */
size_t txs_nearest_sample(const txs_study *study, size_t subject, double time);
