/* One entry of the request's interventions, on its way to becoming one or more of the study's. */
#pragma once

#include "core/import/join/clock.h"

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
    const size_t *present; /* the same, with TXS_NO_MATCH for absent samples */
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

/* The same, but empty for an absent sample. */
const char *txs_treatment_present_cell(const txs_treatment *item, size_t i);

/* Whether a cell is one of the labels or numbers in a list, which may be NULL. */
bool txs_is_among(const txs_treatment *item, const char *level, const char *const *labels);

/* These add an intervention: of a dose per stint (NULL for 1), of values that are taken over, or
 * that is on where the column has one of the labels, in a list that ends with NULL. */
void txs_add_arm(const txs_treatment *item, const char *name, const double *doses);
void txs_add_values(const txs_treatment *item, const char *name, double *values);
void txs_add_indicator(const txs_treatment *item, const char *name, const char *const *levels);

/* Adds an intervention, and takes over what it points to. Refuses a name that is taken. */
void txs_join_add_intervention(txs_join *join, txs_intervention intervention, const char *field);

/* The same for a list of txs_course, which is put in order and freed. */
void txs_join_add_courses(txs_join *join, const char *name, GArray *courses, const char *field);

/* In schedule.c: whether the schedule has an intervention of this name. */
bool txs_join_is_scheduled(const txs_join *join, const char *name);

/* In levels.c: which labels are treatments, and which are their controls. */

/* Whether the column has each of the labels that a `member` of the entry lists, if it lists any. */
bool txs_check_labels(const txs_treatment *item, const char *const *labels, const char *member);
void txs_add_labels(const txs_treatment *item, GPtrArray *levels);
void txs_settle_other_labels(const txs_treatment *item, const GPtrArray *levels);
