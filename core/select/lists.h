/* The lists of a selection at one false discovery rate. None of this needs a refit. */
#pragma once

#include "core/select/evidence.h"

#define TXS_NO_TIME (-1)

typedef struct {
    double q;
    int direction; /* 1 up, -1 down, 0 if it is not selected */
    size_t peak;   /* the index of a time: a selected one, if there is any */
    long onset;    /* the rest are TXS_NO_TIME unless the taxon is selected */
    long recovery;
    long opposite; /* the first at which it is selected against its direction */
} txs_headline;

/* One taxon at one time. */
typedef struct {
    bool selected;
    bool mirror_selected;
    double mirror; /* the mean over the splits */
    double inclusion;
} txs_listing;

typedef struct {
    size_t num_selected;
    txs_headline *taxa;
    txs_listing *listings; /* [time][taxon] */
} txs_lists;

/* Clearing is safe after a failure. */
bool txs_lists_init(txs_lists *lists, const txs_evidence *evidence, double fdr, txs_control control,
                    GError **error);
void txs_lists_clear(txs_lists *lists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_lists, txs_lists_clear)

/* What a standard error at one of the times is multiplied by, for bounds of this confidence. */
double txs_margin_factor(const txs_evidence *evidence, size_t time, double confidence);

/* A taxon at one of the times. */
static inline const txs_effect *txs_evidence_effect(const txs_evidence *evidence, size_t time,
                                                    size_t taxon)
{
    return &evidence->effects[time * evidence->num_taxa + taxon];
}

static inline const txs_peak_candidate *txs_evidence_candidate(const txs_evidence *evidence,
                                                               size_t time, size_t taxon)
{
    return &evidence->candidates[time * evidence->num_taxa + taxon];
}

/* The last time at which the taxa have a test, or TXS_NO_TIME. */
long txs_last_tested_time(const txs_evidence *evidence);

/* The p-values that the list is made from, in a new array: see txs_clades_focus. */
double *txs_listing_p_values(const txs_evidence *evidence);

/* The taxa's q-values, in a new array. */
double *txs_evidence_q_values(const txs_evidence *evidence);
