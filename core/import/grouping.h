/* Whether a column puts subjects in groups, such as ponds or twins, judged by how it lies across
 * the arms and never by its name. */
#pragma once

#include "core/study/study.h"

/* From the weakest sign of a group to the strongest. */
typedef enum {
    TXS_GROUPS_NOTHING,
    TXS_GROUPS_ACROSS_ARMS, /* as pairs or blocks do */
    TXS_GROUPS_WITHIN_ARMS, /* as cages do */
} txs_grouping;

/* The subjects, numbered by what they were given. */
typedef struct {
    size_t count;
    size_t *regimens;  /* [subject] equal for the same interventions and doses */
    size_t *sequences; /* [subject] equal if these also came at the same times */
} txs_allocation;

txs_allocation txs_allocation_of(const txs_study *study);
void txs_allocation_clear(txs_allocation *allocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_allocation, txs_allocation_clear)

/* `column` has a value per subject. */
txs_grouping txs_judge_grouping(const txs_allocation *allocation, const txs_covariate *column);
