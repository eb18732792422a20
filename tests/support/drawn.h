/* Ordinary designs, drawn by lot, and the plain analysis that a statistician would give them. */
#pragma once

#include "core/simulate/trial.h"

typedef enum {
    TXS_DRAWN_ARMS,
    TXS_DRAWN_DOSES, /* of which the higher does no more */
    TXS_DRAWN_CROSSOVER,
    TXS_DRAWN_LATIN_SQUARE,
    TXS_DRAWN_STEPPED_WEDGE,
    TXS_DRAWN_NO_BASELINE,
    TXS_NUM_DRAWN_KINDS,
} txs_drawn_kind;

/* Visits are four weeks apart, and a course runs from one to a later one. */
typedef struct {
    txs_drawn_kind kind;
    size_t num_visits;
    size_t units; /* for each sequence of treatments */
    size_t cage_size;
    int slip; /* days, either way */
    double missed;
    bool as_columns;
    bool other_arm; /* the last subjects get the second intervention alone */
} txs_drawn_design;

txs_drawn_design txs_draw_design(txs_drawn_kind kind, uint64_t seed);

/* Eight of 50 taxa respond to the first intervention for as long as it lasts, unless `effect` is 0.
 */
txs_trial *txs_drawn_trial(txs_drawn_design design, double effect, uint64_t seed);

/* Moves each visit but the first by up to `slip` days. The study gives its doses as columns. */
void txs_slip_days(txs_study *study, int slip, uint64_t seed);

/* A new [taxon] of p-values for the first intervention at the dose 1: a regression of log shares
 * with terms for visits and, given a baseline, subjects, and with errors from whole units. */
double *txs_plain_p_values(txs_drawn_design design, const txs_trial *trial, const txs_study *study);
