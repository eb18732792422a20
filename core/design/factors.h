/* Factors: what sways samples besides the interventions and the drift from visit to visit. */
#pragma once

#include "core/design/visits.h"
#include "core/study/panel.h"

typedef enum {
    TXS_FACTOR_NUMBER, /* a numeric column to adjust for */
    TXS_FACTOR_BATCH,  /* a column of labels to adjust for */
    TXS_FACTOR_AGE,    /* a column that runs on with the time, from each subject's own value */
    TXS_FACTOR_DAY,    /* the single days within visits */
    TXS_FACTOR_BLOCK,  /* how each block departs from the others, at each visit */
} txs_factor_kind;

typedef struct {
    txs_factor_kind kind;
    const txs_covariate *column; /* borrowed: by sample, by subject for blocks, or NULL for days */
    txs_knots knots;             /* a knot at each level gives the levels' indicators */
    size_t width;
} txs_factor;

/* A list of txs_factor. */
GArray *txs_factors_new(void);

/* The columns that `names` ask to adjust for (NULL for those named like a batch), as a new list of
 * borrowed txs_covariate *. Adds a fault for each that the study lacks. */
GPtrArray *txs_adjusted_columns(const txs_study *study, const char *const *names, GError **error);

void txs_factors_add_adjusted(GArray *factors, const txs_panel *panel, const GPtrArray *columns);

/* Adds the ages that the list lacks, the days if the drift does not tell them apart, and the
 * `blocks`, which may be NULL. */
void txs_factors_add_temporal(GArray *factors, const txs_study *study, const txs_panel *panel,
                              const txs_calendar *calendar, const txs_covariate *blocks);

/* Writes a factor's terms for one visit into a zeroed row. */
void txs_factor_write(const txs_factor *factor, const txs_calendar *calendar,
                      const txs_series *series, size_t visit, double *row);

/* At most the terms of a study's factors, before anything is prepared. */
size_t txs_factors_most_terms(const txs_study *study, const char *const *adjust, size_t days);

/* The values of a column by sample at all visits, or their times for NULL, in a new list. Series of
 * fewer than `fewest` visits are left out. */
GArray *txs_visit_values(const txs_panel *panel, const txs_covariate *column, size_t fewest);
