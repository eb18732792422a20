/* An outcome is what a design is fitted to: one or more columns of values at a panel's visits. The
 * taxa's abundances, their presence and a measure of diversity are all fitted and tested alike. */
#pragma once

#include "core/study/prepare.h"

typedef struct txs_outcome txs_outcome;

/* A prepared study. All is borrowed. */
typedef struct {
    const txs_study *study;
    const txs_prepare_options *options;
    const txs_recipe *recipe;
    const txs_panel *panel;
} txs_prepared;

typedef struct {
    const char *name;
    const char *label;
    const char *unit;      /* of an effect, or NULL if that is the recipe's scale */
    const char *qualifier; /* ends a claim about it, or NULL */
    bool binary;           /* whether the values are 0 or 1, so that an effect is a chance */
    /* Sets the values of an outcome with a column per taxon; NULL for a measure. */
    bool (*fill)(txs_outcome *outcome, txs_prepared prepared, txs_control control,
                 GPtrArray *notices, GError **error);
} txs_outcome_kind;

struct txs_outcome {
    const txs_outcome_kind *kind;
    size_t num_columns;
    char *const *ids; /* [column], borrowed, like the labels; NULL for a measure */
    char *const *labels;
    /* [sample]: the values of the visit that it is the last sample of; NULL where there are none.
     */
    const double **values;
    double *storage; /* what they point into, unless that is the panel */
    /* The recipe whose scale the values are on, borrowed; NULL if they have their own. */
    const txs_recipe *recipe;
    double
        smallest; /* a sample's usual smallest amount, where the values are its asinh; else NaN */
    txs_detection detection; /* by which a taxon counts as present */
    /* Further terms that this outcome alone needs, [sample][term]; or NULL. */
    size_t num_terms;
    double *terms;
};

extern const txs_outcome_kind txs_outcome_abundance;

/* The kind with a column per taxon that has this name, or NULL. */
const txs_outcome_kind *txs_outcome_kind_find(const char *name);

/* It borrows from `prepared`. `notices` may be NULL. */
txs_outcome *txs_outcome_of_taxa(const txs_outcome_kind *kind, txs_prepared prepared,
                                 txs_control control, GPtrArray *notices, GError **error);

/* `values` has one per sample, or NaN. Those of one visit are averaged. */
txs_outcome *txs_outcome_of_measure(const txs_outcome_kind *kind, txs_prepared prepared,
                                    const double *values);

void txs_outcome_free(txs_outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_outcome, txs_outcome_free)

/* A recipe that reads samples as the outcome detects them. It borrows all from `recipe`. */
txs_recipe txs_detecting_recipe(const txs_outcome *outcome, const txs_recipe *recipe);
