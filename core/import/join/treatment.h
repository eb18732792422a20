/* One entry of the request's interventions, on its way to becoming one or more of the study's. */
#pragma once

#include "core/import/join/join.h"

/* A subject's time in one arm: all of it, or one period of a crossover. */
typedef struct {
    size_t subject;
    txs_instant start;
    txs_instant end;
} txs_stint;

/* One entry of the request, read by sample or, for an arm, by stint. */
typedef struct {
    txs_join *join;
    const txs_intervention_request *request;
    size_t index;
    const txs_column *named;  /* the column that the request names */
    const txs_column *column; /* the same, or the treatments that its sequences imply */
    const size_t *rows;
    size_t count;
    const txs_stint *stints; /* for an arm */
} txs_treatment;

/* Such as interventions[2].level; `member` may be "". */
typedef struct {
    char text[64];
} txs_treatment_field;
txs_treatment_field txs_field_of(size_t index, const char *member);

txs_place txs_treatment_place(const txs_treatment *item, const txs_treatment_field *field);
const char *txs_treatment_cell(const txs_treatment *item, size_t i);

/* These add an intervention: of a dose per stint (NULL for 1), of values that are taken over, or
 * that is on where the column has a label. */
void txs_add_arm(const txs_treatment *item, const char *name, const double *doses);
void txs_add_values(const txs_treatment *item, const char *name, double *values);
void txs_add_indicator(const txs_treatment *item, const char *name, const char *level);

/* In levels.c: which labels are treatments, and which are their controls. */

bool txs_check_references(const txs_treatment *item);
void txs_add_labels(const txs_treatment *item, GPtrArray *levels);
void txs_settle_other_labels(const txs_treatment *item, const GPtrArray *levels);
