/* What a pilot study tells a planned one: which taxa are tested, how often and how abundantly each
 * is seen, and how much it varies within a subject once responses, time and batches are fitted. */
#pragma once

#include "core/simulate/trial.h"
#include "core/study/prepare.h"

typedef struct {
    size_t taxa; /* those of the profile, the most prevalent first */
    txs_profile profile;
    double memory; /* of the wander */

    size_t subjects;
    size_t samples;
    char *time_unit; /* or NULL */
    double span;     /* the time for which the median subject was followed */
    double depth;    /* the median sample's reads; NaN unless the study holds counts */
    double zeros;    /* the share of the taxa's values that are zero */
    /* The median taxon's standard deviations, on the analysis' scale. */
    double within_sd;
    double between_sd;
} txs_pilot;

/* Keeps at most `most_taxa`. `rank` may be NULL. */
txs_pilot *txs_pilot_measure(const txs_study *study, const char *rank, size_t most_taxa,
                             txs_control control, GError **error);
void txs_pilot_free(txs_pilot *pilot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_pilot, txs_pilot_free)

/* The number of its taxa that at least this share of the samples hold. */
size_t txs_pilot_count_prevalent(const txs_pilot *pilot, double prevalence);
