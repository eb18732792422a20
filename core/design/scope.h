/* Who a question is about: the subjects whose regimen is a scenario's, and their controls. An arm
 * outside the question is left out before anything is learned, so it can change nothing. */
#pragma once

#include "core/design/question.h"
#include "core/design/regimens.h"

typedef struct {
    bool *subjects;
    size_t num_left_out;
    txs_interventions prescribed; /* by some scenario */
    txs_interventions crossed; /* given before a prescribed one to some, and after it to others */
    txs_interventions background; /* given beside the prescribed ones to all who got those */
    txs_interventions rivals;     /* given alone to an arm that is left out */
    txs_interventions dosed;      /* given at other doses too, to those who are left out */
} txs_scope;

/* It chooses among the `eligible` subjects, by their `used` samples. */
txs_scope txs_scope_of(const txs_study *study, const txs_question *question,
                       const txs_dosing *dosings, const txs_units *units, const bool *eligible,
                       const bool *used);
void txs_scope_clear(txs_scope *scope);
