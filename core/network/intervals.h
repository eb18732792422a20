/* The rows of a network's regressions: each leads from one visit of a subject to its next. Matrices
 * here, and in the rest of this folder, are [column][interval]. */
#pragma once

#include "core/base/span.h"
#include "core/base/sparse.h"
#include "core/design/design.h"

typedef struct {
    size_t count;
    size_t num_members;
    size_t *firsts; /* [member + 1] */
    size_t *units;  /* [interval], numbered from 0 without gaps */
    size_t num_units;
    /* How fast the typical taxon returns to its level, per unit of time, and each gap times that.
     */
    double pace;
    double *spans;
    double memory; /* the root of the sum of the squared shares that outlast each gap */
    /* From 0 to 1: how far taxa change slowly, under errors of measurement. The pace is then too
     * high, since it takes those errors for deviations that fade. */
    double slowness;

    size_t num_taxa;
    double *starts;   /* the log of an abundance over the taxon's mean */
    double *ends;     /* the same at the next visit */
    double *counting; /* the variance that counting reads adds to a start */
    double
        *likeness; /* [taxon][taxon]: the correlation of deviations from the day and the subject */

    size_t num_doses;
    double *doses;     /* each intervention's mean, less its rest, on the learners' scale */
    txs_sparse shared; /* [interval][term]: the terms at the end, less what is left of them from the
                          start */
} txs_intervals;

/* The design must have members, and the transform asinh. `taxa` lists places in its recipe. A
 * cancellation sets the error, and leaves them fit only for clearing. */
txs_intervals txs_intervals_of(const txs_design *design, const txs_terms *all_terms,
                               const GArray *taxa, txs_control control, GError **error);
void txs_intervals_clear(txs_intervals *intervals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_intervals, txs_intervals_clear)

/* A taxon's abundance at a visit, in the unit of the study's loads. */
double txs_visit_amount(const txs_design *design, const txs_series *series, size_t visit,
                        size_t taxon);
