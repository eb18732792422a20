/* The mean composition by arm and visit. */
#pragma once

#include "core/community/evened.h"

/* Where each subject stands in a figure. */
typedef struct {
    char **names;   /* [subject]: as from txs_arm_names */
    double *starts; /* [subject]: of the asked interventions; the usual one for the unexposed */
} txs_arms;

txs_arms txs_arms_of(const txs_design *design);
void txs_arms_clear(txs_arms *arms);

#define TXS_SHOWN_TAXA 15

typedef struct {
    const char *arm; /* borrowed */
    double time;     /* since the start; 0 for the baselines */
    size_t num_samples;
    double shares[TXS_SHOWN_TAXA];
} txs_composition_row;

typedef struct {
    const char *rank; /* borrowed, or NULL */
    txs_taxon_groups groups;
    size_t num_shown;
    size_t shown[TXS_SHOWN_TAXA]; /* the groups of the largest mean share, descending */
    GArray *rows;                 /* by arm, and then time */
} txs_composition;

/* `samples` is a list of size_t. Clearing is safe after a failure. */
bool txs_composition_init(txs_composition *composition, const txs_design *design,
                          const txs_arms *arms, const GArray *samples, const char *rank,
                          GError **error);
void txs_composition_clear(txs_composition *composition);
