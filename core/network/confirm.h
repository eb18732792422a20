/* The evidence for the links into one target.
 *
 * Taxa that share noise, or days, change together without one acting on the other. So the test uses
 * only the part of a source that its start predicts, and that differs between the subjects of one
 * day. The rest of the source is independent of the test, and gives it a prior weight: the hint. */
#pragma once

#include "core/network/background.h"

/* Doubles only, so that a task's output is an array of these. */
typedef struct {
    double inclusion;      /* the posterior chance that the source is in the regression */
    double strength;       /* its mean coefficient if it is */
    double slow_inclusion; /* the same chance in that of slow.h, with the sign of the link */
    double hint;           /* the inclusion by the rest alone, with the sign of the link */
    double slope;          /* NaN if the source cannot be told from the other terms */
    double variance;
    /* What whole units make of that variance, as a ratio, and its degrees of freedom. */
    double inflation;
    double unit_df;
} txs_link_evidence;

/* Writes evidence[source]. Each source is judged beside the other likely ones. */
bool txs_weigh_sources(const txs_background *background, size_t taxon, txs_link_evidence *evidence,
                       txs_control control, GError **error);
