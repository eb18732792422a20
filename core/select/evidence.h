/* All that a selection knows before a false discovery rate is chosen. */
#pragma once

#include "core/select/clades.h"
#include "core/select/claim.h"
#include "core/select/peaks.h"

/* One taxon at one time. Whatever is not known is NaN. */
typedef struct {
    double effect;    /* unshifted */
    double reference; /* what the shift alone would give; the effect is tested against it */
    double se;
    double p;
    double observed;
} txs_effect;

typedef struct {
    double time;
    double df;
    double shift;
    double extrapolated; /* 1 or 0 */
} txs_time_facts;

typedef struct {
    double p;      /* for any response; NaN if no time could be tested */
    double causal; /* 1 or 0 */
    double carriers;
    txs_occurrence before;
    double unadjusted_q;
} txs_taxon_facts;

/* The facts hold doubles only, so that they are stored as arrays of those. */
typedef struct {
    size_t num_times;
    size_t num_taxa;
    size_t num_splits;
    char **taxa;
    char **labels;
    txs_time_facts *times;
    txs_taxon_facts *overall;
    txs_effect *effects;            /* [time][taxon] */
    txs_peak_candidate *candidates; /* likewise */
    double *mirrors;                /* [time][split][taxon] */
    double largest_effect;          /* that is possible, up or down */
    double start; /* the study's time at time 0; NaN if the subjects have their own */
    txs_claim claim;
    txs_clades *clades; /* at all ranks; else NULL */
    bool own_scale;     /* whether the taxa were tested on that too; not stored */
    double *least_q;    /* [taxon]: what a table that it is part of allows, or NULL; not stored */
} txs_evidence;

/* Refuses a question that compares nothing, or plans a taxon that the study lacks. */
txs_analysis *txs_selection_plan(txs_analysis_options options, txs_control control,
                                 GPtrArray *notices, GError **error);

/* `outputs` are those of the analysis' tasks. Holds the planned taxa, or else all. */
txs_evidence *txs_evidence_new(const txs_analysis *analysis, GBytes *const *outputs,
                               txs_control control, GPtrArray *notices, GError **error);

/* Plan, tasks and evidence in one call. The caller frees *analysis if it is set. */
txs_evidence *txs_select(txs_analysis_options options, txs_control control, GPtrArray *notices,
                         txs_analysis **analysis, GError **error);

/* The outcome's columns that are tested, in a new list of size_t. Clades come after their members.
 */
GArray *txs_tested_columns(const txs_analysis *analysis, GError **error);

/* The screen for rare taxa looked at the outcome, so the p-values of those that it kept are
 * multiplied by this, for the number that it could have. */
double txs_screening_factor(const txs_analysis *analysis, size_t column);

void txs_evidence_free(txs_evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_evidence, txs_evidence_free)

GBytes *txs_evidence_encode(const txs_evidence *evidence);
txs_evidence *txs_evidence_decode(GBytes *bytes, GError **error);
