/* What the design check found, from which each job type says whether a study supports it. */
#pragma once

#include "core/study/prepare.h"

/* All is borrowed. */
typedef struct {
    const txs_study *study;
    const txs_prepare_options *options;
    const txs_covariate *group;
    bool group_undecided;
    size_t rows; /* visits that follow another */
    size_t num_units;
    size_t most_visits;
    bool learnable;         /* whether some intervention's effect can be estimated */
    const char *selectable; /* the interventions that a selection can be about, or NULL */
    const char *obstacle;   /* what keeps the first of the others from it */
    txs_control control;
} txs_design_facts;

typedef struct {
    bool supported;
    char *message; /* new */
} txs_support;

#define TXS_TAKES_REPEATED_SAMPLES "This takes repeated samples of the same subjects."

static inline txs_support txs_supported(const char *message)
{
    return (txs_support){true, g_strdup(message)};
}

static inline txs_support txs_unsupported(const char *message)
{
    return (txs_support){false, g_strdup(message)};
}
